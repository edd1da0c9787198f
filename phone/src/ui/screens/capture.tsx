/** Quick capture: a line for today's note, or a memory in a file of its own. The text stays until it is durable. */

import { useState } from "preact/hooks"
import { useAttempt, useSession } from "../hooks.ts"
import { addToDailyNote, remember } from "../model/notes.ts"
import { Choice, Problem } from "../parts/controls.tsx"
import { Sheet } from "../parts/sheet.tsx"

const IMPORTANCE = { usual: 5, high: 8 }
const KINDS = {
  daily: { name: "Today", prompt: "A line for today's note" },
  episodic: { name: "Moment", prompt: "What happened?" },
  semantic: { name: "Fact", prompt: "What is worth knowing?" },
  emotional: { name: "Feeling", prompt: "How did it feel?" },
}

export function Capture({ text, onText, onClose }: { text: string; onText(text: string): void; onClose(): void }) {
  const { soul, tell } = useSession()
  const [kind, setKind] = useState<keyof typeof KINDS>("episodic")
  const [isImportant, setImportant] = useState(false)
  const { attempt, isBusy, problem } = useAttempt()

  async function keep() {
    if (kind === "daily") await addToDailyNote(soul, text)
    else await remember(soul, text, kind, isImportant ? IMPORTANCE.high : IMPORTANCE.usual)
    tell(kind === "daily" ? "Added to today's note" : "Remembered")
    onText("")
    onClose()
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
        onInput={(event) => onText(event.currentTarget.value)}
      />
      <Choice label="Keep it as" options={KINDS} value={kind} onChange={setKind} />
      <label class="check">
        <input
          type="checkbox"
          disabled={kind === "daily"}
          checked={isImportant && kind !== "daily"}
          onChange={() => setImportant(!isImportant)}
        />
        This is important
      </label>
      <Problem>{problem}</Problem>
    </Sheet>
  )
}
