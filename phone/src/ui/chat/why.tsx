/** What went into an answer, as it was noted then. The log names memories by their tags, which a node looks up. */

import { useAsked, useIsInReach } from "../asking.ts"
import { useSession } from "../hooks.ts"
import { counted } from "../model/formatting.ts"
import { Problem } from "../parts/controls.tsx"
import { FileList } from "../parts/file-list.tsx"
import { Sheet } from "../parts/sheet.tsx"
import type { Entry, Thread } from "./log.ts"

interface Props {
  thread: Thread
  nameOf(device: string): string
  onClose(): void
}

export function Why({ thread, nameOf, onClose }: Props) {
  const answer = thread.answer!
  const { grounds, reasons = [], cost, device } = answer
  const writer = `${cost ? `Written by ${cost.model}` : "Sent"} on ${nameOf(device) || "this device"}`
  return (
    <Sheet title="Why did you say that?" subtitle="What went into this message, as noted then." onClose={onClose}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div class="why" tabIndex={0}>
        {reasons.length > 0 && <Points title="It rests on" points={reasons} />}
        {grounds && <Recalled answer={answer} path={thread.path} />}
        {grounds && <Points title="It also had" points={givenBy(grounds)} />}
        <p class="quiet">
          {writer}.
          {cost &&
            ` It read ${counted(cost.input_tokens, "token")}, and wrote ${counted(cost.output_tokens, "token")}.`}
        </p>
      </div>
    </Sheet>
  )
}

function givenBy({ turns, has_summary, mood, tools }: NonNullable<Entry["grounds"]>): string[] {
  return [
    "The seed and the core memories",
    turns > 0 && counted(turns, "earlier exchange"),
    has_summary && "A summary of older ones",
    mood && `Its mood before your message: ${mood}`,
    tools.length > 0 && `The results of ${[...new Set(tools)].join(", ")}`,
  ].filter((point): point is string => !!point)
}

function Recalled({ answer, path }: { answer: Entry; path: string }) {
  const { soul, files } = useSession()
  const isInReach = useIsInReach()
  const { answer: explanation, problem } = useAsked(() => soul.ask("Explain", { answer: answer.id, path }))
  const count = answer.grounds!.memories.length
  const found = files.filter((file) => explanation?.memories.includes(file.path))
  const flaws = explanation?.flaws.map(
    ({ kind, quote, memory, is_mended }) =>
      `“${quote}”: ${kind}${memory && `, against ${memory}`}. ${is_mended ? "It was rewritten." : "It stayed."}`,
  )
  return (
    <>
      <section>
        <h3>It recalled</h3>
        {!count && <p>Nothing that bore on your message.</p>}
        {count > 0 && !explanation && (
          <p>{`Lines of ${counted(count, "file")}.${isInReach ? "" : " A computer in reach can say which."}`}</p>
        )}
        {found.length > 0 && <FileList files={found} />}
        {explanation && found.length < count && <p>{`${counted(count - found.length, "file")} since removed.`}</p>}
        <Problem>{isInReach && problem}</Problem>
      </section>
      {!!flaws?.length && <Points title="A second look at its first draft found" points={flaws} />}
    </>
  )
}

function Points({ title, points }: { title: string; points: string[] }) {
  return (
    <section>
      <h3>{title}</h3>
      <ul class="points">
        {points.map((point, at) => (
          <li key={at} dir="auto">
            {point}
          </li>
        ))}
      </ul>
    </section>
  )
}
