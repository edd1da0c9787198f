/** The conflicts of a tree (crdt/STRUCTURED.md, "Conflicts"). Every value in it either shows or is in some rival. */

import { distinct, sortedBy } from "../strings.ts"
import type { Row } from "./rows.ts"
import { type Slot, spell, type Version } from "./view.ts"

export interface Side {
  row: Row
  text: string
}

/** The disputed slots at and below the end of `trail`, which starts at the root, each with its sides, oldest first. */
export function* disputes(trail: Slot[]): Iterable<{ trail: Slot[]; sides: Side[] }> {
  const slot = trail.at(-1)!
  if (!slot.isConflicted) return
  const [shown] = slot.versions
  const sides = sidesOf(slot, shown)
  if (sides.length > 1) yield { trail, sides: sortedBy(sides, ({ row }) => row.stamp) }
  for (const child of shown.row.whole ? [] : shown.children) yield* disputes([...trail, child])
}

/**
 * What shows comes first. A dispute inside a hidden version has no place of its own, so it adds sides here. Those
 * inside `visible` do have one.
 */
function sidesOf(slot: Slot, visible?: Version): Side[] {
  const versions = loud(slot)
  const wholes = versions.map(({ row }) => row.whole).join("\n")
  const below = versions.flatMap((version) => {
    if (!version.row.whole) return version === visible ? [] : sidesBelow(version)
    if (isAllWithin(version, wholes)) return []
    const survivors = { ...version, row: { ...version.row, whole: "" } }
    return [sideOf(survivors), ...sidesBelow(survivors)]
  })
  return distinct([...versions.map(sideOf), ...below], ({ text }) => text)
}

function sideOf(version: Version): Side {
  return { row: version.row, text: spell(version) }
}

function sidesBelow(version: Version): Side[] {
  return version.children.flatMap((child) => {
    const losers = child.isConflicted ? sidesOf(child).slice(1) : []
    return losers.map(({ row, text }) => {
      const sources = version.children.map((other) => (other === child ? child.before + text : other.source))
      return { row, text: spell(version, sources) }
    })
  })
}

function loud({ versions: [shown, ...losers] }: Slot): Version[] {
  // Counters of different origins may agree, and then nothing is lost.
  return [shown, ...losers.filter(({ row, count }) => !row.isQuiet && (count === null || count !== shown.count))]
}

function isAllWithin(version: Version, text: string): boolean {
  return version.children.flatMap(loud).every((inner) => text.includes(inner.row.text) && isAllWithin(inner, text))
}
