/** What stands under a message until its answer is in the log: the words so far, or what it waits for. */

import { Hourglass, Square } from "lucide-preact"
import type { ReplyState } from "../../node/chat.ts"
import { isConnected, useAttempt, useSession } from "../hooks.ts"
import { Problem } from "../parts/controls.tsx"
import { Markdown } from "../parts/markdown.tsx"
import { ToolApproval } from "./approvals.tsx"
import type { Live } from "./live.ts"
import type { Thread } from "./log.ts"

const NO_THINKER = "No device that can think is in reach. Your message is kept, and is answered when one is."
const NO_NODE = "A computer has this message. Its answer shows when one is in reach again."
const STOPPED = "The node is not running. Your message is kept, and is answered when it is."
const QUEUED = "Waits its turn."

export function Progress({ thread, live }: { thread: Thread; live: Live }) {
  const { soul, status } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const { id } = thread
  const [state, approval] = [live.replies.get(id), openApproval(thread, live)]
  const place = live.waiting?.indexOf(id) ?? -1
  const isAnswered = place < 0 || !!state?.answer
  const wait = !isConnected(status) ? (status.isDesktop ? STOPPED : NO_NODE) : place > 0 ? QUEUED : waitOf(state)
  const isTold = thread.replies.some(({ text }) => text === wait) || (isConnected(status) && isAnswered)
  return (
    <>
      {state?.draft && (
        <article class="theirs" aria-label="The answer so far" aria-busy={!isAnswered}>
          <Markdown text={state.draft} />
        </article>
      )}
      {approval && <ToolApproval key={approval.id} id={approval.id} text={approval.text ?? ""} />}
      {wait && !isTold && !approval && (
        <p class="aside">
          <Hourglass aria-hidden />
          <span>{wait}</span>
        </p>
      )}
      {state && !isAnswered && !approval && (
        <div class="working">
          {!wait && (
            <span class="dots" role="img" aria-label={`Thinking on ${state.thinker}`}>
              <i /> <i /> <i />
            </span>
          )}
          <button
            type="button"
            class="small"
            disabled={isBusy}
            onClick={() => attempt(() => soul.ask("StopAnswer", { id }))}
          >
            <Square aria-hidden /> {wait ? "Do not answer" : "Stop"}
          </button>
        </div>
      )}
      <Problem>{problem}</Problem>
    </>
  )
}

/** Why nothing is being written, if that is so. */
export function waitOf(state?: ReplyState): string {
  if (!state || state.answer) return ""
  return state.failure ?? (state.thinker ? "" : NO_THINKER)
}

/** Until a node has said, the log is all that there is to go by. */
export function openApproval({ id, replies }: Thread, live: Live): { id: string; text?: string } | null {
  const [state, last] = [live.replies.get(id), replies.at(-1)]
  if (live.waiting && !live.waiting.includes(id)) return null
  return state ? state.approval : last?.role === "approval" ? last : null
}
