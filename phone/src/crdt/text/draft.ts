/**
 * The writer of the text kind: the rows that turn a view into new lines (FORMAT.md, "How soulchain writes text").
 *
 * It names units exactly as soulchain_crdt/text/draft.py does. So when a phone and a laptop both begin the same daily
 * note, their headings are one unit. Folding old edits is left to the computers.
 */

import { type Change, readStamp, type Stamp, writeStamp } from "../kind.ts"
import { isBlank, withoutPrefix } from "../strings.ts"
import { type Hunk, range } from "./diff.ts"
import {
  type Ancestor,
  BLANK,
  EDIT,
  editRow,
  FOLD,
  IMPORT,
  isInPlace,
  Link,
  type Naming,
  nameOf,
  Splice,
  TOP,
} from "./edits.ts"
import { digest, lineKey, nameFor, sentenceDigest, sentenceKey } from "./names.ts"
import { type Outline, SENTENCE_DEPTH } from "./outline.ts"
import { parentsToName, type Saved } from "./parents.ts"
import { Plan, type Revision } from "./plan.ts"
import type { View } from "./view.ts"

const PLACE_LENGTH = 4
const COUNTS_TRIED_MAX = 64
const TIME_MS_MAX = 2 ** 48 - 1

/** A new member of a hunk, before it has a uid. */
interface Written {
  key: string
  text: string
  depth: string
}

interface Member {
  unit: string
  slot: string
  depth: string
  link: Link
  /** The unit that it is linked to. */
  source: string
  restored: { unit: string; hash: string } | null
}

/** A save must count as later than all that it has seen. */
export function stampAfter(latest: Stamp | undefined, stamp: Stamp): Stamp {
  const { timeMs, device } = readStamp(stamp)
  return writeStamp(Math.max(timeMs, latest ? Math.min(readStamp(latest).timeMs + 1, TIME_MS_MAX) : 0), device)
}

export class Draft {
  readonly change: Change
  readonly removed = new Set<string>()
  private readonly rank: string
  private readonly stamp: Stamp
  private readonly salt: string
  private readonly usedNames: Set<string>
  /** The line of each sentence. */
  private readonly owners: Map<string, string>
  private readonly counts = new Map<string, number>()
  private readonly restored = new Set<string>()
  private namings: Naming[] = []
  private taken = new Set<string>()

  constructor(
    private readonly view: View,
    stamp: Stamp,
  ) {
    const [first] = view.edits
    this.change = { added: [], removed: [...view.deadRows] }
    this.rank = first ? EDIT : IMPORT
    this.stamp = stampAfter(view.edits.at(-1)?.stamp, stamp)
    // A fold forgets names that a concurrent edit may still remove, so none may be used again.
    this.salt = first?.rank === FOLD ? first.stamp : ""
    const splices = view.edits.flatMap((edit) => edit.splices)
    this.usedNames = new Set(splices.flatMap(({ slots, removed }) => slots.concat(removed)).map(nameOf))
    this.owners = new Map([...view.sentences].flatMap(([line, parts]) => parts.map((part) => [part, line])))
  }

  /** Turn what shows into the outline's lines. */
  write(outline: Outline): void {
    if (this.rank === IMPORT && !this.view.lines.size) this.import(outline)
    else this.revise(new Plan(this.view, outline), outline)
  }

  /** Write the kept units anew and remove the dropped ones: two opposite choices must not remove both rivals. */
  choose(disputes: [kept: string[], dropped: string[]][]): void {
    const [splices, disputed] = [[] as Splice[], new Set(disputes.flat(2))]
    // Lines under a deleted one, which become a conflict of their own.
    const undecided: string[] = []
    for (const [kept, dropped] of disputes) {
      for (const unit of kept) {
        if (this.removed.has(unit) || kept.includes(this.owners.get(unit) ?? "")) continue
        splices.push(this.remove(this.rewrite(unit, dropped), dropped))
        if (kept.length === 1) splices.push(...this.adopt(unit, dropped, disputed))
      }
      if (dropped.every((unit) => this.removed.has(unit))) continue
      splices.push(this.remove(new Splice(), dropped))
      undecided.push(...dropped.flatMap((unit) => this.view.order.unseenByDeletion(unit)))
    }
    this.record(splices, [], new Set(undecided))
  }

  /** Remove those of a contest's units that do not show, in favour of the lines that do. */
  dropOverruled(units: string[]): void {
    for (const unit of units.filter((each) => this.view.overruled.has(each) && !this.removed.has(each))) {
      this.record([this.remove(new Splice([], [this.view.overruled.get(unit)!]), [unit])])
    }
  }

  /** Let those of these items that have lost their parent stay where they are. */
  free(units: string[]): void {
    const named = new Set(this.namings.map(({ item }) => item))
    const homeless = units.filter((unit) => this.view.arrangement.homeless.has(unit) && !named.has(unit))
    for (const item of homeless.sort()) this.namings.push({ item, parent: "" })
  }

  /** The change, once all is written. */
  finish(): Change {
    const { stamp, namings } = this
    if (namings.length)
      this.change.added.push(editRow({ rank: EDIT, stamp, splices: [], ancestors: [], seen: [], namings }))
    return this.change
  }

  private import(outline: Outline): void {
    const { lines, keys } = outline
    if (!lines.length) return
    const sentences = lines.map((_, n) => outline.sentences(n))
    const last = [...lines.keys()].filter((n) => !isBlank(lines[n]!)).at(-1) ?? 0
    const uids = lines.map((line, n) => {
      const own = n === last && outline.isUnfinished(n) ? this.stamp : ""
      return this.mint(lineKey(keys[n]!, line, sentences[n]!.length > 0) + own)
    })
    // A block of code coincides with another whole or not at all.
    for (const [start, end] of outline.fences) {
      const block = range(start, Math.min(end, last) + 1)
      const place = digest(block.map((n) => uids[n]).join("")).slice(0, PLACE_LENGTH)
      for (const n of block) uids[n] += place
    }
    for (const [n, uid] of uids.entries()) {
      this.change.added.push(`+${uid} ${sentences[n]!.length ? "" : lines[n]}`)
      this.addSentences(uid, sentences[n]!)
    }
    this.record([new Splice([TOP], uids, outline.depths(0, lines.length))])
  }

  private revise(plan: Plan, outline: Outline): void {
    const [revision, units, owners] = [plan.lines, [] as string[], new Map(plan.heirs)]
    this.taken = plan.taken
    const placed = new Map<number, Member>()
    let end = 0
    for (const hunk of revision.hunks) {
      const [i, j, k] = hunk
      const members = this.members(TOP, plan, revision, hunk, this.writtenLines(plan, outline, hunk))
      for (const unit of revision.units.slice(end, i)) units.push(unit)
      const enclosing = members.every(({ link }) => isInPlace(link)) ? [] : outline.enclosing(k)
      this.record(
        this.splices(TOP, revision, hunk, members),
        enclosing.map(({ depth, n }) => ({ unit: units[n]!, depth, seenMove: this.view.order.movedAt(units[n]!) })),
      )
      for (const member of members) {
        const { source, unit } = member
        placed.set(units.length, member)
        if (plan.paragraphs.has(units.length)) owners.set(units.length, unit)
        // Another row of this save may be replayed first, so a line is known by the unit that it was made from.
        units.push(source || unit)
      }
      end = j
    }
    const saved = units.concat(revision.units.slice(end)).map((unit, n) => this.saved(unit, placed.get(n)))
    this.namings = parentsToName(this.view, outline, saved, this.restored)
    for (const [n, sentences] of plan.paragraphs) {
      const line = owners.get(n)!
      for (const hunk of sentences.hunks) {
        const texts = sentences.now.slice(hunk[2], hunk[3])
        const written = texts.map((text) => ({ key: sentenceKey(line, text), text, depth: SENTENCE_DEPTH }))
        this.record(this.splices(`/${line}`, sentences, hunk, this.members(`/${line}`, plan, sentences, hunk, written)))
      }
    }
  }

  private saved(knownAs: string, member: Member | undefined): Saved {
    if (!member) return { unit: knownAs, stayed: knownAs, kin: knownAs }
    const { unit, link, source } = member
    const isLinked = this.view.texts.has(source)
    return {
      unit,
      stayed: isLinked && isInPlace(link) ? source : "",
      kin: isLinked && link !== Link.REPLACE ? source : unit,
    }
  }

  /** The start of a block that is still being written must not coincide with that of another writer's. */
  private writtenLines(plan: Plan, outline: Outline, [i, j, k, m]: Hunk): Written[] {
    const { lines, keys } = outline
    const isPadding = i === j && j < plan.lines.old.length && lines.slice(k).every(isBlank)
    const depths = outline.depths(k, m)
    return range(k, m).map((n) => {
      const [isSplit, own] = [plan.paragraphs.has(n), isPadding || outline.isUnfinished(n) ? this.stamp : ""]
      return { key: lineKey(keys[n]!, lines[n]!, isSplit) + own, text: isSplit ? "" : lines[n]!, depth: depths[n - k]! }
    })
  }

  private members(head: string, plan: Plan, revision: Revision, [i, , k]: Hunk, written: Written[]): Member[] {
    let previous = digest([revision.units[i - 1] ?? head, ...written.map(({ key }) => key)].join("\n"))
    return written.map(({ key, text, depth }, offset) => {
      const [n, unit] = [k + offset, revision.moves.get(k + offset)]
      const { link, source } = revision.sources.get(n) ?? { link: Link.NONE, source: "" }
      if (unit) return { unit, slot: digest(this.stamp + unit), depth, link, source, restored: null }
      const restored = this.restorable(plan, revision, n)
      // Two writers may put a sentence back into paragraphs that each has begun.
      const ownKey = restored && head !== TOP ? sentenceKey(restored.unit, text) : key
      const uid = this.add(ownKey, text, source || (restored?.unit ?? previous))
      if (!source) previous = uid
      return { unit: uid, slot: uid, depth, link, source, restored }
    })
  }

  /** A splice for each member that takes the place of one unit, and others for what lies between two. */
  private splices(
    head: string,
    { units: old, splitOff, joined }: Revision,
    [i, j, k]: Hunk,
    members: Member[],
  ): Splice[] {
    const splices: Splice[] = []
    let [run, at] = [[] as Member[], i]
    for (const [offset, member] of members.entries()) {
      if (splitOff.has(k + offset)) {
        splices.at(-1)!.slots.push(member.slot)
        splices.at(-1)!.depths += member.depth
        continue
      }
      if (!isInPlace(member.link)) {
        run.push(member)
        continue
      }
      const n = old.indexOf(member.source, at)
      for (const splice of this.run(head, old, at, n, run)) splices.push(splice)
      const anchors = this.anchors(head, old, n, n + 1)
      const linked = this.linked(member, head !== TOP || member === members[0] ? anchors : anchors.slice(0, 1))
      splices.push(this.remove(linked, joined.get(k + offset)!))
      ;[run, at] = [[], n + 1]
    }
    return splices.concat(this.run(head, old, at, j, run))
  }

  /** Put members where `old` had those from `i` up to `j`. One that goes on from elsewhere gets a splice of its own. */
  private run(head: string, old: string[], i: number, j: number, members: Member[]): Splice[] {
    const gone = old.slice(i, j).filter((unit) => !this.taken.has(unit))
    const splices = [this.remove(new Splice(), gone)]
    for (const member of members) {
      if (member.link || member.restored) {
        splices.push(this.linked(member, []), new Splice())
        continue
      }
      const splice = splices.at(-1)!
      splice.slots.push(member.slot)
      splice.depths += member.depth
      if (member.slot !== member.unit) splice.moved.set(member.slot, member.unit)
    }
    const first = splices.find(({ slots }) => slots.length)
    if (first) first.anchors = this.anchors(head, old, i, j)
    if (first && i < j) {
      const { slots } = this.view
      const [top, last] = [slots.depthOf(slots.slotOf(old[i]!)), slots.slotOf(old[j - 1]!)]
      // What others add under the old lines comes first.
      if (members.some(({ depth }) => depth < slots.depthOf(last))) first.anchors[0] = `>${last}`
      // It belongs to a line above, so what others add before the old lines comes later.
      else if (i > 0 && top && members[0]!.depth > top) first.anchors.shift()
    }
    return splices.filter(({ slots, removed }) => slots.length || removed.length)
  }

  private linked(member: Member, anchors: string[]): Splice {
    const { source, link, restored } = member
    const splice = this.remove(new Splice(anchors, [member.slot], member.depth), source ? [source] : [])
    // A paragraph can outlive its line.
    if (source && this.view.texts.has(source)) {
      splice.link = link
      splice.seenMove = isInPlace(link) ? this.view.order.movedAt(source) : ""
    } else if (!source && restored && !this.view.order.heirs(restored.unit).length) {
      splice.link = Link.MOVE
    }
    return this.restore(splice, member)
  }

  /** Later anchors serve once a fold has dropped the first. */
  private anchors(head: string, old: string[], i: number, j: number): string[] {
    const by = (side: string, n: number) => side + this.view.slots.slotOf(old[n]!)
    const anchors = [...(i < j ? [by("<", i)] : []), i ? by(">", i - 1) : head, ...(j < old.length ? [by("<", j)] : [])]
    return head === TOP || anchors.includes(head) ? anchors : [...anchors, head]
  }

  /** The unit that an earlier save removed and that read as this new member does, with the hash of that. */
  private restorable(plan: Plan, revision: Revision, n: number): Member["restored"] {
    if (this.view.overruled.size) return null // undoing a removal could bring such a line to light
    const hash = (revision === plan.lines ? digest : sentenceDigest)(revision.now[n]!)
    const unit = this.view.removals.gone.get(hash)
    if (!unit || this.restored.has(unit) || this.view.sentences.has(unit) || !plan.isTelling(revision, n)) return null
    const [source, { order, slots }] = [revision.sources.get(n)?.source, this.view]
    const staying = order.heirs(unit).filter((heir) => heir !== source && !plan.isDeleted(heir))
    // Only its dispute lists a nested rewrite whose parent another writer has deleted.
    if (staying.some((heir) => slots.depthOf(slots.slotOf(heir)) > SENTENCE_DEPTH)) return null
    this.restored.add(unit)
    return { unit, hash }
  }

  private restore(splice: Splice, { restored }: Member): Splice {
    if (!restored) return splice
    const undone = this.view.removals.removers.get(restored.unit)!.map(({ stamp }) => stamp)
    splice.removed.push(restored.unit)
    splice.hashes.set(restored.unit, restored.hash)
    splice.restored.set(restored.unit, undone)
    return splice
  }

  private rewrite(unit: string, dropped: string[]): Splice {
    const { texts, sentences, slots, order } = this.view
    const [owner, slot] = [this.owners.get(unit), slots.slotOf(unit)]
    const parts = (sentences.get(unit) ?? []).flatMap((part) => (dropped.includes(part) ? [] : texts.get(part)!))
    const uid = this.add(owner ? sentenceKey(owner, unit) : unit, parts.length ? "" : (texts.get(unit) ?? ""), unit)
    this.addSentences(uid, parts)
    const splice = new Splice([`<${slot}`, owner ? `/${owner}` : TOP], [uid], slots.depthOf(slot) || SENTENCE_DEPTH)
    splice.link = Link.REWRITE
    splice.seenMove = order.movedAt(unit)
    return this.remove(splice, [unit])
  }

  /** Move the lines under a dropped rival behind the kept one, unless they come to stand under it anyway. */
  private adopt(kept: string, dropped: string[], disputed: Set<string>): Splice[] {
    const { slots, lines } = this.view
    const [depth, splice] = [slots.depthOf(slots.slotOf(kept)), new Splice()]
    if (!depth || this.owners.has(kept)) return []
    let [parent, isStray] = ["", false]
    for (const unit of slots.units(TOP).filter((each) => each === kept || lines.has(each))) {
      const own = slots.depthOf(slots.slotOf(unit))
      if (own > depth) {
        if (!isStray || disputed.has(unit)) continue
        const slot = digest(this.stamp + unit)
        splice.slots.push(slot)
        splice.moved.set(slot, unit)
        splice.depths += own
      } else if (dropped.includes(unit)) {
        isStray = own === depth && parent !== kept
      } else if (unit[0] !== BLANK) {
        ;[parent, isStray] = [unit, false]
      }
    }
    return splice.slots.length ? [splice] : []
  }

  private addSentences(line: string, sentences: string[]): void {
    const uids: string[] = []
    for (const sentence of sentences) uids.push(this.add(sentenceKey(line, sentence), sentence, uids.at(-1) ?? line))
    if (uids.length) this.record([new Splice([`/${line}`], uids, SENTENCE_DEPTH.repeat(uids.length))])
  }

  private add(key: string, text: string, previous: string): string {
    const uid = this.mint(key + this.salt) + (this.rank === EDIT ? digest(previous).slice(0, PLACE_LENGTH) : "")
    this.change.added.push(`+${uid} ${text}`)
    return uid
  }

  private mint(first: string): string {
    for (let key = first; ; ) {
      const count = (this.counts.get(key) ?? 0) + 1
      this.counts.set(key, count)
      const name = nameFor(key, count)
      if (!this.usedNames.has(name)) {
        this.usedNames.add(name)
        return name
      }
      // A line that comes back all day need not count all its past lives.
      if (count >= COUNTS_TRIED_MAX) key += this.view.edits.at(-1)?.stamp ?? ""
    }
  }

  private remove(splice: Splice, gone: string[]): Splice {
    const { texts, textRows, sentences } = this.view
    for (const line of gone) {
      const parts = sentences.get(line) ?? []
      for (const unit of [line, ...parts.filter((part) => !this.taken.has(part))]) {
        if (this.removed.has(unit)) continue
        this.removed.add(unit)
        const text = texts.get(unit)
        if (text === undefined) continue
        splice.removed.push(unit)
        this.change.removed.push(...textRows.get(unit)!)
        if (this.owners.has(unit)) splice.hashes.set(unit, sentenceDigest(text))
        else if (unit[0] !== BLANK) {
          splice.hashes.set(unit, digest(withoutPrefix(parts.map((part) => texts.get(part)).join(""), " ") || text))
        }
      }
    }
    return splice
  }

  private record(splices: Splice[], ancestors: Ancestor[] = [], unseen = new Set<string>()): void {
    const leaders = [
      ...splices.flatMap(({ moved }) => [...moved.values()]),
      ...splices.flatMap(({ link, removed }) => (link === Link.REWRITE ? [] : removed)),
    ]
    const followers = new Set(leaders.flatMap((leader) => this.view.order.followers(leader)))
    const seen = [...followers].filter((unit) => !unseen.has(unit))
    if (splices.length)
      this.change.added.push(editRow({ rank: this.rank, stamp: this.stamp, splices, ancestors, seen, namings: [] }))
  }
}
