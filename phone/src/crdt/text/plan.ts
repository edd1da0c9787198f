/**
 * What a save does to the lists of lines and sentences: which units stay, move, are rewritten, come and go.
 *
 * None of this is format. It follows a line's identity as far as the two texts show it.
 */

import { addTo, greatest, isBlank, sortedBy, tally } from "../strings.ts"
import { diff, type Hunk, range } from "./diff.ts"
import { Link } from "./edits.ts"
import { Kin } from "./kin.ts"
import { digest } from "./names.ts"
import { hasWord, type Outline, SENTENCE_DEPTH } from "./outline.ts"
import { doubtful, isAlike, mayReplace, pairUp, piecesOf, sharesMostWords, wording } from "./pairing.ts"
import type { View } from "./view.ts"

/** One list before and after. A paragraph that lives on reads as a token that no line can be. */
export class Revision {
  /** For a new member, the unit that it is. */
  readonly moves = new Map<number, string>()
  /** Or the unit that it was made from. */
  readonly sources = new Map<number, { link: Link; source: string }>()
  /** New members that were made from the same unit as the one before. */
  readonly splitOff = new Set<number>()
  /** Further units that a new member was made from. */
  readonly joined = new Map<number, string[]>()
  readonly hunks: Hunk[]
  /** The members that go and come, each with its hunk. */
  readonly went: Map<number, Hunk>
  readonly came: Map<number, Hunk>

  constructor(
    readonly units: string[],
    readonly old: string[],
    readonly now: string[],
    /** New members that must count as moved. */
    strays = new Set<number>(),
  ) {
    this.hunks = diff(old, strays.size ? now.map((text, n) => (strays.has(n) ? "\n" : text)) : now)
    this.went = new Map(this.hunks.flatMap((hunk) => range(hunk[0], hunk[1]).map((n) => [n, hunk] as const)))
    this.came = new Map(this.hunks.flatMap((hunk) => range(hunk[2], hunk[3]).map((n) => [n, hunk] as const)))
  }
}

/** A member that goes or comes. */
interface Place {
  revision: Revision
  n: number
  hunk: Hunk
  text: string
}

/** The members of a hunk that have not moved. */
interface Candidates {
  went: number[]
  came: number[]
  /** A new one, with the old one that it may be a rewrite of. */
  pairs: [n: number, at: number][]
}

export class Plan {
  /** Units that leave their place for another. */
  readonly taken = new Set<string>()
  /** New lines that are an old paragraph. */
  readonly heirs = new Map<number, string>()
  /** The sentences of new and changed lines. */
  readonly paragraphs = new Map<number, Revision>()
  readonly lines: Revision
  private readonly deleted: Set<string>

  constructor(
    private readonly view: View,
    private readonly outline: Outline,
  ) {
    const revised = this.reviseLines()
    const strays = new Set([...this.reparented(revised), ...this.unplaced(revised)])
    const lines = strays.size ? new Revision(revised.units, revised.old, revised.now, strays) : revised
    this.lines = lines
    this.findMoves([lines])
    for (const n of lines.came.keys()) {
      const sentences = lines.moves.has(n) || this.paragraphs.has(n) ? [] : outline.sentences(n)
      if (sentences.length) this.paragraphs.set(n, new Revision([], [], sentences))
    }
    this.paragraphs = new Map(sortedBy(this.paragraphs, ([n]) => n))
    const gone = [...lines.went.keys()].map((n) => lines.units[n]!)
    const dissolved = gone.filter((line) => view.sentences.has(line) && !this.taken.has(line))
    const ofSentences = [...this.paragraphs.values(), ...dissolved.map((line) => this.reviseSentences(line, []))]
    this.findMoves(ofSentences)
    this.findReworded([lines, ...ofSentences])
    for (const revision of [lines, ...this.paragraphs.values()]) this.pair(revision)
    const revisions = [lines, ...ofSentences]
    this.deleted = new Set(revisions.flatMap(({ went, units }) => [...went.keys()].map((n) => units[n]!)))
    for (const unit of this.taken) this.deleted.delete(unit)
    for (const { source } of revisions.flatMap(({ sources }) => [...sources.values()])) this.deleted.delete(source)
  }

  /** Whether the save removes this unit and makes nothing from it. */
  isDeleted(unit: string): boolean {
    return this.deleted.has(unit)
  }

  isTelling(revision: Revision, n: number): boolean {
    return revision === this.lines ? this.outline.isTelling(n) : hasWord(revision.now[n]!)
  }

  /** A new line that shares a sentence with a paragraph that changed is split like one, and may be its heir. */
  private reviseLines(): Revision {
    const { placed: lines, sentences } = this.view
    const [had, wanted] = [new Set(lines.values()), new Set(this.outline.lines)]
    const changed = [...lines.keys()].filter((line) => sentences.has(line) && !wanted.has(lines.get(line)!))
    const kin = new Kin(this.view, changed)
    const claims = new Map<string, { n: number; parts: string[] }[]>()
    for (const [n, line] of changed.length ? this.outline.lines.entries() : []) {
      const parts = had.has(line) ? [] : this.outline.split(n)
      const owner = kin.of(parts)
      if (!owner) continue
      this.paragraphs.set(n, new Revision([], [], parts))
      addTo(claims, owner, { n, parts })
    }
    for (const [owner, claimants] of claims) {
      const heir = greatest(claimants, ({ n, parts }) => [parts.filter((part) => kin.has(part)).length, -n])!
      this.heirs.set(heir.n, owner)
      this.paragraphs.set(heir.n, this.reviseSentences(owner, heir.parts))
    }
    return new Revision(
      [...lines.keys()],
      [...lines].map(([line, text]) => (claims.has(line) ? `\n${line}` : text)),
      this.outline.lines.map((text, n) => (this.heirs.has(n) ? `\n${this.heirs.get(n)}` : text)),
    )
  }

  /** New lines that have gone from one parent to another, if the diff has moved a parent past them instead. */
  private reparented({ units, old, now, went, came }: Revision): Set<number> {
    const gone = new Set([...went.keys()].map((n) => old[n]))
    if (![...came.keys()].some((n) => gone.has(now[n]) && hasWord(now[n]!))) return new Set()
    const { slots } = this.view
    const depths = units.map((unit) => slots.depthOf(slots.slotOf(unit)))
    const [before, after] = [parentsOf(old, depths), parentsOf(now, this.outline.depths(0, now.length))]
    const lasts = (text = "") => before.has(text) && after.has(text)
    const strays = range(0, now.length).filter((n) => {
      const [from, to] = [before.get(now[n]!), after.get(now[n]!)]
      return from !== to && lasts(from) && lasts(to)
    })
    return new Set(strays.every((n) => came.has(n)) ? [] : strays)
  }

  /** New lines that are a paragraph in no list. Nothing can be put behind one until it has moved into a list. */
  private unplaced({ units, old, now }: Revision): number[] {
    const unplaced = new Set(this.view.slots.unplaced())
    const texts = new Set(old.filter((_, n) => unplaced.has(units[n]!)))
    return [...now.keys()].filter((n) => texts.has(now[n]!))
  }

  private reviseSentences(line: string, now: string[]): Revision {
    const units = this.view.sentences.get(line)!
    const old = units.map((unit) => this.view.texts.get(unit)!)
    return new Revision(units, old, now)
  }

  /** A text that leaves one place and turns up in one other has moved, and so have its equal neighbours. */
  private findMoves(revisions: Revision[]): void {
    const [went, came] = [revisions.flatMap(departures), revisions.flatMap(arrivals)]
    const [left, reached] = [tally(went.map(({ text }) => text)), tally(came.map(({ text }) => text))]
    const origins = new Map(went.map((place) => [place.text, place]))
    const seeds = came.filter(
      ({ revision, n, text }) =>
        left.get(text) === 1 && reached.get(text) === 1 && (text[0] === "\n" || this.isTelling(revision, n)),
    )
    const move = ({ revision: target, n: start, text }: Place, offset: number): boolean => {
      const { revision: source, n: origin } = origins.get(text)!
      const [n, at] = [start + offset, origin + offset]
      if (!target.came.has(n) || !source.went.has(at) || target.now[n] !== source.old[at]) return false
      if (target.moves.has(n) || this.taken.has(source.units[at]!)) return false
      target.moves.set(n, source.units[at]!)
      this.taken.add(source.units[at]!)
      return true
    }
    for (const seed of seeds) move(seed, 0)
    for (const step of [1, -1]) for (const seed of seeds) for (let offset = step; move(seed, offset); ) offset += step
  }

  /** The same for wording that turns up with other markup: ticked off, renumbered, or made an item of a list. */
  private findReworded(revisions: Revision[]): void {
    const [went, came] = [new Map<string, Place[]>(), new Map<string, Place[]>()]
    for (const place of revisions.flatMap(departures)) {
      const unit = place.revision.units[place.n]!
      if (!this.taken.has(unit) && !this.view.sentences.has(unit)) addTo(went, wording(place.text), place)
    }
    for (const place of revisions.flatMap(arrivals)) {
      const isParagraph = place.revision === this.lines && this.paragraphs.has(place.n)
      if (!place.revision.moves.has(place.n) && !isParagraph) addTo(came, wording(place.text), place)
    }
    for (const [words, [target, another]] of came) {
      const [origin, ...others] = went.get(words) ?? []
      if (!target || another || !origin || others.length || !hasWord(words)) continue
      if (origin.hunk === target.hunk || !this.isTelling(target.revision, target.n)) continue
      const link = (origin.revision === this.lines) === (target.revision === this.lines) ? Link.MOVE : Link.PART
      const source = origin.revision.units[origin.n]!
      target.revision.sources.set(target.n, { link, source })
      this.taken.add(source)
    }
  }

  private pair(revision: Revision): void {
    const { units, old, now } = revision
    const candidates = revision.hunks.map((hunk) => this.candidates(revision, hunk))
    const doubted = revision === this.lines ? this.doubted(candidates) : new Set<number>()
    for (const [number, [i, j, k, m]] of revision.hunks.entries()) {
      const { went, came, pairs: proposed } = candidates[number]!
      const found = proposed.filter(
        ([n, at]) => !doubted.has(n) && (revision !== this.lines || !this.isAnotherLine(n, units[at]!)),
      )
      if (!found.length) continue
      const rewritten = new Set(found.map(([, at]) => at))
      const leaving = new Set(range(i, j).filter((at) => !rewritten.has(at)))
      const orphans = revision === this.lines ? this.orphans(i, j, leaving) : new Set<number>()
      const unsure = new Set(
        found.flatMap(([n, at]) => (revision !== this.lines || sharesMostWords(old[at]!, now[n]!) ? [] : at)),
      )
      // One entry in the place of another of its pattern.
      for (const at of unsure.size ? this.orphans(i, j, unsure) : []) if (unsure.has(at)) orphans.add(at)
      const pairs = new Map(found.filter(([, at]) => !orphans.has(at)))
      const depths = revision === this.lines ? this.outline.depths(k, m) : SENTENCE_DEPTH.repeat(m - k)
      const linked = new Map<number, number>()
      let inserted = "~" // the least depth of the new lines just above
      for (const n of range(k, m)) {
        const [depth, at] = [depths[n - k]!, pairs.get(n)]
        // One under a new parent is a new line.
        if (at !== undefined && depth <= inserted) {
          linked.set(n, at)
          inserted = "~"
        } else if (!isBlank(now[n]!) && depth < inserted) {
          inserted = depth
        }
      }
      const paired = new Set(linked.values())
      const unpaired = new Set(went.filter((at) => !paired.has(at)))
      this.link(revision, linked, unpaired, new Set(came.filter((n) => !linked.has(n))))
    }
  }

  private candidates(revision: Revision, [i, j, k, m]: Hunk): Candidates {
    const { units, old, now, moves, sources } = revision
    const went = range(i, j).filter((n) => !this.taken.has(units[n]!))
    const came = range(k, m).filter((n) => !moves.has(n) && !sources.has(n))
    const [before, after] = [went.map((n) => old[n]!), came.map((n) => now[n]!)]
    const found = pairUp(before, after).filter(([a, b]) => revision !== this.lines || mayReplace(before[a]!, after[b]!))
    return { went, came, pairs: found.map(([a, b]) => [came[b]!, went[a]!]) }
  }

  /** New lines in the place of one that may have been rewritten and moved. Its items must not go to them. */
  private doubted(found: Candidates[]): Set<number> {
    const [{ old, now }, pairs] = [this.lines, new Map(found.flatMap((each) => each.pairs))]
    const others = found.flatMap(({ came }) => came.flatMap((n) => (pairs.has(n) ? [] : now[n]!)))
    const verdicts = doubtful(
      [...pairs].map(([n, at]) => [old[at]!, now[n]!]),
      others,
    )
    return new Set([...pairs.keys()].filter((_, number) => verdicts[number]))
  }

  /** Whether this new line puts back another that was removed. What others did to that one must follow it. */
  private isAnotherLine(n: number, unit: string): boolean {
    const gone = this.view.removals.gone.get(digest(this.lines.now[n]!))
    return gone !== undefined && this.outline.isTelling(n) && !this.view.order.heirs(gone).includes(unit)
  }

  /** The old lines under one that goes or moves. What seems a rewrite of one has another parent, and so is new. */
  private orphans(i: number, j: number, leaving: Set<number>): Set<number> {
    const [{ slots }, found] = [this.view, new Set<number>()]
    let least = "~"
    for (const n of range(i, j)) {
      const depth = slots.depthOf(slots.slotOf(this.lines.units[n]!))
      if (isBlank(this.lines.old[n]!) || !depth) continue
      if (depth > least) found.add(n)
      else least = leaving.has(n) && depth >= SENTENCE_DEPTH ? depth : "~"
    }
    return found
  }

  /** Each pair takes in those unpaired neighbours that were split off from it, or joined to it. */
  private link(revision: Revision, pairs: Map<number, number>, went: Set<number>, came: Set<number>): void {
    const { units, old, now } = revision
    for (const [n, at] of pairs) {
      const [before, after] = [piecesOf(now[n]!, old, at, went), piecesOf(old[at]!, now, n, came)]
      for (const each of before) went.delete(each)
      for (const each of after) came.delete(each)
      const isRewrite = before.length > 1 || after.length > 1 || isAlike(old[at]!, now[n]!)
      const joined = before.filter((each) => each !== at).map((each) => units[each]!)
      revision.sources.set(after[0]!, { link: isRewrite ? Link.REWRITE : Link.REPLACE, source: units[at]! })
      for (const each of after.slice(1)) revision.splitOff.add(each)
      revision.joined.set(after[0]!, joined)
      for (const unit of joined) this.taken.add(unit)
    }
  }
}

function departures(revision: Revision): Place[] {
  return [...revision.went].map(([n, hunk]) => ({ revision, n, hunk, text: revision.old[n]! }))
}

function arrivals(revision: Revision): Place[] {
  return [...revision.came].map(([n, hunk]) => ({ revision, n, hunk, text: revision.now[n]! }))
}

/** For each line with words that stands once, the line that it belongs to. */
function parentsOf(lines: string[], depths: ArrayLike<string>): Map<string, string> {
  const [counts, parents] = [tally(lines), new Map<string, string>()]
  const above: { depth: string; line: string }[] = []
  for (const [n, line] of lines.entries()) {
    const depth = depths[n]
    if (!depth || isBlank(line)) continue
    while (above.length && above.at(-1)!.depth >= depth) above.pop()
    if (counts.get(line) === 1 && hasWord(line)) parents.set(line, above.at(-1)?.line ?? "")
    above.push({ depth, line })
  }
  return parents
}
