/** How these screens keep an answer of the node's current. */

import { useEffect, useLayoutEffect, useState } from "preact/hooks"
import { useSession } from "../../ui/hooks.ts"
import { explain } from "../../ui/model/formatting.ts"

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
  const [erasures, setErasures] = useState(0)
  useLayoutEffect(
    () =>
      soul.subscribe(({ isErasure }) => {
        if (!isErasure) return
        setAsked({})
        setErasures((count) => count + 1)
      }),
    [soul],
  )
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

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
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
