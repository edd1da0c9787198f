/** Edits that replaced the same unit (FORMAT.md, "Text"). What each put there stays, and they are a conflict. */

import { conflictId, type Stamp } from "../kind.ts"
import { compare, distinct, greatest, sortedBy, withoutPrefix } from "../strings.ts"
import { BLANK, type Edit, type View } from "./view.ts"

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
  /** Of all sides. */
  units: string[]
}

/** Where each unit that shows stands, and what it reads. */
type Shown = Map<string, { line: number; sentence: number; text: string }>

export function unsettledContests(view: View, isSettled: (id: string) => boolean): Contest[] {
  const groups = new Map<string, Edit[]>()
  for (const edits of view.replacements()) {
    const rivals = [...new Set(edits)]
    const id = conflictId(rivals.map(({ row }) => row))
    if (rivals.some(({ added }) => compare(added, rivals[0]!.added)) && !isSettled(id)) groups.set(id, rivals)
  }
  if (!groups.size) return []
  const shown = placesOf(view)
  const contests = [...groups].map(([id, rivals]) => contestOf(view, shown, id, rivals))
  return sortedBy(contests, ({ line, id }) => [line, id])
}

function placesOf(view: View): Shown {
  const shown: Shown = new Map(
    [...view.lines].map(([it, text], line) => [it, { line, sentence: -1, text: `\n${text}` }]),
  )
  for (const [line, owner] of [...view.lines.keys()].entries()) {
    for (const [sentence, unit] of view.sentences.get(owner)?.entries() ?? []) {
      shown.set(unit, { line, sentence, text: view.texts.get(unit)! })
    }
  }
  for (const [unit, winner] of view.overruled) {
    shown.set(unit, { line: 0, sentence: -1, ...shown.get(winner), text: `\n${view.texts.get(unit)}` })
  }
  return shown
}

function contestOf(view: View, shown: Shown, id: string, rivals: Edit[]): Contest {
  const all = rivals.map((rival): Side => {
    const lineage = lineageOf(view, rival)
    const standing = new Set(lineage.flatMap(({ added }) => added).filter((unit) => shown.has(unit)))
    const units = sortedBy(standing, (unit) => [shown.get(unit)!.line, shown.get(unit)!.sentence])
    const joined = withoutPrefix(units.map((unit) => shown.get(unit)!.text).join(""), " ")
    return { stamp: greatest(lineage, ({ stamp }) => stamp)!.stamp, text: joined.replace(/^\n+|\n+$/g, ""), units }
  })
  const inOrder = (sides: Side[]) => sortedBy(sides, ({ stamp, text, units }) => [stamp, text, units])
  const telling = inOrder(all).filter(({ text }) => /[^ \t\n]/.test(text))
  const units = [...new Set(all.flatMap((side) => side.units))].sort()
  const [line = 0] = units.map((unit) => shown.get(unit)!.line).sort(compare)
  return { id, line, sides: inOrder(distinct(telling, ({ text }) => text)), units }
}

/** An edit and those that replaced its text in turn: a device may rewrite a line often before it meets the rival. */
function lineageOf(view: View, edit: Edit): Edit[] {
  const lineage = new Set([edit])
  for (const ancestor of lineage) {
    for (const unit of ancestor.added.filter((each) => each[0] !== BLANK)) {
      for (const heir of view.removers.get(unit) ?? []) if (heir.added.length) lineage.add(heir)
    }
  }
  return [...lineage]
}
