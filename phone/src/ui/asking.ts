/** How screens show what only a node knows. An answer may quote the soul, so none outlasts a forget. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks"
import { UnreachableError } from "../soul.ts"
import { useSession } from "./hooks.ts"
import { explain } from "./model/formatting.ts"

/** Changes that come within this time share one request. */
const GATHER_MS = 1000

type Question<T> = (signal: AbortSignal) => Promise<T>

export interface Answered<T> {
  /** Undefined while there is none yet, or there is a problem. */
  answer?: T
  problem?: string
}

export interface Asked<T> extends Answered<T> {
  askAgain(): void
}

/** Whether a request is worth making. One that is made while connecting waits for the outcome. */
export function useIsInReach(): boolean {
  return ["connecting", "syncing", "synced"].includes(useSession().status.connection)
}

export function useErasure(listener: (paths: string[]) => void): void {
  const { soul } = useSession()
  const latest = useRef(listener)
  latest.current = listener
  useLayoutEffect(() => soul.subscribe(({ paths, isErasure }) => isErasure && latest.current(paths)), [soul])
}

/**
 * The answer to `ask`, which is put again when a node comes into reach or something is forgotten, and when one of
 * `inputs` changes. The old answer shows until the new one is there, so give a new question a new component.
 *
 * With `followsFiles` it is also put again soon after a file changes. Unlike an input, that cuts no request short.
 */
export function useAsked<T>(ask: Question<T>, inputs: unknown[] = [], { followsFiles = false } = {}): Asked<T> {
  const { soul } = useSession()
  const isInReach = useIsInReach()
  const [outcome, setOutcome] = useState<Answered<T>>({})
  const [, redraw] = useState(0)
  const turn = useRef(0)
  const askAgain = () => redraw(++turn.current)
  useErasure(() => {
    setOutcome({})
    askAgain()
  })
  useEffect(() => {
    const [own, ending] = [turn.current, new AbortController()]
    const isWanted = () => !ending.signal.aborted && own === turn.current
    let noteChange = () => {}
    const unsubscribe = soul.subscribe(({ paths }) => followsFiles && paths.length > 0 && noteChange())
    if (outcome.problem) setOutcome({})
    void (async () => {
      while (isWanted()) {
        const changed = new Promise<void>((resolve) => (noteChange = resolve))
        await ask(ending.signal).then(
          (answer) => isWanted() && setOutcome({ answer }),
          (error) => isWanted() && setOutcome({ problem: explain(error) }),
        )
        await changed
        await new Promise((resolve) => setTimeout(resolve, GATHER_MS))
      }
    })()
    return () => {
      ending.abort()
      unsubscribe()
    }
  }, [isInReach, turn.current, ...inputs])
  return { ...outcome, askAgain }
}

export function useFollowed<T>(ask: Question<T>, inputs: unknown[] = []): Asked<T> {
  return useAsked(ask, inputs, { followsFiles: true })
}

export const NEEDS_A_NODE = new UnreachableError().message
