/** Calls that wait for the owner's yes. Each shows whole and as it is, and a yes names the one that was shown. */

import { ShieldQuestion } from "lucide-preact"
import type { ComponentChildren } from "preact"
import { useEffect, useState } from "preact/hooks"
import { isConnected, useAttempt, useSession } from "../hooks.ts"
import { Problem } from "../parts/controls.tsx"
import { type TaskQuestion, visible } from "./timeline.ts"

/** A finger that was on its way to something else must not land on a yes that has just appeared. */
const ARMING_MS = 600

/** The first line asks, and the rest is the call. Without buttons, it is one that no longer waits. */
export function Question({ text, children }: { text: string; children?: ComponentChildren }) {
  const [asking, ...call] = text.split("\n")
  return (
    <fieldset class={children ? "approval card open" : "approval card"} aria-label="Approval">
      <p>
        <ShieldQuestion aria-hidden />
        <span>{asking!.replace(/ Answer yes or no\.$/, "")}</span>
      </p>
      {call.length > 0 && <pre dir="ltr">{call.map(visible).join("\n")}</pre>}
      {children}
    </fieldset>
  )
}

export function ToolApproval({ id, text }: { id: string; text: string }) {
  const { soul } = useSession()
  return (
    <Question text={text}>
      <YesOrNo decide={(is_approved) => soul.ask("Decide", { approval: id, is_approved })} />
    </Question>
  )
}

export function TaskApproval({ question, device }: { question: TaskQuestion; device: string }) {
  const { soul } = useSession()
  const { task: id, goal, call } = question
  const asking = `May the task “${goal.replace(/\s+/g, " ")}” run this${device && ` on ${device}`}?`
  return (
    <Question text={`${visible(asking)}\n${visible(`${call.tool} ${call.arguments}`)}`}>
      <YesOrNo decide={(is_approved) => soul.ask("DecideStep", { id, call, is_approved })} />
    </Question>
  )
}

function YesOrNo({ decide }: { decide(isApproved: boolean): Promise<unknown> }) {
  const { status } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const [given, setGiven] = useState<boolean | null>(null)
  const [isArmed, setArmed] = useState(false)
  useEffect(() => {
    const timer = setTimeout(() => setArmed(true), ARMING_MS)
    return () => clearTimeout(timer)
  }, [])

  if (given !== null)
    return <p class="quiet">{`You said ${given ? "yes" : "no"}. It goes to the device that asked.`}</p>
  if (!isConnected(status))
    return <p class="quiet">You can answer when a computer is in reach, if it still waits then.</p>
  const say = (isApproved: boolean) => attempt(() => decide(isApproved).then(() => setGiven(isApproved)))
  return (
    <>
      <div class="actions">
        <button type="button" disabled={isBusy || !isArmed} onClick={() => say(false)}>
          No
        </button>
        <button type="button" class="primary" disabled={isBusy || !isArmed} onClick={() => say(true)}>
          Yes, run it
        </button>
      </div>
      <Problem>{problem}</Problem>
    </>
  )
}
