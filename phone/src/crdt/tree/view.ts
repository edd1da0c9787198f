/** What a set of rows shows (crdt/STRUCTURED.md, "Reading"). The steps here are the steps there. */

import { addTo, compare, greatest, sortedBy, withoutPrefix } from "../strings.ts"
import { countOf } from "./counters.ts"
import { membersOf } from "./packs.ts"
import {
  type Body,
  type Head,
  OFFER,
  type Position,
  REMARK,
  RIVAL,
  type Row,
  readRow,
  SPARE,
  STYLE,
  VALUE,
} from "./rows.ts"

const COUNTER = /^\+[0-9]{1,15}$/
const PRECEDENCE: string[] = [OFFER, SPARE, VALUE]

/** One of the values that a slot holds. More than one means that devices disagreed. */
export interface Version {
  /** The best of the rows that agree on it. */
  row: Row
  text: string
  close: string
  children: Slot[]
  /** Children that are absent, but have rivals. */
  deleted: Slot[]
  count: bigint | null
}

export interface Slot {
  id: string
  parent: string
  /** The first shows. With none the slot is absent, and has rivals. */
  versions: Version[]
  /** The latest first. */
  rivals: Version[]
  position: Position
  before: string
  source: string
  /** Whether this slot or one below it may hide a value. */
  isConflicted: boolean
  /** The children that containers left, here or below, when they gave way to another form. */
  remains: string[]
}

/** The rows at one place of the tree, and the places below it by form and id. */
class Place {
  readonly rows: Row[] = []
  readonly below = new Map<string, Map<string, Place>>()

  constructor(readonly id: string) {}

  /** `name` tells apart places that have one id. */
  child(form: string, id: string, name = id): Place {
    const group = this.below.get(form) ?? new Map<string, Place>()
    const place = group.get(name) ?? new Place(id)
    this.below.set(form, group.set(name, place))
    return place
  }
}

/** The root, or null if it is absent and has no rivals. */
export function readTree(lines: Iterable<string>): Slot | null {
  const root = new Place("")
  const put = (row: Row, name = row.id) => {
    const steps = row.parent.split("/").slice(0, -1)
    const ids = [...steps.map((step) => step.slice(0, -1)), row.id]
    const down = (place: Place, step: string, n: number) =>
      place.child(step.at(-1)!, ids[n + 1]!, n + 1 < steps.length ? ids[n + 1]! : name)
    if (ids[0] === "") steps.reduce(down, root).rows.push(row)
  }
  const rows = [...lines].flatMap((line) => (line.startsWith("!") ? [] : (readRow(line) ?? [])))
  const removed = new Set(rows.flatMap((row) => (row.role === "k" ? row.keys : [])))
  const packs = new Map<string, (Head | Body)[]>()
  for (const row of rows) {
    if (row.role === "p" || row.role === "m") addTo(packs, row.parent + row.name, row)
    else if (row.role !== "k" && !(row.key && removed.has(row.key))) put(row)
  }
  for (const { members, haveIds } of [...packs.values()].map(membersOf)) {
    for (const member of members) put(member, haveIds ? member.id : member.line)
  }
  return slotOf(root)
}

export function byPlace(slots: Slot[]): Slot[] {
  return sortedBy(slots, ({ position, id }) => [position, id])
}

/** A version's text. If `child` is given, as though that showed `text`. */
export function spell(version: Version, child?: Slot, text = ""): string {
  if (version.row.whole) return version.row.whole
  const children = child && !child.versions.length ? byPlace([...version.children, child]) : version.children
  const sources = children.map((other) => (other === child ? child.before + text : other.source))
  return version.text + joined(version.row.form, children, sources) + version.close
}

function slotOf(place: Place): Slot | null {
  const { id, rows } = place
  const below = new Map<string, Slot[]>()
  for (const [form, group] of place.below)
    below.set(form, byPlace([...group.values()].flatMap((it) => slotOf(it) ?? [])))
  const versions = versionsOf(rows, below)
  const latestFirst = (role: string) =>
    sortedBy(
      rows.filter((row) => row.role === role),
      ({ stamp, line }) => [stamp, line],
    ).reverse()
  const rivals = latestFirst(RIVAL).map((row) => versionOf(row, below))
  const remains = remainsOf(versions, below)
  const [shown] = versions
  if (!shown) {
    if (!rivals[0]) return null
    const { parent, position, before } = rivals[0].row
    return { id, parent, versions, rivals, position, before, source: "", isConflicted: true, remains }
  }
  let { before } = shown.row
  let positions = rows.filter(({ role }) => role === shown.row.role).map(({ position }) => position)
  const [style] = latestFirst(STYLE)
  if (style) {
    before = style.before
    positions = positions.map((each) => (style.was.some((was) => !compare(was, each)) ? style.position : each))
    if (style.form === shown.row.form && style.sense === shown.row.sense) {
      shown.text = withCount(style.text, shown.count)
      shown.close = style.close
    }
  }
  const hides = versions.length + rivals.length + shown.deleted.length > 1 || shown.row.whole !== ""
  return {
    id,
    parent: shown.row.parent,
    versions,
    rivals,
    position: positions.sort(compare)[0]!,
    before,
    source: before + spell(shown),
    isConflicted: hides || shown.children.some((child) => child.isConflicted),
    remains,
  }
}

function remainsOf(versions: Version[], below: Map<string, Slot[]>): string[] {
  return [...below].flatMap(([form, slots]) => {
    const left = versions.some(({ row }) => row.form === form) ? [] : slots.filter((slot) => slot.versions.length)
    const inside = slots.flatMap(({ remains }) => remains)
    return left.length ? [left.map(({ source }) => source).join("\n"), ...inside] : inside
  })
}

/** From the greatest down. */
function versionsOf(rows: Row[], below: Map<string, Slot[]>): Version[] {
  const held = new Set(rows.filter(({ role }) => role === VALUE).map(({ form }) => form))
  const agreeing = new Map<string, Row[]>()
  for (const row of rows) {
    const isNeeded = row.role !== SPARE || (!held.has(row.form) && below.get(row.form)?.length)
    const key = JSON.stringify([row.role, row.form, row.sense, row.whole])
    if (isNeeded && PRECEDENCE.includes(row.role)) addTo(agreeing, key, row)
  }
  const versions = [...agreeing.values()].map((group) => {
    const row = greatest(group, ({ rank, stamp, line }) => [rank, stamp, line])!
    return versionOf(row, below, COUNTER.test(row.sense) ? countOf(row.sense, group) : null)
  })
  const standing = ({ row, count }: Version) => [PRECEDENCE.indexOf(row.role), count ?? row.rank, row.stamp, row.line]
  return sortedBy(versions, standing).reverse()
}

function versionOf(row: Row, below: Map<string, Slot[]>, count: bigint | null = null): Version {
  const slots = below.get(row.form) ?? []
  const children = slots.filter(({ versions }) => versions.length)
  const deleted = slots.filter(({ versions }) => !versions.length)
  return { row, text: withCount(row.text, count), close: row.close, children, deleted, count }
}

function withCount(text: string, count: bigint | null): string {
  return count === null ? text : text.replace(/(?<![0-9])[0-9]+$/, "") + count
}

function joined(form: string, children: Slot[], sources: string[]): string {
  if (form === "|") return withoutPrefix(sources.join(""), "|")
  if (form === "~") return sources.join("").replace(/^./su, "")
  if (form === ":") return sources.join("")
  const isItem = (child: Slot) => child.versions[0]?.row.form !== REMARK
  const last = children.findLastIndex(isItem)
  return sources.map((it, n) => (n < last && isItem(children[n]!) && !it.endsWith(",") ? `${it},` : it)).join("")
}
