/** How these screens keep an answer of the node's current. */

import { useEffect, useState } from "preact/hooks"
import { useErasure } from "../../ui/asking.ts"
import { useSession } from "../../ui/hooks.ts"
import { explain } from "../../ui/model/formatting.ts"
import { pause } from "../waiting.ts"

/** Changes that come within this time share one request. */
const GATHER_MS = 1000

export interface Asked<T> {
  answer?: T
  problem?: string
}

/**
 * `ask` is put again when an input changes, when the node is back, and soon after a file changes. The answer is dropped
 * at once when something is forgotten.
 */
export function useAsked<T>(ask: (signal: AbortSignal) => Promise<T>, inputs: unknown[] = []): Asked<T> {
  const { soul, status } = useSession()
  const [asked, setAsked] = useState<Asked<T>>({})
  const erasures = useErasures(() => setAsked({}))
  useEffect(() => {
    const ending = new AbortController()
    let wake = () => {}
    let isStale = false
    const unsubscribe = soul.subscribe(({ paths }) => {
      isStale ||= paths.length > 0
      if (isStale) wake()
    })
    void (async () => {
      while (!ending.signal.aborted) {
        isStale = false
        const next = await ask(ending.signal).then(
          (answer) => ({ answer }),
          (error) => (ending.signal.aborted ? {} : { problem: explain(error) }),
        )
        if (ending.signal.aborted) return
        setAsked(next)
        if (!isStale) await new Promise<void>((resolve) => (wake = resolve))
        await pause(GATHER_MS)
      }
    })()
    return () => {
      ending.abort()
      unsubscribe()
    }
  }, [status.connection === "offline", erasures, ...inputs])
  return asked
}

/** How often something has been forgotten. `drop` is called at once each time. */
export function useErasures(drop: () => void): number {
  const [count, setCount] = useState(0)
  useErasure(() => {
    drop()
    setCount((before) => before + 1)
  })
  return count
}

/** The present, renewed so often. */
export function useNow(everyMs: number): number {
  const [, setTicks] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setTicks((count) => count + 1), everyMs)
    return () => clearInterval(timer)
  }, [everyMs])
  return Date.now()
}
