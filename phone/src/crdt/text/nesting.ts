/**
 * Each nested item stands under the parent that its writer gave it, or is listed (FORMAT.md, "Nesting").
 *
 * order.ts places an edit by its neighbours, and concurrent edits can take those anywhere. So a writer also names the
 * parent of each item that it places, and the outcome is checked against that, whatever led to it.
 */

import type { Stamp } from "../kind.ts"
import { addTo, isBlank, sortedBy } from "../strings.ts"
import { type Edit, isInPlace } from "./edits.ts"

const TAB_WIDTH = 4
const NONE = -1

export interface Parent {
  unit: string
  /** Of the edit that named it. */
  stamp: Stamp
}

export interface Arrangement {
  /** Of the lines, once the strays are back. */
  order: number[]
  /** All that their slots put under another line than their parent. */
  strays: Set<string>
  /** Those of them whose parent does not show. */
  homeless: Map<string, Parent>
}

export class Nesting {
  private readonly parents = new Map<string, Parent>()
  /** For a unit that was added in place, the one that it replaced. */
  private readonly sources = new Map<string, string>()
  /** A union-find forest. */
  private readonly families = new Map<string, string>()

  note({ splices, namings, stamp }: Edit): void {
    for (const splice of splices) {
      const [added, removed] = [splice.added[0], splice.removed[0]]
      if (!added || !removed) continue
      if (isInPlace(splice.link)) {
        if (!this.sources.has(removed)) this.sources.set(removed, "") // so that no ring can form
        if (!this.sources.has(added)) this.sources.set(added, removed)
      }
      for (const unit of splice.removed.filter((each) => splice.carriesOn(each))) {
        const [now, old] = [this.family(added), this.family(unit)]
        if (now !== old) this.families.set(now, old)
      }
    }
    for (const { item, parent, isDefault } of namings) {
      if (!(isDefault && this.parents.has(item))) this.parents.set(item, { unit: parent, stamp })
    }
  }

  parentOf(item: string): Parent | null {
    let unit = item
    while (unit && !this.parents.has(unit)) unit = this.sources.get(unit) ?? ""
    const parent = this.parents.get(unit)
    return parent?.unit ? parent : null
  }

  /** The same for all versions of a line. */
  family(version: string): string {
    let unit = version
    for (let above = this.families.get(unit); above; above = this.families.get(unit)) {
      const next = this.families.get(above) ?? above
      this.families.set(unit, next)
      unit = next
    }
    return unit
  }

  arrange(lines: string[], texts: string[]): Arrangement {
    const found: Arrangement = { order: [...lines.keys()], strays: new Set(), homeless: new Map() }
    if (!this.parents.size) return found
    const [above, versions, moves] = [nested(texts), new Map<string, number[]>(), new Map<number, number>()]
    for (const [n, line] of lines.entries()) addTo(versions, this.family(line), n)
    for (const [n, at] of above) {
      const parent = this.parentOf(lines[n]!)
      if (!parent || (at !== NONE && this.family(lines[at]!) === this.family(parent.unit))) continue
      found.strays.add(lines[n]!)
      const homes = (versions.get(this.family(parent.unit)) ?? []).filter((each) => encloses(texts[each]!, texts[n]!))
      if (!homes.length) found.homeless.set(lines[n]!, parent)
      // Of two lines that read alike, a diff may have taken either for the new one.
      else if (homes.every((home) => texts[home] !== texts[at])) moves.set(n, homes.at(-1)!)
    }
    return moves.size ? { ...found, order: withMoves(texts, above, moves) } : found
  }
}

/** Each indented line, with the nearest above it that is indented less, or -1. */
export function nested(texts: string[]): Map<number, number> {
  const [above, enclosing] = [new Map<number, number>(), [] as { indent: number; n: number }[]]
  for (const [n, text] of texts.entries()) {
    if (isBlank(text)) continue
    const indent = indentOf(text)
    while (enclosing.length && enclosing.at(-1)!.indent >= indent) enclosing.pop()
    if (indent) above.set(n, enclosing.at(-1)?.n ?? NONE)
    enclosing.push({ indent, n })
  }
  return above
}

/** A line takes those under it along, and goes behind its new siblings that are indented no less. */
function withMoves(texts: string[], above: Map<number, number>, moves: Map<number, number>): number[] {
  const [children, ranks] = [new Map<number, number[]>(), [] as number[][]]
  let [parent, indent] = [NONE, 0]
  for (let n = texts.length - 1; n >= 0; n--) {
    // A blank line is a sibling of the next line, and stays.
    if (!isBlank(texts[n]!)) [parent, indent] = [above.get(n) ?? NONE, indentOf(texts[n]!)]
    addTo(children, moves.get(n) ?? parent, n)
    ranks[n] = [-indent, Number(moves.has(n)), n]
  }
  const [order, waiting] = [[] as number[], [NONE]]
  for (let n = waiting.pop(); n !== undefined; n = waiting.pop()) {
    order.push(n)
    for (const child of sortedBy(children.get(n) ?? [], (each) => ranks[each]!).reverse()) waiting.push(child)
  }
  return order.slice(1)
}

function encloses(outer: string, inner: string): boolean {
  return !isBlank(outer) && indentOf(outer) < indentOf(inner)
}

function indentOf(text: string): number {
  return /^[ \t]*/.exec(text)![0].replaceAll("\t", " ".repeat(TAB_WIDTH)).length
}
