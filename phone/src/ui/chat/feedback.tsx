/** The owner's word on a message that nobody asked for (docs/guides/thoughts.md). */

import type { Wish } from "../../node/chat.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { Problem } from "../parts/controls.tsx"
import { Sheet } from "../parts/sheet.tsx"
import type { Entry } from "./log.ts"

const CHOICES: { name: string; effect: string; wish: Wish; isAboutSubject?: true }[] = [
  { name: "More like this", effect: "It may write sooner. After a stop, it starts again.", wish: "more" },
  { name: "Less like this", effect: "It waits longer, and needs a better reason.", wish: "less" },
  {
    name: "Not this subject",
    effect: "It drops this subject, and keeps the others.",
    wish: "less",
    isAboutSubject: true,
  },
  { name: "Stop writing unasked", effect: "Only reminders and the results of tasks still come.", wish: "stop" },
]

export function Feedback({ message, onClose }: { message: Entry; onClose(): void }) {
  const { soul, tell } = useSession()
  const { attempt, isBusy, problem } = useAttempt()

  async function give({ wish, effect, isAboutSubject }: (typeof CHOICES)[number]) {
    await soul.ask("GiveFeedback", { wish, sources: message.sources ?? [], is_about_subject: !!isAboutSubject })
    tell(`Noted. ${effect}`)
    onClose()
  }

  return (
    <Sheet title="Was this welcome?" onClose={onClose}>
      <ul class="files">
        {CHOICES.map((choice) => (
          <li key={choice.name}>
            <button type="button" class="card" disabled={isBusy} onClick={() => attempt(() => give(choice))}>
              <strong>{choice.name}</strong>
              <span class="quiet">{choice.effect}</span>
            </button>
          </li>
        ))}
      </ul>
      <Problem>{problem}</Problem>
    </Sheet>
  )
}
