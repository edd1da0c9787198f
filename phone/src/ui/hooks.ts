/** How screens follow the soul. Text is held only by what shows it, and is dropped at once when it is forgotten. */

import { createContext } from "preact"
import { useContext, useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import { merge } from "../lines.ts"
import type { Change, FileInfo, Soul, Status } from "../types.ts"
import { explain } from "./model/formatting.ts"

/** Reading in batches lets the first results show, and the screen answer, while a large soul is opened. */
const BATCH_FILES = 200

export interface Session {
  soul: Soul
  /** The same array until a file changes. */
  files: FileInfo[]
  status: Status
  /** The one whose card, heartbeat and graph show, and to which a new capture goes. */
  folder: string
  chooseFolder(name: string): void
  openFile(path: string): void
  /** What `tell` was last given, while it shows. */
  message: string
  /** Show a sentence briefly. */
  tell(message: string): void
}

export const SessionContext = createContext<Session | null>(null)

export function useSession(): Session {
  return useContext(SessionContext)!
}

/** Whether a node is at the other end now. */
export function isConnected({ connection }: Status): boolean {
  return connection === "synced" || connection === "syncing"
}

/** What a field holds. A forget takes its lines out. */
export function useTyped(initial = ""): [string, (text: string) => void] {
  const { soul, tell } = useSession()
  const [text, setText] = useState(initial)
  const latest = useRef(text)
  latest.current = text
  function clean({ scrub }: Change) {
    const before = latest.current
    scrub?.(before).then(
      (after) => setText((now) => merge(before, now, after)),
      (error) => tell(explain(error)),
    )
  }
  useLayoutEffect(() => soul.subscribe(clean), [soul])
  return [text, setText]
}

/** An address for the blob, for as long as it shows. */
export function useAddress(blob: Blob | null | undefined): string | undefined {
  const address = useMemo(() => (blob ? URL.createObjectURL(blob) : undefined), [blob])
  useEffect(() => () => address && URL.revokeObjectURL(address), [address])
  return address
}

export interface Texts {
  texts: ReadonlyMap<string, string>
  isComplete: boolean
}

/** The current text of these files. Each is read once, and again when it changes. */
export function useTexts(paths: string[], batchFiles = BATCH_FILES): Texts {
  const { soul, tell } = useSession()
  const [{ texts, fresh, reading }] = useState(() => ({
    texts: new Map<string, string>(),
    fresh: new Set<string>(),
    // What is being read. A change takes its path out, so that the answer, which may be older, is not kept.
    reading: { paths: new Set<string>(), isBusy: false },
  }))
  const [turn, setTurn] = useState(0)
  const nextTurn = () => setTurn((count) => count + 1)

  useLayoutEffect(
    () =>
      soul.subscribe(({ paths, isErasure }) => {
        if (isErasure) for (const held of [texts, fresh, reading.paths]) held.clear()
        for (const path of paths) reading.paths.delete(path)
        if (paths.filter((path) => fresh.delete(path)).length || isErasure) nextTurn()
      }),
    [soul],
  )

  const wanted = paths.join("\n")
  useLayoutEffect(() => {
    const batch = paths.filter((path) => !fresh.has(path)).slice(0, batchFiles)
    if (reading.isBusy || !batch.length) return
    reading.paths = new Set(batch)
    reading.isBusy = true
    soul.readAll(batch).then(
      (read) => {
        for (const path of reading.paths) {
          fresh.add(path)
          if (read.has(path)) texts.set(path, read.get(path)!)
          else texts.delete(path)
        }
        reading.isBusy = false
        nextTurn()
      },
      (error) => {
        reading.isBusy = false
        tell(explain(error))
      },
    )
  }, [wanted, turn])

  return useMemo(
    () => ({ texts, isComplete: paths.every((path) => fresh.has(path) || texts.has(path)) }),
    [wanted, turn],
  )
}

/** The latest answer to `ask`, which is put again when one of `inputs` changes. */
export function useAnswer<T>(ask: () => Promise<T>, inputs: unknown[]): T | undefined {
  const { tell } = useSession()
  const [answer, setAnswer] = useState<T | undefined>(undefined)
  useEffect(() => {
    let isWanted = true
    ask().then(
      (value) => isWanted && setAnswer(value),
      (error) => tell(explain(error)),
    )
    return () => {
      isWanted = false
    }
  }, inputs)
  return answer
}

/** Runs what the user asked for, and keeps the reason if it fails. */
export function useAttempt() {
  const [isBusy, setBusy] = useState(false)
  const [problem, setProblem] = useState("")
  async function attempt(work: () => Promise<unknown>): Promise<boolean> {
    setBusy(true)
    try {
      await work()
      setProblem("")
      return true
    } catch (error) {
      setProblem(explain(error))
      return false
    } finally {
      setBusy(false)
    }
  }
  return { attempt, isBusy, problem }
}
