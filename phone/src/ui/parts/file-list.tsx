/** Files as cards, each with the start of its text or the lines that a search found. */

import { folderOf, innerOf } from "../../soul.ts"
import type { FileInfo } from "../../types.ts"
import { useSession, useTexts } from "../hooks.ts"
import { size } from "../model/formatting.ts"
import { isDaily, shelfOf, titleOf } from "../model/notes.ts"
import { excerpt, marksOf, type Term } from "../model/search.ts"
import { wordingOf } from "../model/wording.ts"

export function FileList({ files, terms = [] }: { files: FileInfo[]; terms?: Term[] }) {
  const { status, openFile } = useSession()
  const { texts } = useTexts(files.filter((file) => file.isText).map((file) => file.path))
  return (
    <ul class="files">
      {files.map(({ path, isText, sizeBytes, conflicts }) => (
        <li key={path}>
          <button type="button" class="card" onClick={() => openFile(path)}>
            <span class="row">
              <strong>{titleOf(path)}</strong>
              {conflicts > 0 && <span class="tag warn">conflict</span>}
              {status.unsent.paths.includes(path) && <span class="tag warn">not sent</span>}
              <span class="tag">{isDaily(path) ? "daily note" : (shelfOf(path) ?? directoryOf(innerOf(path)))}</span>
            </span>
            {status.folders.length > 1 && <span class="quiet">in {folderOf(path)}</span>}
            <span class="excerpt" dir="auto">
              {isText ? marked(excerpt(wordingOf(path, texts.get(path) ?? ""), terms), terms) : size(sizeBytes)}
            </span>
          </button>
        </li>
      ))}
    </ul>
  )
}

function directoryOf(path: string): string {
  return path.includes("/") ? path.slice(0, path.indexOf("/")) : "file"
}

function marked(text: string, terms: Term[]) {
  if (!terms.length) return text
  return marksOf(text, terms).map(({ piece, isFound }, at) => (isFound ? <mark key={at}>{piece}</mark> : piece))
}
