/** Quick capture: a line for today's note, or a memory in a file of its own. It stays a draft until it is kept. */

import { useState } from "preact/hooks"
import type { CaptureDraft } from "../../types.ts"
import { useErasure } from "../asking.ts"
import { isConnected, useAttempt, useSession } from "../hooks.ts"
import { explain } from "../model/formatting.ts"
import { addToDailyNote, remember } from "../model/notes.ts"
import { Choice, FolderChoice, Problem } from "../parts/controls.tsx"
import { Sheet } from "../parts/sheet.tsx"

const IMPORTANCE = { usual: 5, high: 8 }
const KINDS = {
  daily: { name: "Today", prompt: "A line for today's note" },
  episodic: { name: "Moment", prompt: "What happened?" },
  semantic: { name: "Fact", prompt: "What is worth knowing?" },
  emotional: { name: "Feeling", prompt: "How did it feel?" },
}

const BLANK: CaptureDraft = { text: "", kind: "episodic", isImportant: false }

export function Capture({ onClose }: { onClose(): void }) {
  const { soul, status, folder: chosen, chooseFolder, tell } = useSession()
  const [draft, setDraft] = useState(() => soul.captureDraft() ?? BLANK)
  const { text, kind, isImportant } = draft
  const folder = status.folders.find((name) => name === draft.folder) ?? chosen
  const { attempt, isBusy, problem } = useAttempt()
  useErasure(() => setDraft(soul.captureDraft() ?? BLANK))

  function change(fields: Partial<CaptureDraft>) {
    const next = { ...draft, folder, ...fields }
    const isBlank = !next.text && next.kind === BLANK.kind && !next.isImportant
    setDraft(next)
    soul.setCaptureDraft(isBlank ? null : next).catch((error) => tell(explain(error)))
  }

  async function keep() {
    if (kind === "daily") await addToDailyNote(soul, folder, text)
    else await remember(soul, folder, text, kind, isImportant ? IMPORTANCE.high : IMPORTANCE.usual)
    const isApart = !isConnected(soul.status())
    tell(isApart ? "Kept on this phone, and not sent yet" : kind === "daily" ? "Added to today's note" : "Remembered")
    change(BLANK)
    onClose()
  }

  function moveTo(folder: string) {
    change({ folder })
    chooseFolder(folder)
  }

  const action = (
    <button type="button" class="primary" disabled={isBusy || !text.trim()} onClick={() => attempt(keep)}>
      Keep
    </button>
  )
  return (
    <Sheet title="Remember" onClose={onClose} action={action}>
      <textarea
        aria-label="What to remember"
        dir="auto"
        rows={4}
        placeholder={KINDS[kind].prompt}
        value={text}
        readOnly={isBusy}
        onInput={(event) => change({ text: event.currentTarget.value })}
      />
      <FolderChoice value={folder} onChange={moveTo} />
      <Choice label="Keep it as" options={KINDS} value={kind} onChange={(kind) => change({ kind })} />
      <label class="check">
        <input
          type="checkbox"
          disabled={kind === "daily"}
          checked={isImportant && kind !== "daily"}
          onChange={() => change({ isImportant: !isImportant })}
        />
        This is important
      </label>
      <Problem>{problem}</Problem>
    </Sheet>
  )
}
