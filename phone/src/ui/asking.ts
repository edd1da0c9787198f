/** How screens show what only a node knows. An answer may quote the soul, so none outlasts a forget. */

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks"
import { UnreachableError } from "../soul.ts"
import { useSession } from "./hooks.ts"
import { explain } from "./model/formatting.ts"

export interface Asked<T> {
  /** Undefined while there is none yet, or there is a problem. */
  answer?: T
  problem?: string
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
 */
export function useAsked<T>(ask: () => Promise<T>, inputs: unknown[] = []): Asked<T> {
  const isInReach = useIsInReach()
  const [state, setState] = useState<Omit<Asked<T>, "askAgain">>({})
  const [, redraw] = useState(0)
  const turn = useRef(0)
  const askAgain = () => redraw(++turn.current)
  useErasure(() => {
    setState({})
    askAgain()
  })
  useEffect(() => {
    const own = turn.current
    let isWanted = true
    const show = (next: typeof state) => isWanted && own === turn.current && setState(next)
    if (state.problem) setState({})
    ask().then(
      (answer) => show({ answer }),
      (error) => show({ problem: explain(error) }),
    )
    return () => {
      isWanted = false
    }
  }, [isInReach, turn.current, ...inputs])
  return { ...state, askAgain }
}

export const NEEDS_A_NODE = new UnreachableError().message
