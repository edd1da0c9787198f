/** The conversation as the replica has it. */

import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import { sortedBy } from "../../crdt/strings.ts"
import { useAnswer, useSession, useTexts } from "../hooks.ts"
import { inOrder, LOG, type Thread, threadsOf } from "./log.ts"
import { questionIn, TASK_LOG, type TaskQuestion } from "./timeline.ts"

/** A task takes a day of silence for a no. The rest is for clocks that differ. */
const ASKING_MS_MAX = 2 * 86_400_000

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
