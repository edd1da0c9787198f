/**
 * Markdown front matter, merged by key (FORMAT.md, "Front matter").
 *
 * An *entry* is a key's line with all that follows it up to the next key. Of rival entries the latest shows. No writer
 * has seen the others, so they outlast saves until someone chooses.
 */

import { utf8 } from "../../bytes.ts"
import { type Change, type Conflict, conflictId, join, readStamp, STAMP_PATTERN, type Stamp } from "../kind.ts"
import { addTo, compare, distinct, SPACE, sortedBy } from "../strings.ts"
import { stampAfter } from "./draft.ts"
import { digest } from "./names.ts"
import { isTimestamp, latest } from "./timestamps.ts"

const FENCE = "---"
const [VALUE, TIMESTAMP, ABSENT, DELETED] = [":", ";", "-", "~"]
const KEY = new RegExp(`^("[^"]*"|'[^']*'|[^${SPACE}#:\\-][^:]*?) *:(?:[${SPACE}]|$)`, "u")
const CONTINUATION = new RegExp(`^(?:$|[${SPACE}#\\]}]|-(?: |$))`, "u")
const ENTRY_ROW = new RegExp(String.raw`^[-:;](${STAMP_PATTERN}) ([-\w]{8})((?:\0.*)?)$`, "s")
const DELETION_ROW = /^~([-\w]{8}) [-\w]{8}$/
const ORDER_ROW = new RegExp(String.raw`^#${STAMP_PATTERN}((?: [-\w]{8})*)$`)

/** Lines by the digest of their key. */
export type Entries = Map<string, string[]>

interface Entry {
  row: string
  stamp: Stamp
  /** Null if the key was removed, while a rival was hidden. */
  lines: string[] | null
}

/** The entries, if the lines open with front matter, and the lines after it. */
export function splitFrontMatter(lines: string[]): [Entries, string[]] {
  const entries: Entries = new Map()
  const keyless = digest("") // holds what comes before the first key
  let current = keyless
  for (let n = 1; lines[0] === FENCE && n < lines.length; n++) {
    const line = lines[n]!
    if (line === FENCE) {
      if (entries.size === 1 && entries.has(keyless)) break // text between two horizontal rules
      return [entries.size ? entries : entries.set(keyless, []), lines.slice(n + 1)]
    }
    const name = KEY.exec(line)?.[1]
    if (!name && !CONTINUATION.test(line)) break
    const key = name ? digest(name.replace(/^["']+|["']+$/g, "")) : current
    if (!entries.has(key)) current = key
    addTo(entries, current, line)
  }
  return [new Map(), lines]
}

export class FrontMatter {
  /** In the order of the file. The last entry of each key shows. */
  private readonly entries = new Map<string, Entry[]>()
  private readonly shown: Entries = new Map()
  private readonly orderRows: string[] = []
  /** Rows that tell what each key last read. */
  private readonly deletions = new Map<string, string[]>()

  constructor(rows: ReadonlySet<string>) {
    const found = new Map<string, Entry[]>()
    const orders: string[][] = []
    for (const row of [...rows].filter((each) => /^[-:;~#]/.test(each)).sort(compare)) {
      const [, stamp, key, lines] = ENTRY_ROW.exec(row) ?? []
      if (stamp) addTo(found, key!, { row, stamp, lines: row[0] === ABSENT ? null : lines!.split("\0").slice(1) })
      const deleted = DELETION_ROW.exec(row)?.[1]
      if (deleted) addTo(this.deletions, deleted, row)
      const order = ORDER_ROW.exec(row)?.[1]
      if (order === undefined) continue
      orders.unshift(order.split(" "))
      this.orderRows.push(row)
    }
    for (const key of new Set([...orders.flat(), ...[...found.keys()].sort()])) {
      const entries = oldestFirst(found.get(key) ?? [])
      const [last] = entries.splice(latestTimestamp(entries) ?? -1, 1)
      if (last) this.entries.set(key, [...entries, last])
      if (last?.lines) this.shown.set(key, last.lines)
    }
  }

  lines(): string[] {
    return this.shown.size ? [FENCE, ...[...this.shown.values()].flat(), FENCE] : []
  }

  conflicts(): Conflict[] {
    return this.contests().map(({ id, line, rivals }) => ({
      id,
      where: `line ${line}`,
      rivals: rivals.map(({ stamp, lines }) => ({ stamp, content: utf8(lines?.join("\n") ?? "") })),
    }))
  }

  save(wanted: Entries, stamp: Stamp): Change {
    const [had, keys] = [[...this.shown.keys()], [...wanted.keys()]]
    const changes = [...new Set([...had, ...keys])].flatMap((key) => {
      const lines = wanted.get(key) ?? null
      return isSame(lines, this.shown.get(key) ?? null)
        ? []
        : this.put(key, lines, stamp, this.hiddenRivals(key, lines))
    })
    const kept = had.filter((key) => wanted.has(key))
    if (!keys.length || compare(keys, kept)) {
      changes.push({ added: keys.length ? [`#${stamp} ${keys.join(" ")}`] : [], removed: this.orderRows })
    }
    return join(...changes)
  }

  resolve(id: string, choice: number | null, stamp: Stamp): Change {
    const { key, rivals } = this.contests().find((contest) => contest.id === id)!
    return this.put(key, rivals.at(choice ?? -1)!.lines, stamp, [])
  }

  private contests(): { id: string; key: string; line: number; rivals: Entry[] }[] {
    const contests = []
    let line = this.shown.size ? 2 : 1
    for (const key of this.entries.keys()) {
      const rivals = this.rivals(key)
      if (rivals.length) contests.push({ id: conflictId(rivals.map(({ row }) => row)), key, line, rivals })
      line += this.shown.get(key)?.length ?? 0
    }
    return contests
  }

  /** The entries of a key that are a conflict, if any are. */
  private rivals(key: string): Entry[] {
    const entries = this.entries.get(key) ?? []
    const different = oldestFirst(distinct(entries, ({ lines }) => JSON.stringify(lines)))
    return different.length > 1 && latestTimestamp(entries) === null ? different : []
  }

  /** Those that outlast a save of these lines: the latest of each device. */
  private hiddenRivals(key: string, saved: string[] | null): Entry[] {
    const hidden = this.rivals(key).slice(0, -1)
    const different = hidden.filter(({ lines }) => lines && !isSame(lines, saved))
    return oldestFirst(distinct(different, ({ stamp }) => readStamp(stamp).device))
  }

  private put(key: string, lines: string[] | null, stamp: Stamp, kept: Entry[]): Change {
    const replaced = (this.entries.get(key) ?? []).filter((entry) => !kept.includes(entry))
    const change: Change = { added: [], removed: replaced.map(({ row }) => row) }
    if (!lines && this.shown.has(key)) {
      change.removed.push(...(this.deletions.get(key) ?? []))
      change.added.push(`${DELETED}${key} ${digest(this.shown.get(key)!.join("\n"))}`)
    }
    if (lines || kept.length) change.added.push(entryRow(key, lines, stampAfter(kept.at(-1)?.stamp, stamp)))
    return change
  }
}

function oldestFirst(entries: Entry[]): Entry[] {
  return sortedBy(entries, ({ stamp, row }) => [stamp, row])
}

function isSame(a: string[] | null, b: string[] | null): boolean {
  return a && b ? !compare(a, b) : a === b
}

/** Which of a key's entries is the latest, if they are rival timestamps. */
function latestTimestamp(entries: Entry[]): number | null {
  const areRivals = entries.length > 1 && entries.every(({ lines }) => lines?.length === 1)
  const isMarked = entries.some(({ row }) => row[0] === TIMESTAMP)
  return areRivals && isMarked ? latest(entries.map(({ lines }) => lines![0]!)) : null
}

function entryRow(key: string, lines: string[] | null, stamp: Stamp): string {
  if (!lines) return `${ABSENT}${stamp} ${key}`
  const mark = lines.length === 1 && isTimestamp(lines[0]!) ? TIMESTAMP : VALUE
  return [`${mark}${stamp} ${key}`, ...lines].join("\0")
}
