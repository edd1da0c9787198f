/** What a request is waiting for, and what has come of one. */

import { useLayoutEffect, useRef } from "preact/hooks"
import { type Asked, NEEDS_A_NODE, useIsInReach } from "../asking.ts"
import { useAttempt } from "../hooks.ts"
import { Problem } from "./controls.tsx"
import "../styles/owner.css"

export interface Done {
  news: string
  undo?(): Promise<unknown>
}

export function Waiting({ asked: { answer, problem } }: { asked: Asked<unknown> }) {
  if (answer !== undefined) return null
  return problem ? <Problem>{problem}</Problem> : <p class="quiet">Asking your computer…</p>
}

/** Said before the user types anything. */
export function NeedsNode() {
  return useIsInReach() ? null : <p class="notice">{NEEDS_A_NODE}</p>
}

/** It takes the focus, since the button that had it is gone. So a second press of that key undoes nothing. */
export function Outcome({ done, onUndone }: { done: Done; onUndone(): void }) {
  const { attempt, isBusy, problem } = useAttempt()
  const news = useRef<HTMLParagraphElement>(null)
  useLayoutEffect(() => news.current!.focus(), [done])
  return (
    <>
      <div class="outcome row">
        <p ref={news} role="alert" tabIndex={-1}>
          {done.news}
        </p>
        {done.undo && (
          <button type="button" disabled={isBusy} onClick={() => attempt(() => done.undo!().then(onUndone))}>
            Undo
          </button>
        )}
      </div>
      <Problem>{problem}</Problem>
    </>
  )
}
