/** A search through files' texts. What it has read goes with the screen, and at once when something is forgotten. */

import { useMemo, useRef } from "preact/hooks"
import { innerOf } from "../soul.ts"
import type { FileInfo } from "../types.ts"
import { useTexts } from "./hooks.ts"
import { foldFile, hasAll, type Term } from "./model/search.ts"
import { wordingOf } from "./model/wording.ts"

/** A larger file takes longer to read and to fold. These come last and in small batches, so that they hold up no other result. */
const NOTE_BYTES_MAX = 32 << 10
const BATCH_FILES = { notes: 2500, large: 32 }

type Folded = Map<string, { text: string; folded: string }>

/** Those of `files` that hold all the terms, in their order. Nothing is read while there is no term. */
export function useSearch(files: FileInfo[], terms: Term[]): { found: FileInfo[]; isComplete: boolean } {
  const isSearching = terms.length > 0
  const paths = useMemo(() => {
    const readable = isSearching ? files.filter(({ isText }) => isText) : []
    const sized = (isLarge: boolean) => readable.filter(({ sizeBytes }) => sizeBytes > NOTE_BYTES_MAX === isLarge)
    return { notes: sized(false).map(({ path }) => path), large: sized(true).map(({ path }) => path) }
  }, [files, isSearching])
  const notes = useTexts(paths.notes, BATCH_FILES.notes)
  const large = useTexts(notes.isComplete ? paths.large : [], BATCH_FILES.large)

  const known = useRef<Folded>(new Map())
  const haystacks = useMemo(() => {
    const next: Folded = new Map()
    for (const { path } of isSearching ? files : []) {
      const [text, before] = [notes.texts.get(path) ?? large.texts.get(path) ?? "", known.current.get(path)]
      next.set(path, before?.text === text ? before : { text, folded: foldFile(innerOf(path), wordingOf(path, text)) })
    }
    known.current = next
    return next
  }, [files, isSearching, notes, large])
  const found = useMemo(
    () => (isSearching ? files.filter(({ path }) => hasAll(haystacks.get(path)!.folded, terms)) : files),
    [haystacks, terms],
  )
  return { found, isComplete: notes.isComplete && large.isComplete }
}
