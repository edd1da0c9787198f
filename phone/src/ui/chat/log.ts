/**
 * The conversation's files, read as soulchain/features/chat/log.py reads them. Both are held to
 * tests/vectors/conversation.json.
 */

import { addTo, distinct, sortedBy } from "../../crdt/strings.ts"
import { isDay } from "../model/formatting.ts"
import { type Check, either, isBoolean, isString, jsonLines, listOf, oneOf, shaped } from "./shapes.ts"

export const LOG = /^conversations\/\d{4}-\d\d-\d\d(-\d+)?\.jsonl$/
const TIME = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)$/i
const ROLES = ["user", "companion", "notice", "action", "approval", "transcript", "delivered"] as const

export interface Entry {
  id: string
  role: (typeof ROLES)[number]
  time: string
  order: number
  device: string
  text?: string
  channel?: string
  reply_to?: string
  media?: string[]
  is_cut?: boolean
  cost?: { model: string; input_tokens: number; output_tokens: number } | null
  grounds?: { memories: string[]; turns: number; has_summary: boolean; mood: string; tools: string[] } | null
  failure?: "" | "for now" | "for good"
  occasion?: string
  sources?: string[]
  reasons?: string[]
}

/** One message of the user's or an unprompted one, and all that followed from it. */
export interface Thread {
  id: string
  path: string
  /** Missing if it was forgotten, or has yet to arrive. */
  question?: Entry
  /** What was heard in its voice notes. */
  transcript?: Entry
  /** What shows after the question. */
  replies: Entry[]
  answer?: Entry
  ending?: Entry
  /** The entry that gives it its place. A message that was written offline takes that when it is answered. */
  anchor: Entry
}

const [isStrings, isInteger, isNull] = [listOf(isString), Number.isInteger, oneOf(null)]
const isNumber: Check = (value) => typeof value === "number"
const isTime: Check = (it) => isString(it) && TIME.test(it) && isDay(it.slice(0, 10)) && !Number.isNaN(Date.parse(it))

const isCost = shaped({ model: isString, input_tokens: isInteger, output_tokens: isInteger })
const isGrounds = shaped({
  memories: isStrings,
  turns: isInteger,
  has_summary: isBoolean,
  mood: isString,
  tools: isStrings,
})
const isEntry = shaped(
  { id: isString, role: oneOf(...ROLES), time: isTime, order: isInteger, device: isString },
  {
    ...{ text: isString, channel: isString, reply_to: isString, occasion: isString, episode: isString },
    ...{ media: isStrings, sources: isStrings, reasons: isStrings, valence: isNumber, arousal: isNumber },
    ...{ is_cut: isBoolean, is_remembered: isBoolean, is_forwarded: isBoolean },
    ...{ cost: either(isCost, isNull), grounds: either(isGrounds, isNull), failure: oneOf("", "for now", "for good") },
  },
)

export function threadsOf(path: string, text: string): Thread[] {
  const entries = sortedBy(jsonLines(text).filter(isEntry) as Entry[], ({ order, device, id }) => [order, device, id])
  const groups = new Map<string, Entry[]>()
  for (const entry of entries) addTo(groups, entry.reply_to || entry.id, entry)
  return [...groups].map(([id, own]) => threadOf(id, path, own))
}

/** Devices that were apart may have put one message into two files. The one that has ended counts. */
export function inOrder(threads: Thread[]): Thread[] {
  const endedLast = sortedBy(threads, ({ ending, path }) => [Number(!!ending), path])
  return sortedBy(
    distinct(endedLast, ({ id }) => id),
    ({ anchor, id }) => [anchor.order, id],
  )
}

function threadOf(id: string, path: string, entries: Entry[]): Thread {
  const of = (...roles: Entry["role"][]) => entries.filter(({ role }) => roles.includes(role))
  const answer = of("companion").find(({ is_cut }) => !is_cut) ?? of("companion")[0]
  const ending = answer ?? entries.find(({ failure }) => failure === "for good")
  const between = of("notice", "action", "approval").filter(({ failure }) => !(failure && answer))
  const replies = answer ? [...between, answer] : between
  const [question, transcript] = [of("user")[0], of("transcript")[0]]
  return { id, path, question, transcript, replies, answer, ending, anchor: ending ?? entries[0]! }
}
