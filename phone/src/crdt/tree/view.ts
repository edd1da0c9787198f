/** What a set of rows shows (crdt/STRUCTURED.md, "Reading"). The steps here are the steps there. */

import { addTo, compare, greatest, sortedBy, withoutPrefix } from "../strings.ts"
import { OFFER, type Position, REMARK, type Row, readRow, SPARE, STYLE, VALUE } from "./rows.ts"

const COUNTER = /^\+[0-9]{1,15}$/
const PRECEDENCE = [OFFER, SPARE, VALUE]

/** One of the values that a slot holds. More than one means that devices disagreed. */
export interface Version {
  /** The best of the rows that agree on it. */
  row: Row
  text: string
  close: string
  children: Slot[]
  count: bigint | null
}

export interface Slot {
  id: string
  /** The first shows. */
  versions: [Version, ...Version[]]
  position: Position
  before: string
  source: string
  /** Whether this slot or one below it may hide a value. */
  isConflicted: boolean
}

/** The rows at one place of the tree, and the places below it by form and id. */
class Place {
  readonly rows: Row[] = []
  readonly below = new Map<string, Map<string, Place>>()

  child(form: string, id: string): Place {
    const group = this.below.get(form) ?? new Map<string, Place>()
    const place = group.get(id) ?? new Place()
    this.below.set(form, group.set(id, place))
    return place
  }
}

/** The root, or null if it is absent. */
export function readTree(lines: Iterable<string>): Slot | null {
  const root = new Place()
  for (const line of lines) {
    const row = line.startsWith("!") ? null : readRow(line)
    if (!row) continue
    const steps = row.parent.split("/").slice(0, -1)
    const ids = [...steps.map((step) => step.slice(0, -1)), row.id]
    if (ids[0] === "") steps.reduce((place, step, n) => place.child(step.at(-1)!, ids[n + 1]!), root).rows.push(row)
  }
  return slotOf("", root)
}

/** A version's text, with `sources` in place of its children's. */
export function spell(version: Version, sources = version.children.map(({ source }) => source)): string {
  return version.row.whole || version.text + joined(version, sources) + version.close
}

function slotOf(id: string, place: Place): Slot | null {
  const [shown, ...others] = versionsOf(place)
  if (!shown) return null
  let { before } = shown.row
  let positions = place.rows.filter(({ role }) => role === shown.row.role).map(({ position }) => position)
  const styles = place.rows.filter(({ role }) => role === STYLE)
  const style = greatest(styles, ({ stamp, line }) => [stamp, line])
  if (style) {
    before = style.before
    positions = positions.map((each) => (style.was.some((was) => !compare(was, each)) ? style.position : each))
    if (style.form === shown.row.form && style.sense === shown.row.sense) {
      shown.text = withCount(style.text, shown.count)
      shown.close = style.close
    }
  }
  return {
    id,
    versions: [shown, ...others],
    position: positions.sort(compare)[0]!,
    before,
    source: before + spell(shown),
    isConflicted: others.length > 0 || shown.row.whole !== "" || shown.children.some((child) => child.isConflicted),
  }
}

/** From the greatest down. */
function versionsOf({ rows, below }: Place): Version[] {
  const children = new Map<string, Slot[]>()
  for (const [form, group] of below) {
    const present = [...group].flatMap(([id, place]) => slotOf(id, place) ?? [])
    children.set(
      form,
      sortedBy(present, ({ position, id }) => [position, id]),
    )
  }
  const held = new Set(rows.filter(({ role }) => role === VALUE).map(({ form }) => form))
  const agreeing = new Map<string, Row[]>()
  for (const row of rows) {
    const isNeeded = row.role !== SPARE || (!held.has(row.form) && children.get(row.form)?.length)
    if (isNeeded && row.role !== STYLE) addTo(agreeing, JSON.stringify([row.role, row.form, row.sense, row.whole]), row)
  }
  const versions = [...agreeing.values()].map((group): Version => {
    const row = greatest(group, ({ rank, stamp, line }) => [rank, stamp, line])!
    const count = COUNTER.test(row.sense) ? countOf(row.sense, group) : null
    return { row, text: withCount(row.text, count), close: row.close, children: children.get(row.form) ?? [], count }
  })
  const standing = ({ row, count }: Version) => [PRECEDENCE.indexOf(row.role), count ?? row.rank, row.stamp, row.line]
  return sortedBy(versions, standing).reverse()
}

function countOf(origin: string, rows: Row[]): bigint {
  const greatestByDevice = new Map(
    sortedBy(
      rows.flatMap(({ tallies }) => tallies),
      ([, added]) => added,
    ),
  )
  return [...greatestByDevice.values()].reduce((sum, added) => sum + BigInt(added), BigInt(origin))
}

function withCount(text: string, count: bigint | null): string {
  return count === null ? text : text.replace(/(?<![0-9])[0-9]+$/, "") + count
}

function joined({ row, children }: Version, sources: string[]): string {
  if (row.form === "|") return withoutPrefix(sources.join(""), "|")
  if (row.form === "~") return sources.join("").replace(/^./su, "")
  if (row.form === ":") return sources.join("")
  const isItem = (child: Slot) => child.versions[0].row.form !== REMARK
  const last = children.findLastIndex(isItem)
  return sources.map((it, n) => (n < last && isItem(children[n]!) && !it.endsWith(",") ? `${it},` : it)).join("")
}
