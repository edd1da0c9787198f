/**
 * The lists in which units stand (FORMAT.md, "Order").
 *
 * A list holds *slots*, and a slot never leaves it, so an anchor always means the place that its writer saw. A unit
 * starts in the slot of its own uid, and each move gives it a new one.
 */

import { BLANK, TOP } from "./edits.ts"

/** How far an insertion looks for a deeper line. */
const VACANT_SLOTS_MAX = 64
const HEAD = /^[>/]/

export type Units = Pick<ReadonlySet<string>, "has">

export class Slots {
  /** Lines that have, or had, sentences. */
  readonly paragraphs = new Set<string>()
  // Each list is a ring through its head: TOP, or "/" and a line.
  private readonly next = new Map([[TOP, TOP]])
  private readonly previous = new Map([[TOP, TOP]])
  private readonly depths = new Map<string, string>()
  /** The slots of lists of sentences, and their heads. */
  private readonly inParagraphs = new Set<string>()
  /** Of the units that moved. */
  private readonly slots = new Map<string, string>()
  /** The units for which those slots, and earlier ones, were made. */
  private readonly movers = new Map<string, string>()

  constructor(private readonly removed: Units) {}

  has(slot: string): boolean {
    return this.next.has(slot)
  }

  slotOf(unit: string): string {
    return this.slots.get(unit) ?? unit
  }

  madeFor(slot: string): string {
    return this.movers.get(slot) ?? slot
  }

  /** Whether it is no sentence, and has none. */
  isPlainLine(unit: string): boolean {
    return !this.paragraphs.has(unit) && !this.inParagraphs.has(this.slotOf(unit))
  }

  depthOf(slot: string): string {
    return this.depths.get(slot) ?? ""
  }

  before(slot: string): string {
    return this.previous.get(slot)!
  }

  /** All units of a list, the removed ones too. */
  units(head: string): string[] {
    const units = []
    for (let slot = this.after(head); slot !== head; slot = this.after(slot)) units.push(this.unitIn(slot))
    return units.filter(Boolean)
  }

  /** The paragraphs whose line is in no list. */
  unplaced(): string[] {
    return [...this.paragraphs].filter((line) => !this.has(this.slotOf(line))).sort()
  }

  /** The slot after which a splice adds, by the first of its anchors that is known. */
  cursor(anchors: string[]): string {
    for (const anchor of anchors) {
      const side = anchor[0]!
      let slot = anchor.slice(1)
      if (anchor === TOP) return TOP
      if (!slot || HEAD.test(slot)) continue
      if (side === "/") {
        if (!this.has(anchor)) for (const ring of [this.next, this.previous]) ring.set(anchor, anchor)
        this.paragraphs.add(slot)
        this.inParagraphs.add(anchor)
        return anchor
      }
      if ("<>~".includes(side) && this.has(slot)) {
        while (side === "~" && !/^[.>/]/.test(this.after(slot))) slot = this.after(slot)
        return side === "<" ? this.before(slot) : slot
      }
    }
    const last = this.before(TOP)
    return last[0] === BLANK ? this.before(last) : last
  }

  /** Move a cursor behind the lines that others put there and that belong more closely to the line above. */
  pastDeeper(start: string, depth: string, limits: Units): string {
    let [cursor, vacant] = [start, 0]
    for (let slot = this.after(start); !HEAD.test(slot) && !limits.has(slot); slot = this.after(slot)) {
      if (!this.standingIn(slot)) vacant++
      else if (this.depthOf(slot) > depth) [cursor, vacant] = [slot, 0]
      else break
      if (vacant === VACANT_SLOTS_MAX) break
    }
    return cursor
  }

  /** Nothing if the unit has moved on or was removed. */
  standingIn(slot: string): string {
    const unit = this.unitIn(slot)
    return this.removed.has(unit) ? "" : unit
  }

  insert(cursor: string, slot: string, depth: string): void {
    const following = this.after(cursor)
    this.next.set(cursor, slot).set(slot, following)
    this.previous.set(following, slot).set(slot, cursor)
    this.depths.set(slot, depth)
    if (this.inParagraphs.has(cursor)) this.inParagraphs.add(slot)
  }

  move(unit: string, slot: string): void {
    this.slots.set(unit, slot)
    this.movers.set(slot, unit)
  }

  moveBehind(cursor: string, unit: string, slot: string): void {
    this.insert(cursor, slot, this.depthOf(this.slotOf(unit)))
    this.move(unit, slot)
  }

  after(slot: string): string {
    return this.next.get(slot)!
  }

  /** Nothing if the unit has moved on. */
  private unitIn(slot: string): string {
    const unit = this.madeFor(slot)
    return this.slotOf(unit) === slot ? unit : ""
  }
}
