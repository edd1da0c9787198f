/**
 * Where each edit puts its units (FORMAT.md, "Order"), such that what one writer did to a line follows another's move.
 *
 * An edit says what its writer had seen of the lines that it touches. So only what was concurrent is ever carried along,
 * and a save, which has seen everything, stands exactly as it was made.
 */

import type { Stamp } from "../kind.ts"
import { type Ancestor, addedBy, BLANK, EDIT, type Edit, isInPlace, Link, type Splice } from "./edits.ts"
import { Slots, type Units } from "./slots.ts"

const NESTING_MAX = 32 // concurrent moves can make parents a ring
const PARENT_SEARCH_MAX = 1024 // slots

/** Deeper than any line. */
const DEEPEST = "~"

/** A line or sentence through its rewrites and moves. */
class Line {
  parent: Line | null = null
  /** Those that edits put here. */
  readonly children = new Set<Line>()
  /** The version of the parent that its writer saw. */
  parentUnit = ""
  /** The unit behind which it was put. */
  above = ""
  putAt = ""
  /** The splice that put it here. */
  origin: Splice | null = null
  movedAt = ""
  movedTo = ""
  deletion: { splice: Splice; seen: string[] } | null = null

  constructor(public versions: string[]) {}
}

/** A unit that was put under a line which another writer deleted. */
export interface Orphan {
  deletion: Splice
  origin: Splice
  unit: string
}

export class Order {
  readonly slots: Slots
  private readonly lines = new Map<string, Line>()
  /** Of the later versions of lines. */
  private readonly writtenAt = new Map<string, Stamp>()

  constructor(private readonly removed: Units) {
    this.slots = new Slots(removed)
  }

  movedAt(unit: string): string {
    return this.lines.get(unit)?.movedAt ?? ""
  }

  /** The versions of its line that stand. */
  heirs(unit: string): string[] {
    return this.lines.has(unit) ? this.standing(this.line(unit)) : []
  }

  /** The followers of a unit whose line another writer deleted, as far as that writer had not seen them. */
  unseenByDeletion(unit: string): string[] {
    const line = this.lines.get(unit)
    if (!line?.deletion) return []
    const known = new Set(line.deletion.seen.map((each) => this.lines.get(each)))
    return [...line.children].flatMap((child) => (known.has(child) ? [] : this.standing(child)))
  }

  /** The units that would go along with this one: its rivals, and the lines that edits put under it. */
  followers(unit: string): string[] {
    const line = this.lines.get(unit)
    const lines = line ? [line, ...line.children] : []
    return lines.flatMap((each) => this.standing(each)).filter((other) => other !== unit)
  }

  orphans(): Orphan[] {
    return [...new Set(this.lines.values())].flatMap((line) => this.orphansOf(line))
  }

  /** Place the units of an edit, whose removals have been noted. */
  apply(edit: Edit): void {
    const enclosing = [...edit.ancestors]
    const own = new Set(edit.splices.flatMap(({ slots }) => slots).filter((slot) => this.slots.has(slot)))
    const moved: Line[] = []
    let cursor = ""
    for (const splice of edit.splices) {
      if (!splice.isFormat1) this.noteVersions(splice, edit)
      if (!splice.slots.length) continue
      if (splice.anchors.length || !cursor) {
        const isFirst = !cursor
        cursor = this.slots.cursor(splice.anchors)
        if (isFirst && !isInPlace(splice.link)) cursor = this.backUnderParent(cursor, splice, edit.ancestors)
        const limit = splice.anchors.find((anchor, n) => n > 0 && anchor[0] === "<")
        if (limit) own.add(limit.slice(1))
      }
      let looked = DEEPEST
      for (const [n, slot] of splice.slots.entries()) {
        const [depth, isNew] = [splice.depths[n] ?? "", !this.slots.has(slot)]
        if (isNew) {
          if (depth && depth < looked && !isInPlace(splice.link)) {
            cursor = this.slots.pastDeeper(this.pastVersions(cursor, own), depth, own)
          }
          this.slots.insert(cursor, slot, depth)
          if (splice.moved.has(slot)) this.slots.move(splice.moved.get(slot)!, slot)
        }
        if (depth && edit.rank === EDIT) this.attach(splice, slot, depth, enclosing, isNew ? moved : null)
        cursor = slot
        looked = isNew ? depth : DEEPEST
      }
    }
    if (moved.length) this.carryFollowers(moved, edit)
  }

  /** Where the line above has gone, others may have put another parent between the cursor and the right one. */
  private backUnderParent(cursor: string, splice: Splice, ancestors: Ancestor[]): string {
    const { slots } = this
    const depth = splice.depths[0] ?? ""
    const above = splice.anchors.findLast((anchor) => anchor[0] === ">")?.slice(1) ?? ""
    const parent = ancestors.findLast((each) => each.depth < depth)
    if (!parent || !slots.has(above) || slots.standingIn(above) || slots.paragraphs.has(slots.madeFor(above))) {
      return cursor
    }
    let [slot, best] = [cursor, cursor]
    for (let n = 0; n < PARENT_SEARCH_MAX && !/^[>/]/.test(slot); n++, slot = slots.before(slot)) {
      const unit = slots.standingIn(slot)
      if (unit && this.line(unit) === this.line(parent.unit)) return best
      const isPassed = unit && unit[0] !== BLANK ? slots.depthOf(slot) < depth : best === slot && slot !== cursor
      if (isPassed) best = slots.before(slot)
    }
    return cursor
  }

  /** Rewrites go before the slot of what they replace, so a line's rivals stay above what is added under it. */
  private pastVersions(start: string, limits: Units): string {
    const lineIn = (slot: string) => this.lines.get(this.slots.madeFor(slot))
    const line = lineIn(start)
    let cursor = start
    const goesOn = (slot: string) => line && !limits.has(slot) && lineIn(slot) === line
    while (goesOn(this.slots.after(cursor))) cursor = this.slots.after(cursor)
    return cursor
  }

  private noteVersions(splice: Splice, { seen }: Edit): void {
    const { link, added, removed } = splice
    if (link !== Link.NONE && link !== Link.PART && added[0] && removed[0]) {
      const line = this.line(removed[0])
      if (!this.lines.has(added[0])) {
        this.lines.set(added[0], line)
        this.writtenAt.set(added[0], splice.stamp)
        line.versions = [...this.standing(line), added[0]]
      }
    }
    for (const unit of removed) {
      const line = this.line(unit)
      if (!splice.carriesOn(unit)) line.deletion = { splice, seen }
    }
  }

  /** Note a unit's parent, and follow a move that its writer had not seen. `moved` is null for an old slot. */
  private attach(splice: Splice, slot: string, depth: string, enclosing: Ancestor[], moved: Line[] | null): void {
    const { stamp, seenMove } = splice
    const unit = splice.moved.get(slot) ?? slot
    const line = this.line(unit)
    const outer = enclosing.filter((each) => each.depth < depth)
    const parent = outer.at(-1)
    const isUnseen = (seen: string, { movedAt }: Line) => seen < movedAt && movedAt !== stamp
    if (unit[0] !== BLANK) enclosing.splice(0, enclosing.length, ...outer, { unit, depth, seenMove })
    if (!moved) return
    if (isInPlace(splice.link)) {
      if (isUnseen(seenMove, line)) this.carry(line, [unit], line.movedTo, line.movedAt)
      return
    }
    line.parent?.children.delete(line)
    line.parent = parent ? this.line(parent.unit) : null
    line.origin = splice
    line.putAt = stamp
    line.above = this.slots.madeFor(this.slots.before(slot))
    if (unit !== slot || splice.link === Link.MOVE) {
      Object.assign(line, { movedAt: stamp, movedTo: slot })
      moved.push(line)
    }
    if (!parent || !line.parent) return
    line.parent.children.add(line)
    line.parentUnit = parent.unit
    if (isUnseen(parent.seenMove, line.parent)) {
      this.carry(line, [unit], this.placeUnder(line.parent, line), line.parent.movedAt)
    }
  }

  private carryFollowers(moved: Line[], edit: Edit): void {
    const { stamp } = edit
    const seen = new Set([...edit.seen, ...addedBy(edit), ...edit.splices.flatMap((it) => [...it.moved.values()])])
    for (const line of moved) {
      const unseen = this.standing(line).filter((unit) => !seen.has(unit) && this.writtenAt.get(unit) !== stamp)
      this.carry(line, unseen, line.movedTo, stamp)
    }
    const known = new Set([...seen].map((unit) => this.lines.get(unit)))
    const waiting = moved.flatMap(({ children }) => [...children]).reverse()
    for (let line = waiting.pop(); line; line = waiting.pop()) {
      const units = this.standing(line)
      if (!units.length || !line.parent || known.has(line) || [line.putAt, line.movedAt].includes(stamp)) continue
      known.add(line)
      this.carry(line, units, this.placeUnder(line.parent, line), stamp)
      for (const child of [...line.children].reverse()) waiting.push(child)
    }
  }

  /** Behind the line above, if that went along. */
  private placeUnder(parent: Line, child: Line): string {
    const above = this.lines.get(child.above)
    if (!above || above.movedAt < parent.movedAt) return parent.movedTo
    for (let [line, n] = [above.parent, 0]; line && n < NESTING_MAX; line = line.parent, n++) {
      if (line === parent) return above.movedTo
    }
    return parent.movedTo
  }

  private carry(line: Line, units: string[], start: string, stamp: Stamp): void {
    let cursor = start
    for (const unit of units) {
      const slot = `--${stamp}${unit}`
      if (this.slots.has(slot)) continue
      this.slots.moveBehind(cursor, unit, slot)
      cursor = slot
    }
    if (stamp > line.movedAt) line.movedAt = stamp
    line.movedTo = cursor
  }

  private orphansOf(line: Line): Orphan[] {
    if (!line.deletion || !line.children.size) return []
    const { splice: deletion, seen } = line.deletion
    const rivals = deletion.link === Link.NONE ? this.standing(line) : []
    if (rivals.some((unit) => !seen.includes(unit))) return [] // which is a dispute
    const known = new Set(seen.map((unit) => this.lines.get(unit)))
    return [...line.children].flatMap((child) => {
      const { origin, parentUnit, putAt } = child
      if (rivals.length && !deletion.removed.includes(parentUnit)) return []
      const parentWrittenAt = this.writtenAt.get(parentUnit) ?? ""
      if (!origin || known.has(child) || parentWrittenAt >= deletion.stamp || putAt === deletion.stamp) return []
      return this.standing(child).flatMap((unit) => (unit[0] === BLANK ? [] : { deletion, origin, unit }))
    })
  }

  private standing(line: Line): string[] {
    return line.versions.filter((unit) => !this.removed.has(unit))
  }

  private line(unit: string): Line {
    if (!this.lines.has(unit)) this.lines.set(unit, new Line([unit]))
    return this.lines.get(unit)!
  }
}
