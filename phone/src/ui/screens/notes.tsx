/** Memories, daily notes and all other files, of every folder. Only those in view are opened, until there is a search. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import { folderOf, innerOf } from "../../soul.ts"
import { useSession, useTyped } from "../hooks.ts"
import { counted } from "../model/formatting.ts"
import { GRAPH_PATHS } from "../model/graph.ts"
import { isDaily, isMemory, newestFirst } from "../model/notes.ts"
import { termsOf } from "../model/search.ts"
import { Choice, Empty, FolderChoice, SearchBox } from "../parts/controls.tsx"
import { FileList } from "../parts/file-list.tsx"
import { useSearch } from "../use-search.ts"

const PAGE = 30
const CATEGORIES = {
  all: { name: "All", holds: (path: string) => !path.startsWith(".") && !GRAPH_PATHS.includes(path) },
  daily: { name: "Daily", holds: isDaily },
  memories: { name: "Memories", holds: isMemory },
}

export function Notes() {
  const { files } = useSession()
  const [category, setCategory] = useState<keyof typeof CATEGORIES>("all")
  const [folder, setFolder] = useState("")
  const [query, setQuery] = useTyped()
  const [shown, setShown] = useState(PAGE)
  const header = useRef<HTMLElement>(null)
  useLayoutEffect(() => {
    setShown(PAGE)
    header.current?.closest("main")?.scrollTo(0, 0)
  }, [query, category, folder])

  const terms = useMemo(() => termsOf(query), [query])
  const shelved = useMemo(() => {
    const within = folder ? files.filter(({ path }) => folderOf(path) === folder) : files
    const held = newestFirst(within.filter(({ path }) => CATEGORIES[category].holds(innerOf(path))))
    const notes = new Set(held.filter(({ path }) => isDaily(path) || isMemory(path)))
    return [...notes, ...held.filter((file) => !notes.has(file))]
  }, [files, folder, category])
  const { found, isComplete } = useSearch(shelved, terms)

  return (
    <>
      <FolderChoice hasAll value={folder} onChange={setFolder} />
      <header class="row" ref={header}>
        <h1>Notes</h1>
        <p class="quiet" aria-live="polite">
          {isComplete ? counted(found.length, terms.length ? "result" : "file") : "Searching…"}
        </p>
      </header>
      <FileList files={found.slice(0, shown)} terms={terms} />
      {found.length > shown && (
        <button type="button" onClick={() => setShown(shown + PAGE)}>
          Show more
        </button>
      )}
      {!found.length &&
        isComplete &&
        (terms.length ? (
          <Empty title="Nothing found">No file here holds all of these words.</Empty>
        ) : (
          <Empty title="Nothing here yet">Tap Remember to keep a first thought.</Empty>
        ))}
      <search class="tools">
        <Choice label="Show" options={CATEGORIES} value={category} onChange={setCategory} />
        <SearchBox label="Search" value={query} onInput={setQuery} />
      </search>
    </>
  )
}
