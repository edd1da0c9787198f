/** Which parents a save names, so that it reads back and its items keep them in a merge. None of this is format. */

import type { Naming } from "./edits.ts"
import { nested } from "./nesting.ts"
import type { Outline } from "./outline.ts"
import type { View } from "./view.ts"

/** What a save makes of a line that it writes. */
export interface Saved {
  unit: string
  /** The unit that had this place, or nothing. */
  stayed: string
  /** The unit of which it is the next version, or itself. */
  kin: string
}

/** Those of the items that are new, have moved or have another parent now. */
export function parentsToName(view: View, outline: Outline, saved: Saved[], restored: Iterable<string>): Naming[] {
  const [{ nesting, arrangement }, old] = [view, [...view.placed.keys()]]
  const family = (unit?: string) => (unit ? nesting.family(unit) : "")
  const had = new Map([...nested([...view.placed.values()])].map(([n, at]) => [old[n]!, family(old[at])]))
  const living = new Set([...old, ...view.overruled.keys(), ...restored].map(family))
  const isListed = (unit: string) => {
    const parent = arrangement.homeless.get(unit)
    return parent && !living.has(family(parent.unit))
  }
  return [...nested(outline.lines)].flatMap(([n, at]): Naming[] => {
    const { unit, stayed: was } = saved[n]!
    const [parent, isNamed] = [(outline.isItem(n) && saved[at]?.unit) || "", nesting.parentOf(was || unit)]
    if (had.get(was) !== family(saved[at]?.kin) || (arrangement.strays.has(was) && !isListed(unit))) {
      return parent || isNamed ? [{ item: unit, parent }] : []
    }
    // A rewrite must still follow a concurrent move.
    return parent && unit !== was && !isNamed ? [{ item: was, parent, isDefault: true }] : []
  })
}
