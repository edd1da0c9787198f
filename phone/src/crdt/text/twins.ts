/**
 * Lines that two writers added in different steps (FORMAT.md, "Twins"), as when both pull the same commits.
 *
 * A writer never uses a name that it has seen, so two uids with one name were written concurrently. They are one unit if
 * their edits stand at the same place and one of them adds nothing of its own. Entries that only begin alike each do.
 */

import type { Stamp } from "../kind.ts"
import { addTo, compare, distinct, sortedBy, tally } from "../strings.ts"
import { addedBy, BLANK, type Edit, FOLD, isInPlace, NAME_LENGTH, nameOf, TOP } from "./edits.ts"

const REMOVED_STEPS_MAX = 64
/** Of one name that are compared. */
const TWINS_MAX = 16

/** What one edit adds. */
interface Run {
  stamp: Stamp
  start: string
  units: Set<string>
  /** By name. */
  twins: Map<string, { position: number; uid: string }>
  hasNews: boolean
}

/** Each uid that means another unit, with that unit. */
export function findTwins(all: Edit[]): Map<string, string> {
  const edits = all.filter(({ rank, splices }) => rank !== FOLD && !splices[0]?.isFormat1)
  const uids = [...new Set(edits.flatMap(addedBy))].filter((uid) => uid.length > NAME_LENGTH)
  if (new Set(uids.map(nameOf)).size === uids.length) return new Map()
  const splices = edits.flatMap((edit) => edit.splices).filter(({ depths }) => depths)
  const counts = tally(splices.flatMap(({ added }) => added.map(nameOf)))
  return new Twins(edits, new Set(uids.filter((uid) => (counts.get(nameOf(uid)) ?? 0) > 1))).aliases()
}

function runOf(edit: Edit, start: string, twins: Set<string>): Run {
  const inserted = edit.splices.flatMap(({ link, added }) => (isInPlace(link) ? [] : added))
  const placed = addedBy(edit).map((uid, position) => ({ position, uid }))
  return {
    stamp: edit.stamp,
    start,
    units: new Set(edit.splices.flatMap(({ added, removed }) => added.concat(removed))),
    twins: new Map(placed.filter(({ uid }) => twins.has(uid)).map((twin) => [nameOf(twin.uid), twin])),
    hasNews: inserted.some((uid) => !twins.has(uid) && uid[0] !== BLANK && uid.length > NAME_LENGTH),
  }
}

class Twins {
  private readonly runs: Run[] = []
  private readonly above = new Map<string, string>()
  private readonly removedAt = new Map<string, Stamp>()
  private readonly joined = new Map<string, string>()
  private readonly ranks = new Map<string, number>()
  private readonly bases = new Map<string, string>()

  constructor(edits: Edit[], twins: Set<string>) {
    const passed = new Set(twins) // units that do not tell places apart
    const moved = new Map(edits.flatMap(({ splices }) => splices.flatMap((splice) => [...splice.moved])))
    for (const edit of edits) {
      for (const { added, removed } of edit.splices) {
        for (const unit of removed) if (!this.removedAt.has(unit)) this.removedAt.set(unit, edit.stamp)
        if (added.some((uid) => twins.has(uid))) for (const unit of removed) passed.add(unit)
      }
      const anchor = edit.splices.flatMap(({ anchors }) => anchors).find((each) => each[0] !== "<")
      if (!anchor) continue
      const slot = anchor === TOP || anchor[0] === "/" ? anchor : anchor.slice(1)
      const [start, added] = [moved.get(slot) ?? slot, addedBy(edit)]
      for (const [n, unit] of added.entries()) {
        if (this.above.has(unit)) continue
        this.above.set(unit, added[n - 1] ?? start)
        this.ranks.set(unit, this.ranks.size)
      }
      if (added.some((uid) => twins.has(uid))) this.runs.push(runOf(edit, start, twins))
    }
    for (const [unit, above] of this.above) {
      const isPassed = passed.has(unit) || (unit[0] === BLANK && unit.length > NAME_LENGTH)
      if (isPassed) this.bases.set(unit, this.bases.get(above) ?? above)
    }
  }

  aliases(): Map<string, string> {
    const byName = new Map<string, number[]>()
    for (const [n, run] of this.runs.entries()) for (const name of run.twins.keys()) addTo(byName, name, n)
    const found = [...byName.values()].flatMap((runs) =>
      runs.slice(0, TWINS_MAX).flatMap((b, n) => runs.slice(0, n).map((a) => [a, b] as const)),
    )
    let pairs = distinct(found, String).sort(compare)
    for (const _ of ["lines", "their sentences"]) {
      pairs = pairs.filter(([a, b]) => !this.join(this.runs[a]!, this.runs[b]!))
    }
    return new Map([...this.joined.keys()].map((uid) => [uid, this.unit(uid)]))
  }

  private join(a: Run, b: Run): boolean {
    if (a.hasNews && b.hasNews) return false
    const stamp = [a.stamp, b.stamp].sort()[1]!
    const [first, second] = [this.base(a.start, stamp), this.base(b.start, stamp)]
    if (this.place(first) !== this.place(second) && !b.units.has(first) && !a.units.has(second)) return false
    const [short, long] = a.twins.size <= b.twins.size ? [a, b] : [b, a]
    const shared = [...short.twins].flatMap(([name, { uid }]) => {
      const twin = long.twins.get(name)
      return twin ? { uids: [uid, twin.uid], position: twin.position, isBlank: uid[0] === BLANK } : []
    })
    const positions = shared.filter(({ isBlank }) => !isBlank).map(({ position }) => position)
    if (positions.some((position, n) => n > 0 && positions[n - 1]! > position)) return false
    for (const { uids } of shared) {
      const units = uids.map((uid) => this.unit(uid))
      const [earlier, later] = sortedBy(units, (unit) => this.ranks.get(unit)!)
      if (earlier !== later) this.joined.set(later!, earlier!)
    }
    return true
  }

  /** The nearest unit at or above this one that tells a place: no twin, and not removed before the stamp. */
  private base(start: string, stamp: Stamp): string {
    let unit = start
    for (let step = 0; step < REMOVED_STEPS_MAX; step++) {
      unit = this.bases.get(unit) ?? unit
      if (!this.above.has(unit) || (this.removedAt.get(unit) ?? stamp) >= stamp) break
      unit = this.above.get(unit)!
    }
    return unit
  }

  private place(base: string): string {
    return base[0] === "/" ? `/${this.unit(base.slice(1))}` : this.unit(base)
  }

  private unit(uid: string): string {
    let unit = uid
    while (this.joined.has(unit)) unit = this.joined.get(unit)!
    return unit
  }
}
