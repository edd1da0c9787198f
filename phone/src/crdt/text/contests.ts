/** Edits that disagree about the same units (FORMAT.md, "Conflicts"). What each put there stays, as a conflict. */

import { conflictId, type Stamp } from "../kind.ts"
import { addTo, compare, distinct, greatest, sortedBy, withoutPrefix } from "../strings.ts"
import { BLANK, Splice } from "./edits.ts"
import type { Orphan } from "./order.ts"
import type { Dispute } from "./removals.ts"
import { isTimestamp } from "./timestamps.ts"
import type { View } from "./view.ts"

/** What one rival has made of a disputed unit by now. */
interface Claim {
  splice: Splice
  stamp: Stamp
  units: string[]
}

export interface Side {
  stamp: Stamp
  text: string
  /** In the order of the file. */
  units: string[]
}

export interface Contest {
  id: string
  /** The first that a side stands in, from 0. */
  line: number
  /** With different texts, oldest first. Two or more are a conflict. */
  sides: Side[]
  /** Of each open dispute. */
  claims: Claim[][]
  /** Of all disputes. */
  units: string[]
  hasHiddenSide?: boolean
}

export function unsettledContests(view: View): Contest[] {
  const byRows = new Map<string, Orphan[]>()
  for (const orphan of view.order.orphans()) addTo(byRows, `\n${orphan.deletion.row}\n${orphan.origin.row}`, orphan)
  const orphaned = [...byRows].map(([rows, orphans]) => ({ id: conflictId([rows]), orphans }))
  const unsettled = orphaned.filter(({ id }) => !view.isSettled(id))
  if (!view.disputes.size && !unsettled.length && !view.arrangement.homeless.size) return []
  const shown = new Shown(view)
  const contests = [
    ...[...view.disputes].map(([id, disputes]) => ofDisputes(view, shown, id, disputes)),
    ...unsettled.map(({ id, orphans }) => ofOrphans(shown, id, orphans)),
  ]
  const listed = new Set(contests.flatMap(({ sides, units }) => (sides.length > 1 ? units : [])))
  for (const [id, orphans] of homeless(view, listed)) contests.push(ofOrphans(shown, id, orphans))
  return sortedBy(contests, ({ line, id }) => [line, id])
}

/** For each dispute the units to keep and to drop. Those stay that also took the place of undisputed lines. */
export function choiceOf(view: View, contest: Contest, choice: number): [kept: string[], dropped: string[]][] {
  const chosen = new Set(contest.sides[choice]!.units)
  const spared = new Set(unitsOf(contest.claims.flat().filter(({ splice }) => replacesUndisputed(view, splice))))
  const done = new Set<string>()
  return contest.claims.map((claims) => {
    const units = unitsOf(claims).filter((unit) => !done.has(unit))
    for (const unit of units) done.add(unit)
    return [units.filter((unit) => chosen.has(unit)), units.filter((unit) => !chosen.has(unit) && !spared.has(unit))]
  })
}

/** Unless it joins lines, a linked splice removes only one line: its sentences, or a version that it restores. */
function replacesUndisputed({ removals, slots }: View, { link, removed, restored }: Splice): boolean {
  const undisputed = removed.filter((unit) => unit[0] !== BLANK && !removals.contested.has(unit))
  return link ? !restored.size && undisputed.some((unit) => slots.isPlainLine(unit)) : undisputed.length > 0
}

/** Where each unit that shows stands, and what it reads. */
class Shown {
  private readonly places = new Map<string, { line: number; sentence: number; text: string }>()

  constructor(view: View) {
    for (const [line, [owner, text]] of [...view.lines].entries()) {
      this.places.set(owner, { line, sentence: -1, text: `\n${text}` })
      for (const [sentence, unit] of view.sentences.get(owner)?.entries() ?? []) {
        this.places.set(unit, { line, sentence, text: view.texts.get(unit)! })
      }
    }
    const hidden = [...view.overruled].map(([unit, winner]) => [unit, this.places.get(winner)] as const)
    for (const [unit, place] of hidden) {
      this.places.set(unit, { line: 0, sentence: -1, ...place, text: `\n${view.texts.get(unit)}` })
    }
  }

  among(units: string[]): string[] {
    const showing = new Set(units.filter((unit) => this.places.has(unit)))
    return sortedBy(showing, (unit) => [this.places.get(unit)!.line, this.places.get(unit)!.sentence, unit])
  }

  /** Nothing if they are only white space. */
  text(units: string[]): string {
    const joined = withoutPrefix(units.map((unit) => this.places.get(unit)!.text).join(""), " ")
    return /[^ \t\n]/.test(joined) ? joined.replace(/^\n+|\n+$/g, "") : ""
  }

  firstLine(units: string[]): number {
    return units.map((unit) => this.places.get(unit)!.line).sort(compare)[0] ?? 0
  }
}

function ofDisputes(view: View, shown: Shown, id: string, disputes: Dispute[]): Contest {
  const isFormat1 = disputes[0]!.rivals.every((rival) => rival.isFormat1)
  const isOverruled = ({ units }: Claim) =>
    !isFormat1 && units.length > 0 && units.every((it) => view.overruled.has(it))
  const all = disputes.map(({ rivals }) =>
    rivals.map((splice): Claim => {
      const { stamp, units } = view.removals.lineage(splice)
      return { splice, stamp, units: shown.among(units) }
    }),
  )
  const hidden = disputes.map((dispute) => view.removals.hiddenRivals(dispute, view.texts, view.slots).length > 0)
  const open = disputes.flatMap(({ unit, rivals }, n) => {
    const isCarriedOn = rivals.some((rival) => rival.carriesOn(unit))
    const claims = all[n]!.filter(
      (claim) => hidden[n] || (!isOverruled(claim) && (isCarriedOn || shown.text(claim.units))),
    )
    const texts = [...new Set(claims.map((claim) => shown.text(claim.units)))].sort()
    const isDeletedTimestamp = texts.length === 2 && !texts[0] && isTimestamp(texts[1]!)
    return texts.length > 1 && !isDeletedTimestamp ? [claims] : []
  })
  const units = unitsOf(all.flat())
  const line = shown.firstLine(isFormat1 ? units : unitsOf(open.flat()))
  return { id, line, sides: sidesOf(shown, open.flat()), claims: open, units, hasHiddenSide: hidden.includes(true) }
}

/** All other items whose parent does not show. Settling frees them, so no id counts as settled. */
function homeless(view: View, listed: Set<string>): Map<string, Orphan[]> {
  const found = new Map<string, Orphan[]>()
  for (const [unit, { unit: parent, stamp }] of view.arrangement.homeless) {
    if (listed.has(unit)) continue
    const origin = Object.assign(new Splice(), { row: stamp, stamp })
    const deletion = view.removals.removers.get(parent)?.at(-1) ?? Object.assign(new Splice(), { stamp })
    addTo(found, conflictId([stamp, parent]), { deletion, origin, unit })
  }
  return found
}

function ofOrphans(shown: Shown, id: string, orphans: Orphan[]): Contest {
  const { deletion, origin } = orphans[0]!
  const units = shown.among(orphans.map(({ unit }) => unit))
  const claims = [
    { splice: deletion, stamp: deletion.stamp, units: [] },
    { splice: origin, stamp: origin.stamp, units },
  ]
  return { id, line: shown.firstLine(units), sides: sidesOf(shown, claims), claims: [claims], units }
}

function sidesOf(shown: Shown, all: Claim[]): Side[] {
  const byRow = new Map<string, Claim[]>()
  for (const claim of all) addTo(byRow, claim.splice.row, claim)
  const sides = [...byRow.values()].map((claims): Side => {
    const units = shown.among(unitsOf(claims))
    return { stamp: greatest(claims, ({ stamp }) => stamp)!.stamp, text: shown.text(units), units }
  })
  const inOrder = (some: Side[]) => sortedBy(some, ({ stamp, text, units }) => [stamp, text, units])
  return inOrder(distinct(inOrder(sides), ({ text }) => text))
}

function unitsOf(claims: Claim[]): string[] {
  return [...new Set(claims.flatMap(({ units }) => units))]
}
