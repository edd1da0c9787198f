/** What only a node in reach can add to the log: which messages wait, who answers, and the words so far. */

import { useLayoutEffect, useState } from "preact/hooks"
import type { ReplyState } from "../../node/chat.ts"
import { UserError } from "../../soul.ts"
import { useErasure } from "../asking.ts"
import { isConnected, useSession } from "../hooks.ts"

const WAIT_S = 60
const RETRY_MS = 1000
const PIECE_MS = 50

export interface Live {
  /** The ids of the messages that are still to be answered, oldest first. Null while no node has said. */
  waiting: string[] | null
  /** Of the oldest, and of the one before it, whose answer may have yet to sync. */
  replies: ReadonlyMap<string, ReplyState>
}

export function useLive(): Live {
  const { soul, status } = useSession()
  const [waiting, setWaiting] = useState<string[] | null>(null)
  const [replies, setReplies] = useState(new Map<string, ReplyState>())
  const [erasures, setErasures] = useState(0)
  const hasNode = isConnected(status)
  useErasure(() => setErasures((count) => count + 1))

  useLayoutEffect(() => {
    setWaiting(null)
    if (!hasNode) return
    let known: string[] | null = null
    return repeat(async (signal) => {
      known = await soul.ask("AwaitWaiting", { known: known ?? [], timeout_s: known ? WAIT_S : 0 }, signal)
      setWaiting(known)
    })
  }, [soul, hasNode])

  const id = waiting?.[0]
  useLayoutEffect(() => setReplies(new Map()), [hasNode, erasures])
  useLayoutEffect(() => {
    if (!id) return
    let version = ""
    return repeat(async (signal) => {
      const state = await soul.ask("AwaitReply", { id, version, timeout_s: WAIT_S }, signal)
      version = state.version
      setReplies((old) => new Map([...[...old].filter(([other]) => other !== id).slice(-1), [id, state]]))
    })
  }, [soul, id, erasures])
  return { waiting, replies }
}

/** Until the function that it gives is called. The connection's state already tells the user of a failure. */
function repeat(step: (signal: AbortSignal) => Promise<void>): () => void {
  const ending = new AbortController()
  const loop = async ({ signal } = ending) => {
    while (!signal.aborted) {
      const pauseMs = await step(signal).then(
        () => PIECE_MS,
        (error) => {
          if (!signal.aborted && !(error instanceof UserError)) console.error(error)
          return RETRY_MS
        },
      )
      await new Promise((resolve) => setTimeout(resolve, pauseMs))
    }
  }
  void loop()
  return () => ending.abort()
}
