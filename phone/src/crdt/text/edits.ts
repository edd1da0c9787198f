/** The rows that say where units stand and which were removed (FORMAT.md, "Edits"), read and written. */

import { STAMP_PATTERN, type Stamp } from "../kind.ts"
import { addTo } from "../strings.ts"

export const NAME_LENGTH = 8
/** Starts the uid of a blank line. */
export const BLANK = "."
export const TOP = ">"
/** The ranks of edits, in the order of their replay. */
export const [FOLD, IMPORT, EDIT] = ["0", "1", "2"]

const FORMAT_1 = new RegExp(String.raw`^@([012])(${STAMP_PATTERN}) ([-\w.,<>~/]*) ([-\w.,]*) ([-\w.,]*)$`)
const FORMAT_2 = new RegExp(String.raw`^&([012])(${STAMP_PATTERN}) ([-\w.,:]*) ([-\w.,]*) ([-\w.,:;<>/=*^+ ]*)$`)
const NAMINGS = /^([-\w.]*)([\^=])([-\w.,]*)$/

type Resolve = (uid: string) => string

/** What the first unit that a splice adds is to the first that it removes. */
export const Link = { NONE: "", REWRITE: "=", REPLACE: "*", MOVE: "^", PART: "+" } as const
export type Link = (typeof Link)[keyof typeof Link]

export function isInPlace(link: Link): boolean {
  return link === Link.REWRITE || link === Link.REPLACE
}

/** Units that go in at one place, and those that they replace. */
export class Splice {
  /** By slot. */
  readonly moved = new Map<string, string>()
  removed: string[] = []
  /** Of what the removed units read. */
  readonly hashes = new Map<string, string>()
  /** Removed units, with the stamps of undone removals. */
  readonly restored = new Map<string, Stamp[]>()
  link: Link = Link.NONE
  /** The stamp of the last move of a rewritten line that the writer knew. */
  seenMove = ""
  row = ""
  stamp = ""

  /** A new unit is its own slot, and `depths` has a character for each slot. */
  constructor(
    public anchors: string[] = [],
    readonly slots: string[] = [],
    public depths = "",
  ) {}

  get added(): string[] {
    return this.moved.size ? this.slots.filter((slot) => !this.moved.has(slot)) : this.slots
  }

  get isFormat1(): boolean {
    return this.row[0] === "@"
  }

  /** Whether what it adds is still that unit's text, in some form. */
  carriesOn(unit: string): boolean {
    return (this.link !== Link.NONE && this.link !== Link.REPLACE) || this.restored.has(unit)
  }

  written(): string {
    const slots = this.slots.map((slot) => (this.moved.has(slot) ? `${slot}:${this.moved.get(slot)}` : slot))
    const removed = this.removed.map((unit) =>
      [unit, this.hashes.get(unit) ?? "", ...(this.restored.get(unit) ?? [])].join(":").replace(/:+$/, ""),
    )
    return [this.anchors.join(), slots.join(), removed.join(), this.depths, this.link + this.seenMove].join(";")
  }
}

/** A line that encloses the place of an edit, such as a heading or an item of a list. */
export interface Ancestor {
  unit: string
  depth: string
  seenMove: string
}

/** The line that a nested item stands under. */
export interface Naming {
  item: string
  /** Empty to free the item. */
  parent: string
  /** Any other naming of the item counts first. */
  isDefault?: boolean
}

export interface Edit {
  rank: string
  stamp: Stamp
  splices: Splice[]
  /** The outermost first. */
  ancestors: Ancestor[]
  /** Units that belong to a line which it moves or deletes. */
  seen: string[]
  namings: Naming[]
}

export function nameOf(uid: string): string {
  return uid.slice(0, NAME_LENGTH)
}

export function addedBy(edit: Edit): string[] {
  return edit.splices.flatMap(({ added }) => added)
}

export function editRow({ rank, stamp, splices, ancestors, seen, namings }: Edit): string {
  const enclosing = ancestors.map(({ unit, depth, seenMove }) => `${unit}:${depth}:${seenMove}`)
  const items = new Map<string, string[]>()
  for (const { item, parent, isDefault } of namings) addTo(items, parent + (isDefault ? "=" : "^"), item)
  const parts = [
    ...splices.map((splice) => splice.written()),
    ...[...items].map(([head, units]) => head + units.join()),
  ]
  return [`&${rank}${stamp}`, enclosing.join(), seen.join(), ...parts].join(" ")
}

/** The rows that may be edits: by rank and stamp, and then as rows sort. */
export function inReplayOrder(rows: Iterable<string>): string[] {
  const keyed = [...rows].filter((row) => /^[@&]/.test(row)).map((row) => [row.slice(1, 30) + row, row] as const)
  return keyed.sort(([a], [b]) => (a < b ? -1 : 1)).map(([, row]) => row)
}

/** The edit in a row, with each uid as the unit that it means. */
export function readEdit(row: string, unit: Resolve): Edit | null {
  const match = FORMAT_1.exec(row) ?? FORMAT_2.exec(row)
  if (!match) return null
  const [rank, stamp, first, second, third] = match.slice(1) as [string, Stamp, string, string, string]
  const edit: Edit = { rank, stamp, splices: [], ancestors: [], seen: [], namings: [] }
  if (row[0] === "@") {
    const splice = new Splice(readAnchors(first, unit), members(second).map(unit))
    splice.removed = members(third).map(unit)
    edit.splices = [splice]
  } else {
    for (const [uid, depth, seenMove, extra] of members(first).map((member) => member.split(":"))) {
      if (!uid || seenMove === undefined || extra !== undefined) continue
      edit.ancestors.push({ unit: unit(uid), depth: depth!, seenMove })
    }
    edit.seen = members(second).map(unit)
    const parts = third.split(" ").map((part) => part.split(";"))
    edit.splices = parts.filter((fields) => fields.length === 5).map((fields) => readSplice(fields, unit))
    for (const part of edit.splices.length ? [] : third.split(" ")) {
      const [, named = "", mark, items = ""] = NAMINGS.exec(part) ?? []
      const parent = named && unit(named)
      for (const item of members(items)) edit.namings.push({ item: unit(item), parent, isDefault: mark === "=" })
    }
  }
  for (const splice of edit.splices) Object.assign(splice, { row, stamp })
  return edit
}

function readSplice([anchors = "", slots = "", removed = "", depths = "", link = ""]: string[], unit: Resolve): Splice {
  if (/[<>/]/.test(slots + removed)) return new Splice()
  const splice = new Splice(readAnchors(anchors, unit), [], depths)
  if (/^[=*^+]/.test(link)) [splice.link, splice.seenMove] = [link[0] as Link, link.slice(1)]
  for (const [slot, moved] of members(slots).map((member) => member.split(":"))) {
    if (slot) splice.slots.push(unit(slot))
    if (slot && moved) splice.moved.set(unit(slot), unit(moved))
  }
  for (const [uid, hash, ...undone] of members(removed).map((member) => member.split(":"))) {
    if (!uid) continue
    splice.removed.push(unit(uid))
    if (hash !== undefined) splice.hashes.set(unit(uid), hash)
    if (undone.length) splice.restored.set(unit(uid), undone)
  }
  return splice
}

function readAnchors(list: string, unit: Resolve): string[] {
  return members(list).map((anchor) => anchor[0] + unit(anchor.slice(1)))
}

function members(list: string): string[] {
  return list.split(",").filter(Boolean)
}
