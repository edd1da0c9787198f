/** Giving a file another path. A memory's directory decides its tier, so each tier is offered. */

import { useState } from "preact/hooks"
import { folderOf, innerOf, pathIn } from "../../soul.ts"
import { useIsInReach } from "../asking.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { onEachShelf } from "../model/notes.ts"
import { FolderChoice, Problem } from "../parts/controls.tsx"
import { NeedsNode } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"

interface Props {
  path: string
  onClose(): void
  onMoved(from: string, to: string): void
}

export function MoveSheet({ path, onClose, onMoved }: Props) {
  const { soul } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const [folder, setFolder] = useState(folderOf(path))
  const [inner, setInner] = useState(innerOf(path))
  const typed = inner.trim().normalize("NFC")
  const to = pathIn(folder, typed.endsWith("/") ? typed + innerOf(path).split("/").at(-1) : typed)
  const canMove = useIsInReach() && !isBusy && typed !== "" && to !== path
  const [tried, setTried] = useState("")
  function move() {
    if (!canMove) return
    setTried(to)
    void attempt(() => soul.ask("MoveFile", { path, to }).then(() => onMoved(path, to)))
  }
  const shelves = onEachShelf(path)
  const action = (
    <button type="button" class="primary" disabled={!canMove} onClick={move}>
      Move
    </button>
  )
  return (
    <Sheet title="Move" subtitle={path} onClose={onClose} action={action}>
      <NeedsNode />
      {shelves.length > 0 && (
        <fieldset class="chips" aria-label="Tier">
          {shelves.map(([shelf, there]) => (
            <button key={shelf} type="button" aria-pressed={there === typed} onClick={() => setInner(there)}>
              {shelf}
            </button>
          ))}
        </fieldset>
      )}
      <FolderChoice value={folder} onChange={setFolder} />
      <label class="field">
        New path
        <input
          value={inner}
          autocomplete="off"
          autocapitalize="none"
          spellcheck={false}
          onKeyDown={({ key }) => key === "Enter" && move()}
          onInput={(event) => setInner(event.currentTarget.value)}
        />
      </label>
      <Problem>{to === tried && problem}</Problem>
    </Sheet>
  )
}
