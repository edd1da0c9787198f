/** Memories, daily notes and all other files, of every folder. Only those in view are opened, until there is a search. */

import { useMemo, useState } from "preact/hooks"
import { folderOf, innerOf } from "../../soul.ts"
import { useSession, useTexts } from "../hooks.ts"
import { counted } from "../model/formatting.ts"
import { GRAPH_PATH } from "../model/graph.ts"
import { bodyOf, isDaily, isMemory, newestFirst } from "../model/notes.ts"
import { hasAll, termsOf } from "../model/search.ts"
import { Choice, Empty, FolderChoice, SearchBox } from "../parts/controls.tsx"
import { FileList } from "../parts/file-list.tsx"

const PAGE = 30
const CATEGORIES = {
  all: { name: "All", holds: (path: string) => !path.startsWith(".") && path !== GRAPH_PATH },
  daily: { name: "Daily", holds: isDaily },
  memories: { name: "Memories", holds: isMemory },
}

export function Notes() {
  const { files } = useSession()
  const [category, setCategory] = useState<keyof typeof CATEGORIES>("all")
  const [folder, setFolder] = useState("")
  const [query, setQuery] = useState("")
  const [shown, setShown] = useState(PAGE)

  const terms = termsOf(query)
  const shelved = useMemo(() => {
    const within = folder ? files.filter(({ path }) => folderOf(path) === folder) : files
    const held = newestFirst(within.filter(({ path }) => CATEGORIES[category].holds(innerOf(path))))
    const isNote = (path: string) => Number(isDaily(path) || isMemory(path))
    return held.sort((a, b) => isNote(b.path) - isNote(a.path))
  }, [files, folder, category])
  const searched = useTexts(terms.length ? shelved.filter((file) => file.isText).map((file) => file.path) : [])
  const found = useMemo(
    () => shelved.filter(({ path }) => hasAll(`${innerOf(path)}\n${bodyOf(searched.texts.get(path) ?? "")}`, terms)),
    [shelved, searched, query],
  )

  return (
    <>
      <FolderChoice hasAll value={folder} onChange={setFolder} />
      <header class="row">
        <h1>Notes</h1>
        <p class="quiet" aria-live="polite">
          {searched.isComplete ? counted(found.length, terms.length ? "result" : "file") : "Searching…"}
        </p>
      </header>
      <FileList files={found.slice(0, shown)} terms={terms} />
      {found.length > shown && (
        <button type="button" onClick={() => setShown(shown + PAGE)}>
          Show more
        </button>
      )}
      {!found.length &&
        searched.isComplete &&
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
