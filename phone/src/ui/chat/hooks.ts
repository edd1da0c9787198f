/** The conversation as the replica has it, and what only a node in reach can add: who answers, and the words so far. */

import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import { sortedBy } from "../../crdt/strings.ts"
import type { ReplyState } from "../../node/chat.ts"
import { UserError } from "../../soul.ts"
import type { Status } from "../../types.ts"
import { useAnswer, useSession, useTexts } from "../hooks.ts"
import { inOrder, LOG, type Thread, threadsOf } from "./log.ts"
import { questionIn, TASK_LOG, type TaskQuestion } from "./timeline.ts"

const WAIT_S = 60
const RETRY_MS = 1000
const PIECE_MS = 50
/** A task takes a day of silence for a no. The rest is for clocks that differ. */
const ASKING_MS_MAX = 2 * 86_400_000

export function isInReach({ connection }: Status): boolean {
  return connection === "synced" || connection === "syncing"
}

/** The latest `limit` threads. A file is dated no earlier than its entries, so older files need not be read. */
export function useThreads(limit: number) {
  const { files } = useSession()
  const logs = useMemo(() => {
    const found = files.filter(({ path }) => LOG.test(path))
    return sortedBy(found, ({ timeMs, path }) => [timeMs, path]).reverse()
  }, [files])
  const [count, setCount] = useState(1)
  const read = useTexts(logs.slice(0, count).map(({ path }) => path))
  const parsed = useRef(new Map<string, { text: string; threads: Thread[] }>())
  const all = useMemo(() => {
    const known = parsed.current
    parsed.current = new Map()
    for (const [path, text] of read.texts) {
      const file = known.get(path)
      parsed.current.set(path, file?.text === text ? file : { text, threads: threadsOf(path, text) })
    }
    return inOrder(logs.flatMap(({ path }) => parsed.current.get(path)?.threads ?? []))
  }, [read, logs])

  const next = logs[count]
  const needsMore = !!next && (all.at(-limit)?.anchor.order ?? 0) <= next.timeMs
  useLayoutEffect(() => {
    if (read.isComplete && needsMore) setCount(Math.ceil(count * 1.5))
  }, [read, needsMore])
  const threads = useMemo(() => all.slice(-limit), [all, limit])
  return { threads, hasEarlier: all.length > limit || !!next, isComplete: read.isComplete && !needsMore }
}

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
  const isConnected = isInReach(status)
  useLayoutEffect(() => soul.subscribe(({ isErasure }) => isErasure && setErasures((count) => count + 1)), [soul])

  useLayoutEffect(() => {
    setWaiting(null)
    if (!isConnected) return
    let known: string[] | null = null
    return repeat(async (signal) => {
      known = await soul.ask("AwaitWaiting", { known: known ?? [], timeout_s: known ? WAIT_S : 0 }, signal)
      setWaiting(known)
    })
  }, [soul, isConnected])

  const id = waiting?.[0]
  useLayoutEffect(() => setReplies(new Map()), [isConnected, erasures])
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

export function useTaskQuestions(): TaskQuestion[] {
  const { files } = useSession()
  const paths = useMemo(() => {
    const recent = files.filter(({ path, timeMs }) => TASK_LOG.test(path) && Date.now() - timeMs < ASKING_MS_MAX)
    return recent.map(({ path }) => path)
  }, [files])
  const read = useTexts(paths)
  return useMemo(() => paths.flatMap((path) => questionIn(read.texts.get(path) ?? "") ?? []), [paths, read])
}

/** A device's name by its id. This one's is empty, since that goes without saying. */
export function useDeviceNames(): (id: string) => string {
  const { soul, status } = useSession()
  const devices = useAnswer(() => soul.devices(), [status])
  return (id) => {
    const device = devices?.find((each) => each.id === id)
    return !devices || device?.isThis ? "" : (device?.name ?? "another device")
  }
}

/** An address for the blob, for as long as it shows. */
export function useAddress(blob: Blob | null | undefined): string | undefined {
  const address = useMemo(() => (blob ? URL.createObjectURL(blob) : undefined), [blob])
  useEffect(() => () => address && URL.revokeObjectURL(address), [address])
  return address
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
