/**
 * Markdown front matter, merged by key (FORMAT.md, "Front matter").
 *
 * An *entry* is a key's line with all that follows it up to the next key. Of rival entries the latest shows.
 */

import { utf8 } from "../../bytes.ts"
import { type Change, type Conflict, conflictId, join, STAMP_PATTERN, type Stamp } from "../kind.ts"
import { addTo, compare, distinct, SPACE, sortedBy } from "../strings.ts"
import { digest } from "./draft.ts"

const FENCE = "---"
const KEY = new RegExp(`^("[^"]*"|'[^']*'|[^${SPACE}#:\\-][^:]*?) *:(?:[${SPACE}]|$)`, "u")
const CONTINUATION = new RegExp(`^(?:$|[${SPACE}#\\]}]|-(?: |$))`, "u")
const ENTRY_ROW = new RegExp(String.raw`^:(${STAMP_PATTERN}) ([-\w]{8})((?:\0.*)?)$`, "s")
const ORDER_ROW = new RegExp(String.raw`^#${STAMP_PATTERN}((?: [-\w]{8})*)$`)

/** Lines by the digest of their key. */
export type Entries = Map<string, string[]>

interface Entry {
  row: string
  stamp: Stamp
  lines: string[]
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
  private readonly orderRows: string[] = []

  constructor(rows: ReadonlySet<string>) {
    const found = new Map<string, Entry[]>()
    const orders: string[][] = []
    for (const row of [...rows].filter((each) => /^[:#]/.test(each)).sort(compare)) {
      const [, stamp, key, lines] = ENTRY_ROW.exec(row) ?? []
      if (stamp) addTo(found, key!, { row, stamp, lines: lines!.split("\0").slice(1) })
      const order = ORDER_ROW.exec(row)?.[1]
      if (order === undefined) continue
      orders.unshift(order.split(" "))
      this.orderRows.push(row)
    }
    for (const key of [...orders.flat(), ...[...found.keys()].sort()]) {
      if (found.has(key)) this.entries.set(key, found.get(key)!)
    }
  }

  lines(): string[] {
    return this.entries.size ? [FENCE, ...[...this.entries.values()].flatMap((each) => each.at(-1)!.lines), FENCE] : []
  }

  conflicts(): Conflict[] {
    return this.contests().map(({ id, line, rivals }) => ({
      id,
      where: `line ${line}`,
      rivals: rivals.map(({ stamp, lines }) => ({ stamp, content: utf8(lines.join("\n")) })),
    }))
  }

  save(wanted: Entries, stamp: Stamp): Change {
    const [had, keys] = [[...this.entries.keys()], [...wanted.keys()]]
    const changes: Change[] = [{ added: [], removed: had.flatMap((key) => (wanted.has(key) ? [] : this.rowsOf(key))) }]
    for (const [key, lines] of wanted) {
      const shown = this.entries.get(key)?.at(-1)
      if (!shown || compare(shown.lines, lines)) changes.push(this.put(key, lines, stamp))
    }
    const kept = had.filter((key) => wanted.has(key))
    if (!keys.length || compare(keys, kept)) {
      changes.push({ added: keys.length ? [`#${stamp} ${keys.join(" ")}`] : [], removed: this.orderRows })
    }
    return join(...changes)
  }

  resolve(id: string, choice: number | null, stamp: Stamp): Change {
    const { key, rivals } = this.contests().find((contest) => contest.id === id)!
    return this.put(key, rivals.at(choice ?? -1)!.lines, stamp)
  }

  private contests(): { id: string; key: string; line: number; rivals: Entry[] }[] {
    const contests = []
    let line = 2
    for (const [key, entries] of this.entries) {
      const different = distinct(entries, ({ lines }) => JSON.stringify(lines))
      const rivals = sortedBy(different, ({ row }) => row)
      if (rivals.length > 1) contests.push({ id: conflictId(rivals.map(({ row }) => row)), key, line, rivals })
      line += entries.at(-1)!.lines.length
    }
    return contests
  }

  private put(key: string, lines: string[], stamp: Stamp): Change {
    return { added: [[`:${stamp} ${key}`, ...lines].join("\0")], removed: this.rowsOf(key) }
  }

  private rowsOf(key: string): string[] {
    return this.entries.get(key)?.map(({ row }) => row) ?? []
  }
}
