/** Messages. The owner's words and soulchain's own show as they are, and only the companion's as Markdown. */

import { AlarmClock, Clock, Info, ListChecks, Sparkles, Wrench } from "lucide-preact"
import type { ComponentChildren } from "preact"
import type { Outgoing, Status } from "../../types.ts"
import { isConnected, useAttempt, useSession } from "../hooks.ts"
import { clock, dayName, localDay } from "../model/formatting.ts"
import { Problem } from "../parts/controls.tsx"
import { Markdown } from "../parts/markdown.tsx"
import { Question } from "./approvals.tsx"
import type { Entry, Thread } from "./log.ts"
import { Attachment, StoredAttachment } from "./media.tsx"

const MASK = "[secret]"
const ASKED_FOR = new Map([
  ["reminder", { label: "Reminder", Icon: AlarmClock }],
  ["report", { label: "Task", Icon: ListChecks }],
])
const IMPULSE = { label: "Unprompted", Icon: Sparkles }

interface Props {
  thread: Thread
  /** The companion's. */
  name: string
  nameOf(device: string): string
  /** That of the heading above. */
  day: string
  /** An approval that is open, and so shows elsewhere. */
  hiddenId?: string
  onOpen(sheet: "why" | "feedback"): void
}

export function Exchange(props: Props) {
  const { question, transcript, replies } = props.thread
  return (
    <>
      {question && <Said entry={question} heard={transcript?.text} {...props} />}
      {replies.map((entry) => {
        if (entry.id === props.hiddenId) return null
        if (entry.role === "companion") return <Answer key={entry.id} entry={entry} {...props} />
        if (entry.role === "user") return <Said key={entry.id} entry={entry} {...props} />
        if (entry.role === "approval") return <Question key={entry.id} text={entry.text ?? ""} />
        return (
          <p key={entry.id} class="aside">
            {entry.role === "action" ? <Wrench aria-hidden /> : <Info aria-hidden />}
            <span>{entry.text}</span>
          </p>
        )
      })}
    </>
  )
}

function Said({ entry, heard, day, nameOf }: Props & { entry: Entry; heard?: string }) {
  const { text = "", media = [], channel, device } = entry
  const from = channel ? `via ${channel}` : nameOf(device) && `from ${nameOf(device)}`
  return (
    <Mine text={text} files={media.map((path) => <StoredAttachment key={path} path={path} />)}>
      {heard && <p class="heard" dir="auto">{`“${heard}”`}</p>}
      {`${text}${heard}`.includes(MASK) && <p class="meta">{MASK} stands for a password or key, which is not kept.</p>}
      <p class="meta">{[when(entry, day), from].filter(Boolean).join(" · ")}</p>
    </Mine>
  )
}

export function Unsent({ message }: { message: Outgoing }) {
  const { soul, status } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const { id, text, attachments, state, refusal, timeMs } = message
  const files = attachments.map((file, at) => <Attachment key={at} file={file} />)
  if (state === "taken") {
    return (
      <Mine text={text} files={files}>
        <p class="meta">{clock(timeMs)}</p>
      </Mine>
    )
  }
  const isHeld = !!refusal || status.isFrozen || status.connection !== "synced"
  return (
    <Mine text={text} files={files} isUnsent={isHeld}>
      <p class={refusal ? "meta refused" : isHeld ? "meta held" : "meta"}>
        <Clock aria-hidden /> <span>{delayOf(message, status)}</span>
      </p>
      {(state === "waiting" ? isHeld : !!refusal) && (
        <button type="button" class="small" disabled={isBusy} onClick={() => attempt(() => soul.outbox.takeBack(id))}>
          {state === "waiting" ? "Take back" : "Stop trying"}
        </button>
      )}
      <Problem>{problem}</Problem>
    </Mine>
  )
}

function delayOf({ state, refusal }: Outgoing, status: Status): string {
  if (refusal && state === "waiting") return `Not sent. ${refusal}`
  if (refusal) return `The connection broke, so a computer may have this. The next try was refused: ${refusal}`
  if (status.connection === "wiped") return "The browser has cleared its storage. Copy this text before you reload."
  if (["refused", "retired"].includes(status.connection)) return "Waits until you enter the words under Devices."
  if (status.isFrozen) return 'Waits because the soul is frozen. Run "soulchain thaw" on a computer.'
  if (isConnected(status))
    return status.connection === "synced" || state === "offered" ? "Sending…" : "Waits for the sync."
  if (state === "offered")
    return "The connection broke, so it may not have arrived. It is offered again, and is never logged twice."
  return "Waits for a connection. It goes when the app is open and a computer is in reach."
}

interface MineProps {
  text: string
  files: ComponentChildren[]
  isUnsent?: boolean
  children: ComponentChildren
}

function Mine({ text, files, isUnsent, children }: MineProps) {
  return (
    <article class={isUnsent ? "mine unsent" : "mine"} aria-label="You">
      {files}
      {text && (
        <p class="bubble verbatim" dir="auto">
          {text}
        </p>
      )}
      {children}
    </article>
  )
}

function Answer({ entry, name, day, onOpen }: Props & { entry: Entry }) {
  const { text, occasion, is_cut, grounds } = entry
  const kind = occasion ? (ASKED_FOR.get(occasion) ?? IMPULSE) : null
  return (
    <article class={kind ? "theirs card" : "theirs"} aria-label={name}>
      {kind && (
        <p class="occasion">
          <kind.Icon aria-hidden /> {kind.label}
        </p>
      )}
      {/* A report can quote a call, which Markdown would change. */}
      {text && (occasion === "report" ? <p class="verbatim">{text}</p> : <Markdown text={text} />)}
      <footer class="meta">
        {when(entry, day)}
        {is_cut && (grounds ? " · ended at the limit of its length" : " · stopped")}
        {(grounds || kind) && (
          <button type="button" class="link" aria-label="Why did you say that?" onClick={() => onOpen("why")}>
            Why?
          </button>
        )}
        {kind === IMPULSE && (
          <button type="button" class="link" onClick={() => onOpen("feedback")}>
            More or less of this
          </button>
        )}
      </footer>
    </article>
  )
}

function when({ time }: Entry, dayAbove: string): string {
  const date = new Date(time)
  return localDay(date) === dayAbove ? clock(+date) : `${dayName(localDay(date))}, ${clock(+date)}`
}
