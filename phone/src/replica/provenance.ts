/** What an item says that it was made from, and which of its parts are nobody's words (TABLES.md, "Provenance"). */

import { utf8 } from "../bytes.ts"
import { syntaxOf } from "../crdt/tree/kind.ts"
import type { Phrase } from "./phrases.ts"

const ID = "[0-9a-f]{12,64}"
const TIME = String.raw`\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?`
const ID_WORD = new RegExp(`(?<![0-9A-Za-z])${ID}(?![0-9A-Za-z])`, "g")
const CITATION = new RegExp(`[ \\t]\\^(${ID})(?![0-9A-Za-z])`, "g")
const [IS_ID, IS_TIME] = [new RegExp(`^${ID}$`), new RegExp(`^${TIME}$`)]
const LOG = /^conversations\/\d{4}-\d\d-\d\d(-\d+)?\.jsonl$/
const LEDGERS = [
  "conversations/summary|eval/(?:suite|runs)|(?:soul|seele)/psyche|(?:tasks|aufgaben)/[0-9a-f]{16}",
  String.raw`thoughts/(?:wishes|week-\d{4}-\d\d-\d\d)|(?:memories/learned|erinnerungen/gelernt)/\d{4}-\d\d-\d\d`,
  String.raw`(?:memories|erinnerungen)/\.[a-z]+`,
]
const LEDGER = new RegExp(String.raw`^(?:${LEDGERS.join("|")})\.jsonl$`)
const FRONT_MATTER = /^\s*---[ \t]*\n((?:[^\n]*\n)*?)---[ \t]*(?:\n|$)/
const SOURCES = /(?<=^|\n)(?:sources|derived_from)[ \t]*:[^\n]*(?:\n[ \t\]-][^\n]*)*/gi
const MEMORY_FIELDS = [
  "tier: (?:core|episodic|semantic|procedural|emotional)",
  "source: (?:user|tool|web|model)",
  `(?:event|recorded): ${TIME}`,
  String.raw`(?:importance|confidence|valence|arousal): [-+.\de]+`,
  String.raw`(?:sources|derived_from|supersedes):(?:[\][ ",\-0-9a-f]|\.md)*`,
  String.raw`[a-z_]+: \[[0-9a-f]{12}[0-9a-f, ]*\]`,
]
const MEMORY_FIELD = new RegExp(`^(?:${MEMORY_FIELDS.join("|")})$`)
const LOG_FIELDS_REQUIRED = ["id", "role", "time", "order", "device"]
const LOG_FIELDS = new Set([
  ...LOG_FIELDS_REQUIRED,
  ..."channel reply_to media is_cut cost grounds valence arousal is_remembered episode".split(" "),
  ..."is_forwarded failure occasion sources".split(" "),
])
const LABELS = new Set(
  "id sources kind type entry event role device model source state occasion by ending effect".split(" "),
)

type Fields = Record<string, unknown>

export const MEDIA = /^media\/\d{4}-\d\d-\d\d\/[0-9a-f]{16}-\d+\.\w+$/

export function idsIn(text: string): string[] {
  return text.match(ID_WORD) ?? []
}

export function citations(text: string): string[] {
  return [...text.matchAll(CITATION)].map((found) => found[1]!)
}

function memoryName(path: string): string {
  return /-([0-9a-f]{12})\.md$/.exec(path)?.[1] ?? ""
}

export function sourcesOfMemory(path: string, text: string): string[] {
  return idsIn(frontMatter(path, text).match(SOURCES)?.join(" ") ?? "")
}

/** The ids with which a line, or a part of it, goes. */
export function sourcesOfLine(path: string, line: string): unknown[] {
  const [fields, cited] = [fieldsOf(path, line), citations(line)]
  if (syntaxOf(path) === "graph") {
    const { observations: _, ...named } = fields
    return [...cited, ...idsIn(JSON.stringify(Object.values(named)))]
  }
  const answered = LOG.test(path) ? [fields.reply_to, ...list(Object(fields.grounds).recalled)] : []
  return [...cited, fields.id, ...list(fields.sources), ...answered]
}

/** The text less each line that holds the phrase only in ids, or in what soulchain notes beside the words. */
export function withoutBookkeeping(phrase: Phrase, path: string, text: string): string {
  const fields = frontMatter(path, text).split("\n")
  const noted = new Set(fields.filter((line) => MEMORY_FIELD.test(line)))
  const isNoted = (line: string) => phrase.countIn(line) && (noted.has(line) || !isSaidIn(phrase, path, line))
  const lines = text.split("\n")
  return lines.filter((line) => !isNoted(line)).join("\n")
}

/** Not where it is only a part of an id. */
export function isNamedIn(phrase: Phrase, path: string): boolean {
  return phrase.countIn(path.replace(ID_WORD, (id) => (phrase.countIn(id) && !phrase.equals(utf8(id)) ? "" : id))) > 0
}

function isSaidIn(phrase: Phrase, path: string, line: string): boolean {
  const fields = fieldsOf(path, line)
  const holds = (value: unknown) => phrase.countIn(JSON.stringify(value)) > 0
  const pairs = Object.entries(fields)
  if (LOG.test(path) && LOG_FIELDS_REQUIRED.every((key) => key in fields)) {
    const isWords = (key: string) => key === "text" || key === "reasons"
    return pairs.some(([key, value]) => !LOG_FIELDS.has(key) && holds(isWords(key) ? value : [key, value]))
  }
  const isItem = typeof fields.id === "string" && IS_ID.test(fields.id) && "sources" in fields
  if (isItem || (pairs.length && LEDGER.test(path))) {
    return strings(fields).some((text) => !isNoted(phrase, text) && holds(text))
  }
  return phrase.countIn(line.replace(CITATION, "")) > 0
}

function strings(value: unknown): string[] {
  if (typeof value === "string") return [value]
  return Object.entries(value ?? {}).flatMap(([key, each]) => (LABELS.has(key) ? [] : strings(each)))
}

function isNoted(phrase: Phrase, text: string): boolean {
  return IS_TIME.test(text) || (IS_ID.test(text) && !phrase.equals(utf8(text)))
}

/** Empty unless the file is a memory. */
function frontMatter(path: string, text: string): string {
  return (memoryName(path) && FRONT_MATTER.exec(text)?.[1]) || ""
}

/** Empty unless it is a JSON line. */
function fieldsOf(path: string, line: string): Fields {
  try {
    const fields: unknown = path.endsWith(".jsonl") ? JSON.parse(line) : null
    return fields && typeof fields === "object" && !Array.isArray(fields) ? (fields as Fields) : {}
  } catch {
    return {}
  }
}

function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : []
}
