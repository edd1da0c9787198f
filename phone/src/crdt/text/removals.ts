/** Who removed each unit, and where writers disagreed about what became of it (FORMAT.md, "Conflicts"). */

import { conflictId, readStamp, type Stamp } from "../kind.ts"
import { addTo, compare, distinct, greatest, sortedBy } from "../strings.ts"
import { BLANK, isInPlace, type Splice } from "./edits.ts"
import { digest } from "./names.ts"
import { isRenumbered } from "./numbering.ts"
import type { Slots, Units } from "./slots.ts"
import { latest } from "./timestamps.ts"

export interface Dispute {
  unit: string
  rivals: Splice[]
}

/** A splice and those that replaced its text in turn: a device may rewrite a line often before it meets a rival. */
export interface Lineage {
  /** The greatest. */
  stamp: Stamp
  splices: Splice[]
  /** All that they added. */
  units: string[]
}

type Texts = ReadonlyMap<string, string>

export class Removals {
  readonly removers = new Map<string, Splice[]>()
  /** By the hash of a text, the last unit that read so and was removed. */
  readonly gone = new Map<string, string>()
  /** Units that several splices removed. */
  readonly contested = new Set<string>()
  private readonly numbers = new Map<Splice, number>()

  note(splice: Splice): void {
    this.numbers.set(splice, this.numbers.size)
    for (const unit of splice.removed) {
      const [undone, hash] = [splice.restored.get(unit), splice.hashes.get(unit)]
      const others = (this.removers.get(unit) ?? []).filter(({ stamp }) => !undone?.includes(stamp))
      this.removers.set(unit, [...others, splice])
      if (others.length) this.contested.add(unit)
      if (hash === undefined) continue
      if (!undone) this.gone.set(hash, unit)
      else if (this.gone.get(hash) === unit) this.gone.delete(hash)
    }
  }

  /** By the id of their contest, which all disputes between the same edits share. */
  disputes(): Map<string, Dispute[]> {
    const all = this.contestedTexts().map((unit) => ({ unit, rivals: this.rivals(unit) }))
    const different = distinct(all, ({ rivals }) => rivals.map((rival) => this.numbers.get(rival)).join())
    const byRows = new Map<string, Dispute[]>()
    for (const dispute of sortedBy(different, ({ unit }) => unit)) {
      if (dispute.rivals.length) addTo(byRows, dispute.rivals.map(({ row }) => row).join("\n"), dispute)
    }
    return new Map([...byRows].map(([rows, disputes]) => [conflictId([rows]), disputes]))
  }

  lineage(splice: Splice): Lineage {
    const splices = new Set([splice])
    for (const ancestor of splices) {
      for (const unit of ancestor.added.filter((each) => each[0] !== BLANK)) {
        for (const heir of this.removers.get(unit) ?? []) if (heir.added.length) splices.add(heir)
      }
    }
    const units = [...splices].flatMap(({ added }) => added)
    return { stamp: greatest(splices, ({ stamp }) => stamp)!.stamp, splices: [...splices], units }
  }

  /** Lines that stand but do not show, each with the one that shows instead. */
  overruled(texts: Texts, slots: Slots, unsettled: Dispute[]): Map<string, string> {
    const found = new Map<string, string>()
    for (const unit of this.contestedTexts()) {
      const adders = this.removers.get(unit)!.filter(({ added }) => added.length)
      const lines = adders.every(isPlainFormat1) ? this.saidTwice(adders, texts, slots.paragraphs) : []
      for (const line of lines.slice(0, -1)) found.set(line, lines.at(-1)!)
    }
    for (const dispute of unsettled.filter(({ rivals }) => !rivals.every(({ isFormat1 }) => isFormat1))) {
      const [lines, winner] = this.agreement(dispute, texts, slots)
      if (!found.has(winner)) for (const line of lines) if (line !== winner) found.set(line, winner)
      for (const [line, shown] of this.hiddenRivals(dispute, texts, slots)) found.set(line, shown)
    }
    return found
  }

  /** A device that rewrote a line twice, as after a restore from a backup, means its later word. */
  hiddenRivals(dispute: Dispute, texts: Texts, slots: Slots): [line: string, shown: string][] {
    const areRewrites = dispute.rivals.every(({ link, added }) => isInPlace(link) && added.length)
    if (!areRewrites || new Set(this.agreement(dispute, texts, slots)[0]).size > 1) return []
    const lineages = dispute.rivals.map((rival) => this.lineage(rival))
    const earlier = sortedBy(lineages, ({ stamp }) => stamp)
    const last = earlier.pop()!
    const splices = [last.splices[0]!, ...earlier.flatMap((lineage) => lineage.splices)]
    const added = new Set(earlier.flatMap(({ units }) => units))
    const lines = [...added].filter((unit) => texts.has(unit) && !last.units.includes(unit))
    const isOneDevice = new Set(splices.map(({ stamp }) => readStamp(stamp).device)).size === 1
    if (!isOneDevice || lines.length > earlier.length || !lines.every((line) => slots.isPlainLine(line))) return []
    return lines.map((line) => [line, last.units.find((unit) => texts.has(unit)) ?? last.units[0]!])
  }

  private contestedTexts(): string[] {
    return [...this.contested].filter((unit) => unit[0] !== BLANK).sort()
  }

  private rivals(unit: string): Splice[] {
    const removers = [...new Set(this.removers.get(unit))]
    const isOld = removers.every(({ isFormat1 }) => isFormat1)
    const adds = ({ added }: Splice) => added.some((uid) => isOld || uid[0] !== BLANK)
    const isCarriedOn = removers.some((splice) => adds(splice) && splice.carriesOn(unit))
    const deletion = isCarriedOn && removers.filter((splice) => !adds(splice)).at(-1)
    const rivals = removers.filter((splice) => adds(splice) || splice === deletion)
    return rivals.some(({ added }) => compare(added, rivals[0]!.added)) ? rivals : []
  }

  /** Single lines for which one can stand: they are equal, timestamps, or only renumbered or put back. */
  private agreement({ unit, rivals }: Dispute, texts: Texts, slots: Slots): [lines: string[], winner: string] {
    const found = []
    for (const rival of rivals) {
      const { stamp, units } = this.lineage(rival)
      const [line, another] = new Set(units.filter((each) => texts.has(each) || slots.paragraphs.has(each)))
      if (another || (line && !slots.isPlainLine(line))) return [[], ""]
      if (!line) continue
      const isPutBack = rival.restored.has(unit) && digest(texts.get(line)!) === rival.hashes.get(unit)
      const isReworded = !(isInPlace(rival.link) && isRenumbered(texts.get(line)!, rival.hashes.get(unit)))
      found.push({ stamp, line, isPutBack, isReworded })
    }
    const sides = sortedBy(found, ({ stamp, line }) => [stamp, line])
    const lines = sides.map(({ line }) => line)
    if (sides.length && !sides.some(({ isReworded }) => isReworded)) {
      return [lines, sides.length === rivals.length ? lines.at(-1)! : unit]
    }
    const edited = sides.filter(({ isReworded, isPutBack }) => isReworded && !isPutBack)
    const changed = edited.length ? edited : sides
    const readings = changed.map(({ line }) => texts.get(line)!)
    const last = new Set(readings).size === 1 ? -1 : latest(readings)
    return last === null ? [[], ""] : [lines, changed.at(last)!.line]
  }

  /** The hidden rivals of format 1, and then the line that shows. */
  private saidTwice(splices: Splice[], texts: Texts, paragraphs: Units): string[] {
    const rewrites = splices.flatMap((splice) => this.lastRewrite(splice, texts, paragraphs) ?? [])
    const lines = sortedBy(rewrites, ({ stamp, added }) => [stamp, added]).map(({ added }) => added[0]!)
    const devices = new Set(rewrites.map(({ stamp }) => readStamp(stamp).device))
    return devices.size === 1 && new Set(lines.map((line) => texts.get(line))).size === splices.length ? lines : []
  }

  /** Follow a line through one device's rewrites of one plain line by another, to the one that stands. */
  private lastRewrite(first: Splice, texts: Texts, paragraphs: Units): Splice | null {
    const { device } = readStamp(first.stamp)
    for (let splice = first; isPlainFormat1(splice) && readStamp(splice.stamp).device === device; ) {
      const line = splice.added[0]!
      if (paragraphs.has(line)) break
      if (texts.has(line)) return splice
      const [heir, another] = this.removers.get(line) ?? []
      if (!heir || another || heir.row <= splice.row) break
      splice = heir
    }
    return null
  }
}

function isPlainFormat1(splice: Splice): boolean {
  const isOneForOne = splice.slots.length === 1 && splice.removed.length === 1
  const isOfLines = splice.anchors.every((anchor) => anchor[0] !== "/")
  return splice.isFormat1 && isOneForOne && isOfLines && splice.slots[0]![0] !== BLANK
}
