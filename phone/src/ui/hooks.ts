/** How screens follow the soul. Text is held only by what shows it, and is dropped at once when it is forgotten. */

import { createContext } from "preact"
import { useContext, useEffect, useMemo, useState } from "preact/hooks"
import type { FileInfo, Soul, Status } from "../soul.ts"
import { explain } from "./model/wording.ts"

/** Reading in batches lets the first results show, and the screen answer, while a large soul is opened. */
const BATCH_FILES = 200

export interface Session {
  soul: Soul
  /** The same array until a file changes. */
  files: FileInfo[]
  status: Status
  openFile(path: string): void
  /** Show a sentence briefly. */
  tell(message: string): void
}

export const SessionContext = createContext<Session | null>(null)

export function useSession(): Session {
  return useContext(SessionContext)!
}

export interface Texts {
  texts: ReadonlyMap<string, string>
  isComplete: boolean
}

/** The current text of these files. Each is read once, and again when it changes. */
export function useTexts(paths: string[]): Texts {
  const { soul, tell } = useSession()
  const [known] = useState(() => ({ texts: new Map<string, string>(), fresh: new Set<string>(), changes: 0 }))
  const [reads, setReads] = useState(0)

  useEffect(
    () =>
      soul.subscribe(({ paths, isErasure }) => {
        if (!paths.length && !isErasure) return
        if (isErasure) {
          known.texts.clear()
          known.fresh.clear()
        }
        for (const path of paths) known.fresh.delete(path)
        known.changes++
        setReads((count) => count + 1)
      }),
    [soul],
  )

  const wanted = paths.join("\n")
  useEffect(() => {
    const { changes } = known
    const batch = paths.filter((path) => !known.fresh.has(path)).slice(0, BATCH_FILES)
    if (!batch.length) return
    soul.readAll(batch).then(
      (texts) => {
        if (changes !== known.changes) return // It may be out of date, and the change has started another read.
        for (const path of batch) {
          known.fresh.add(path)
          if (texts.has(path)) known.texts.set(path, texts.get(path)!)
          else known.texts.delete(path)
        }
        setReads((count) => count + 1)
      },
      (error) => tell(explain(error)),
    )
  }, [wanted, reads])

  return useMemo(
    () => ({ texts: known.texts, isComplete: paths.every((path) => known.fresh.has(path) || known.texts.has(path)) }),
    [wanted, reads],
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
