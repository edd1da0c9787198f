/** The threads as the screen lays them out, and the tasks that ask. */

import type { TaskCall } from "../../node/chat.ts"
import type { Entry, Thread } from "./log.ts"
import { isString, jsonLines, oneOf, shaped } from "./shapes.ts"

export const TASK_LOG = /^(?:tasks|aufgaben)\/[0-9a-f]{16}\.jsonl$/
const DECISION = /^[/.! ]*(?:yes|y|ja|j|no|n|nein)[/.! ]*$/i

export interface Timeline {
  settled: Thread[]
  /** Those that seem to wait for an answer. Only a node knows whether one will come. */
  open: Thread[]
}

export interface TaskQuestion {
  /** Of the line that asks. */
  id: string
  task: string
  goal: string
  device: string
  call: TaskCall
}

/** Messages are answered oldest first, so one that a later one has passed no longer waits. */
export function timelineOf(threads: Thread[]): Timeline {
  const shown = withDecisions(threads).filter(({ question, replies }) => question || replies.length)
  const passed = shown.reduce((most, { question, ending }) => Math.max(most, (ending && question?.order) || 0), 0)
  const isOpen = ({ question, ending }: Thread) => !!question && !ending && question.order > passed
  return { settled: shown.filter((thread) => !isOpen(thread)), open: shown.filter(isOpen) }
}

/** A typed yes or no is logged as a message that gets no answer. It shows under the question that it was for. */
function withDecisions(threads: Thread[]): Thread[] {
  const laidOut = threads.map((thread) => ({ ...thread, replies: [...thread.replies] }))
  return laidOut.filter(({ question: word, ending, replies }) => {
    if (!word || ending || replies.length || !DECISION.test(word.text ?? "")) return true
    const isBefore = ({ order }: Entry) => order < word.order
    const asking = laidOut.find(
      (each) => each.replies.findLast(isBefore)?.role === "approval" && !(each.ending && isBefore(each.ending)),
    )
    asking?.replies.splice(asking.replies.findLastIndex(isBefore) + 1, 0, word)
    return !asking
  })
}

const isStart = shaped({ event: oneOf("started"), id: isString, goal: isString, device: isString })
const isCall = shaped({ tool: isString, arguments: isString })
const isAsking = shaped({ event: oneOf("step"), id: isString, step: shaped({ state: oneOf("asking"), call: isCall }) })

/** The node takes a yes only for the call that its own log ends with, so a forged file can ask for nothing. */
export function questionIn(taskLog: string): TaskQuestion | null {
  const lines = jsonLines(taskLog)
  if (!isStart(lines[0]) || !isAsking(lines.at(-1))) return null
  const { id: task, goal, device } = lines[0] as { id: string; goal: string; device: string }
  const { id, step } = lines.at(-1) as { id: string; step: { call: TaskCall } }
  return { id, task, goal, device, call: { tool: step.call.tool, arguments: step.call.arguments } }
}

/** On one line, and without the characters that turn or hide text, which could make a call look like another. */
export function visible(text: string): string {
  return text.replace(/(?! )[\p{C}\p{Z}]/gu, (it) => `\\u${it.codePointAt(0)!.toString(16).padStart(4, "0")}`)
}
