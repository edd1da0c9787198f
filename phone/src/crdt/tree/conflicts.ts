/** The conflicts of a tree (crdt/STRUCTURED.md, "Conflicts"). Every value in it either shows or is in some rival. */

import { distinct, sortedBy } from "../strings.ts"
import { LEAF, type Row } from "./rows.ts"
import { byPlace, type Slot, spell, type Version } from "./view.ts"

export interface Side {
  row: Row
  /** Empty for a deletion. */
  text: string
}

/** The disputed slots at and below the end of `trail`, which starts at the root, each with its sides, oldest first. */
export function* disputes(trail: Slot[]): Iterable<{ trail: Slot[]; sides: Side[] }> {
  const slot = trail.at(-1)!
  if (!slot.isConflicted) return
  const [shown] = slot.versions
  const sides = sidesOf(slot, shown)
  if (sides.length > 1) yield { trail, sides: sortedBy(sides, ({ row }) => row.stamp) }
  for (const child of !shown || shown.row.whole ? [] : conflicted(shown)) yield* disputes([...trail, child])
}

/** Whether a rival's row only says who deleted the slot, and when. */
export function isDeletion({ row }: Version): boolean {
  return row.form === LEAF && !row.text
}

function conflicted({ children, deleted }: Version): Slot[] {
  return byPlace([...children.filter(({ isConflicted }) => isConflicted), ...deleted])
}

/**
 * What shows comes first. A dispute inside a hidden version has no place of its own, so it adds sides here. Those
 * inside `visible` do have one.
 */
function sidesOf(slot: Slot, visible?: Version): Side[] {
  const versions = loud(slot)
  const wholes = versions.map(({ row }) => row.whole).join("\n")
  // Versions of one form share their children, and would multiply the sides at every depth.
  const searched = new Set<string>(visible && !visible.row.whole ? [visible.row.form] : [])
  const onceBelow = (version: Version) => {
    if (searched.has(version.row.form) || !isContainer(version)) return []
    searched.add(version.row.form)
    return sidesBelow(version)
  }
  const below = versions.flatMap((version) => {
    if (!version.row.whole) return version === visible ? [] : onceBelow(version)
    if (isAllWithin(version, wholes)) return []
    const survivors = { ...version, row: { ...version.row, whole: "" } }
    return [sideOf(survivors), ...onceBelow(survivors)]
  })
  return distinct([...versions.map(sideOf), ...below], ({ text }) => text)
}

function sideOf(version: Version): Side {
  return { row: version.row, text: spell(version) }
}

function sidesBelow(version: Version): Side[] {
  return conflicted(version).flatMap((child) => {
    const losers = sidesOf(child).slice(1)
    return losers.map(({ row, text }) => ({ row, text: spell(version, child, text) }))
  })
}

function loud({ versions: [shown, ...losers], rivals }: Slot): Version[] {
  const values = rivals.filter((rival) => !isDeletion(rival))
  if (!shown) {
    const row = { ...(rivals.find(isDeletion) ?? rivals[0]!).row, whole: "" }
    return [{ row, text: "", close: "", children: [], deleted: [], count: null }, ...values]
  }
  // Counters of different origins may agree, and then nothing is lost.
  return [
    shown,
    ...losers.filter(({ row, count }) => !row.isQuiet && (count === null || count !== shown.count)),
    ...values,
  ]
}

function isAllWithin(version: Version, text: string): boolean {
  return [...version.children, ...version.deleted].map(loud).every((versions) => {
    const containers = distinct(versions.filter(isContainer), ({ row }) => row.form)
    return versions.every(({ row }) => text.includes(row.text)) && containers.every((each) => isAllWithin(each, text))
  })
}

function isContainer({ children, deleted }: Version): boolean {
  return children.length + deleted.length > 0
}
