/**
 * What a forget erases, and the table in which rules and confirmations sync (protocol/TABLES.md, "Forget").
 *
 * Each rule names the latest rules that its author knew. So a record can say all that its author knew in one or two ids.
 */

import { concat, fromBase64, type Hex, hex, utf8 } from "../bytes.ts"
import { syntaxOf } from "../crdt/tree/kind.ts"
import { folderOf, innerOf, pathIn, whole } from "../paths.ts"
import { array, fields, integer, misfit, string } from "../protocol/packing.ts"
import type { Position } from "../protocol/records.ts"
import { normalForm, Phrase } from "./phrases.ts"
import { idsIn, isNamedIn, MEDIA, sourcesOfLine, sourcesOfMemory, withoutBookkeeping } from "./provenance.ts"

export const FORGETS = "/forgets"
const KINDS = ["text", "entity", "path", "before", "derived"] as const
const RULE_ID = /^[0-9a-f]{16}$/
const NAME_KEY = /^([0-9a-f]{16})\/([0-9a-f]+)$/
const NAME_HASH_BYTES = 16
const DATE = /(?<!\d)\d{4}-[01]\d-[0-3]\d(?!\d)/g

/** What becomes of a forgotten file's path. Records that follow one of `end` are of a later file, which stays. */
export interface Name {
  fate: "erased" | "reused"
  end: Position[]
}

export class Rule {
  readonly kind: (typeof KINDS)[number]
  readonly after: Hex[]
  readonly timeMs: number
  readonly phrase: Phrase
  /** The other names that the forgotten file has had, by their hashes. */
  readonly names = new Map<Hex, Name>()
  /** What cites one of these is erased. */
  private readonly ids: Set<unknown>
  private readonly hasProvenance: boolean
  private readonly date: string

  /** Throws if `json` is not a rule that this release knows. */
  constructor(
    readonly id: Hex,
    json: string,
  ) {
    const rule = fields(JSON.parse(json))
    const { kind, after = [], salt = "", length = 1, digest = "", sieve = 0, date = "" } = rule
    const bytes = (value: unknown) => fromBase64(string(value))
    this.kind = KINDS.find((known) => known === kind) ?? misfit("a kind of rule")
    this.after = array(after).map((each) => hex(bytes(each)))
    const isWholeWords = rule.whole_words === true
    this.phrase = new Phrase(
      bytes(salt),
      integer(length, 1),
      hex(bytes(digest)),
      integer(sieve, 0, 255),
      isWholeWords,
      rule.loose === true,
    )
    this.date = string(date)
    this.hasProvenance = rule.provenance === true
    this.ids = new Set([...array(rule.gone ?? []), ...array(rule.changed ?? [])].map((id) => string(id)))
    this.timeMs = Number(rule.time) || 0
  }

  /** Whether the file goes, and its name with it. */
  takesWhole(path: string): boolean {
    return this.nameOf(path)?.fate === "erased"
  }

  /** Null unless a file at this path is forgotten as a whole. */
  nameOf(path: string): Name | null {
    if (this.namesPath(path)) return { fate: "erased", end: [] }
    if (!this.names.size) return null
    const hashed = this.phrase.hash(concat(Uint8Array.of(0xfe), utf8(path)))
    return this.names.get(hex(hashed.subarray(0, NAME_HASH_BYTES))) ?? null
  }

  looksInside(path: string): boolean {
    return this.searches(path) || this.ids.size > 0
  }

  /** Whether it looks for its own subject in this file. */
  searches(path: string): boolean {
    return this.kind === "text" || (this.kind === "entity" && syntaxOf(path) === "graph")
  }

  takesAnyOf(ids: unknown[]): boolean {
    return ids.some((id) => this.ids.has(id))
  }

  /** How often the subject, or something derived from it, is in a file's text. */
  countIn(path: string, text: string): number {
    const count = this.countSubject(path, text)
    if (!this.ids.size || !this.takesAnyOf(idsIn(text))) return count
    const derived = text.split("\n").filter((line) => this.takesAnyOf(sourcesOfLine(path, line)))
    return count + derived.length + Number(this.takesAnyOf(sourcesOfMemory(path, text)))
  }

  /** Whether this is a derived memory that goes as a whole. */
  takesMemory(path: string, text: string): boolean {
    const sources = this.hasProvenance ? sourcesOfMemory(path, text) : []
    return sources.length > 0 && (this.takesAnyOf(sources) || this.countSubject(path, text) > 0)
  }

  /** What may be shown until a node has erased the subject properly. Null where dropping lines does not do it. */
  hideIn(path: string, text: string): string | null {
    if (!this.countIn(path, text)) return text
    if (this.takesMemory(path, text)) return null
    const lines = text.split("\n").filter((line) => !this.countIn(path, line))
    return syntaxOf(path) === "json" || this.countIn(path, lines.join("\n")) ? null : lines.join("\n")
  }

  private countSubject(path: string, text: string): number {
    if (!this.searches(path) || !this.phrase.countIn(text)) return 0
    if (this.kind === "entity") return text.split("\n").filter((line) => this.isNamedBy(line)).length
    return this.phrase.countIn(this.hasProvenance ? withoutBookkeeping(this.phrase, path, text) : text)
  }

  private namesPath(path: string): boolean {
    const [folder, inner] = [folderOf(path), innerOf(path)]
    if (MEDIA.test(inner) && this.takesAnyOf(idsIn(inner))) return true
    if (this.kind === "path") {
      const upwards = inner.split("/").map((_, n, names) => pathIn(folder, names.slice(0, n + 1).join("/")))
      return [whole(folder), ...upwards].some((each) => this.phrase.equals(utf8(each)))
    }
    if (this.kind === "before") return (inner.match(DATE)?.at(-1) ?? this.date) < this.date
    return this.kind === "text" && (this.hasProvenance ? isNamedIn(this.phrase, inner) : this.phrase.countIn(inner) > 0)
  }

  private isNamedBy(line: string): boolean {
    try {
      const { name, from, to } = fields(JSON.parse(line))
      return [name, from, to].some(
        (each) => typeof each === "string" && this.phrase.equals(normalForm(each, this.phrase.isLoose)),
      )
    } catch {
      return false
    }
  }
}

export class RuleBook {
  readonly rules = new Map<Hex, Rule>()
  /** Equal for books with the same rules and names. */
  readonly edition: string

  constructor(private readonly table: ReadonlyMap<string, string> = new Map()) {
    for (const [id, json] of table) {
      try {
        if (RULE_ID.test(id)) this.rules.set(id, new Rule(id, json))
      } catch {
        // A rule of a later release is left alone, and so is never confirmed.
      }
    }
    for (const [key, json] of table) {
      const [, id = "", hash = ""] = NAME_KEY.exec(key) ?? []
      const name = hash && readName(json)
      if (name) this.rules.get(id)?.names.set(hash, name)
    }
    this.edition = [...this.rules.values()]
      .flatMap(({ id, names }) => [id, ...[...names].map(([hash, { fate }]) => hash + fate)])
      .sort()
      .join()
  }

  /** The fewest ids that stand for all rules. */
  latest(): Hex[] {
    const earlier = new Set([...this.rules.values()].flatMap(({ after }) => after))
    return [...this.rules.keys()].filter((id) => !earlier.has(id)).sort()
  }

  /** The rules that a record's author had not carried out. None yet, while it names one that is still to come. */
  unknownTo(knows: Hex[]): Rule[] {
    const known = new Set(knows)
    for (const id of known) {
      const rule = this.rules.get(id)
      if (!rule) return []
      for (const earlier of rule.after) known.add(earlier)
    }
    return [...this.rules.values()].filter(({ id }) => !known.has(id))
  }

  unconfirmedBy(device: string): Hex[] {
    return [...this.rules.keys()].filter((id) => !this.table.has(`${id}.${device}`))
  }
}

function readName(json: string): Name | null {
  try {
    const { fate, end = [] } = fields(JSON.parse(json))
    const position = ([writer, counter]: unknown[]): Position => [hex(fromBase64(string(writer))), integer(counter, 1)]
    return fate === "erased" || fate === "reused" ? { fate, end: array(end).map((it) => position(array(it))) } : null
  } catch {
    return null
  }
}
