/**
 * The writer of the text kind: the rows that turn a view into new lines (FORMAT.md, "How soulchain writes text").
 *
 * It names units exactly as soulchain_crdt/text/draft.py does. So when a phone and a laptop both begin the same daily
 * note, their headings are one unit. Folding old edits is left to the computers.
 */

import { sha256, utf8 } from "../../bytes.ts"
import { type Change, readStamp, type Stamp, writeStamp } from "../kind.ts"
import { addTo, greatest, isBlank } from "../strings.ts"
import { diff, type Hunk } from "./diff.ts"
import type { Outline } from "./outline.ts"
import { BLANK, EDIT, FOLD, IMPORT, NAME_LENGTH, TOP, type View } from "./view.ts"

const PLACE_LENGTH = 4
const COUNTS_TRIED_MAX = 64
const TIME_MS_MAX = 2 ** 48 - 1

export function digest(text: string): string {
  const head = String.fromCharCode(...sha256(utf8(text)).subarray(0, 6))
  return btoa(head).replaceAll("+", "-").replaceAll("/", "_")
}

export class Draft {
  readonly change: Change
  readonly removed = new Set<string>()
  private readonly rank: string
  private readonly stamp: Stamp
  private readonly salt: string
  private readonly usedNames: Set<string>
  private readonly counts = new Map<string, number>()

  constructor(
    private readonly view: View,
    stamp: Stamp,
  ) {
    const [first, latest] = [view.edits[0], view.edits.at(-1)]
    const { timeMs, device } = readStamp(stamp)
    const earliestMs = latest ? Math.min(readStamp(latest.stamp).timeMs + 1, TIME_MS_MAX) : 0
    this.change = { added: [], removed: [...view.deadRows] }
    this.rank = first ? EDIT : IMPORT
    this.stamp = writeStamp(Math.max(timeMs, earliestMs), device) // a save must be replayed last
    // A fold forgets names that a concurrent edit may still remove, so none may be used again.
    this.salt = first?.rank === FOLD ? first.stamp : ""
    const mentioned = view.edits.flatMap(({ added, removed }) => added.concat(removed))
    this.usedNames = new Set(mentioned.map((unit) => unit.slice(0, NAME_LENGTH)))
  }

  /** Turn what shows into the outline's lines. */
  write(outline: Outline): void {
    const old = [...this.view.lines.keys()]
    const { lines, keys } = outline
    const heirs = this.heirs(outline)
    const hunks = this.diffLines(lines, heirs)
    const moved = this.moved(lines, hunks)
    for (const [i, j, k, m] of hunks) {
      const added = []
      let previous = digest([old[i - 1] ?? "", ...lines.slice(k, m)].join("\n"))
      for (let n = k; n < m; n++) {
        previous = this.addLine(keys[n]!, lines[n]!, outline.sentences(n), moved.get(lines[n]!) ?? previous)
        added.push(previous)
        heirs.delete(n)
      }
      this.splice(TOP, old, i, j, added)
    }
    for (const [n, line] of heirs) this.writeSentences(line, outline.sentences(n))
  }

  /** Remove `dropped`, and write `kept` anew: two opposite choices must not remove both rivals. */
  choose(kept: string[], dropped: string[]): void {
    const { lines, texts, sentences } = this.view
    const owners = new Map([...sentences].flatMap(([line, parts]) => parts.map((part) => [part, line])))
    const runs = new Map<string, string[]>()
    for (const unit of kept) addTo(runs, owners.has(unit) ? `/${owners.get(unit)}` : TOP, unit)
    const gone = [...kept, ...dropped]
    for (const [head, run] of runs) {
      const added = run.map((unit) => {
        if (head !== TOP) return this.add(sentenceKey(owners.get(unit)!, unit), texts.get(unit)!, unit)
        const parts = (sentences.get(unit) ?? []).flatMap((part) => (dropped.includes(part) ? [] : texts.get(part)!))
        return this.addLine(unit, lines.get(unit) ?? texts.get(unit)!, parts, unit)
      })
      this.record([`<${run[0]}`, head], added, gone.splice(0))
    }
  }

  /** Remove those of a conflict's units that do not show, once it is settled. */
  dropOverruled(units: string[]): void {
    const hidden = units.filter((unit) => this.view.overruled.has(unit) && !this.removed.has(unit))
    if (hidden.length) this.record([], [], hidden)
  }

  /** For each new line that shares a sentence with a paragraph that changed, that paragraph's unit. */
  private heirs(outline: Outline): Map<number, string> {
    const { lines, texts, sentences } = this.view
    const [had, wanted] = [new Set(lines.values()), new Set(outline.lines)]
    const owners = new Map<string, string[]>()
    for (const [line, text] of lines) {
      for (const part of wanted.has(text) ? [] : (sentences.get(line) ?? [])) {
        const known = owners.get(texts.get(part)!) ?? []
        if (known.at(-1) !== line) owners.set(texts.get(part)!, [...known, line])
      }
    }
    const [heirs, taken] = [new Map<number, string>(), new Set<string>()]
    for (const [n, line] of outline.lines.entries()) {
      const shared = (had.has(line) ? [] : outline.sentences(n)).map((sentence) => owners.get(sentence) ?? [])
      const sole = shared.filter((each) => each.length === 1).flat()
      const votes = (owner: string) => sole.filter((each) => each === owner).length
      // A sentence that several paragraphs have only breaks a tie.
      const tied = shared.find((each) => each.length > 1) ?? []
      const heir =
        greatest([...new Set(sole)].reverse(), votes) ?? tied.find((owner) => !taken.has(owner)) ?? tied.at(-1)
      if (heir) {
        heirs.set(n, heir)
        taken.add(heir)
      }
    }
    return heirs
  }

  /** A paragraph and its heir count as equal, by a token that no line can be. */
  private diffLines(lines: string[], heirs: Map<number, string>): Hunk[] {
    const edited = new Set(heirs.values())
    return diff(
      [...this.view.lines].map(([line, text]) => (edited.has(line) ? `\n${line}` : text)),
      lines.map((text, n) => (heirs.has(n) ? `\n${heirs.get(n)}` : text)),
    )
  }

  /** The units that leave one place, by the text with which they turn up in exactly one other. */
  private moved(lines: string[], hunks: Hunk[]): Map<string, string> {
    const old = [...this.view.lines]
    const arrivals = new Map<string, number>()
    for (const text of hunks.flatMap(([, , k, m]) => lines.slice(k, m)))
      arrivals.set(text, (arrivals.get(text) ?? 0) + 1)
    const gone = hunks.flatMap(([i, j]) => old.slice(i, j))
    return new Map(
      gone.flatMap(([line, text]) => (line[0] !== BLANK && arrivals.get(text) === 1 ? [[text, line]] : [])),
    )
  }

  private addLine(key: string, line: string, sentences: string[], previous: string): string {
    const sort = isBlank(line) ? BLANK : sentences.length ? "/" : "+"
    const uid = this.add(sort + key, sentences.length ? "" : line, previous)
    if (sentences.length) this.writeSentences(uid, sentences)
    return uid
  }

  private writeSentences(line: string, sentences: string[]): void {
    const old = this.view.sentences.get(line) ?? []
    const texts = old.map((unit) => this.view.texts.get(unit)!)
    for (const [i, j, k, m] of diff(texts, sentences)) {
      const run = [old[i - 1] ?? line]
      for (const sentence of sentences.slice(k, m))
        run.push(this.add(sentenceKey(line, sentence), sentence, run.at(-1)!))
      this.splice(`/${line}`, old, i, j, run.slice(1))
    }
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
      const hashed = digest(`${key}\n${count}`)
      const name = key[0] === BLANK ? BLANK + hashed.slice(1) : hashed
      if (!this.usedNames.has(name)) {
        this.usedNames.add(name)
        return name
      }
      // A line that comes back all day need not count all its past lives.
      if (count >= COUNTS_TRIED_MAX) key += this.view.edits.at(-1)?.stamp ?? ""
    }
  }

  /** Later anchors serve once a fold has dropped the first. */
  private splice(head: string, old: string[], i: number, j: number, added: string[]): void {
    const after = i ? `>${old[i - 1]}` : head
    const before = j < old.length ? [`<${old[j]}`] : []
    let anchors = [after, ...before]
    if (i < j) anchors = [`<${old[i]}`, ...anchors]
    // A new section yields to lines that others add to the one above.
    else if (i && added[0]![0] === BLANK && old[i]?.[0] === BLANK) anchors = [`~${old[i - 1]}`, ...before]
    if (head !== TOP && !anchors.includes(head)) anchors.push(head)
    this.record(added.length ? anchors : [], added, old.slice(i, j))
  }

  private record(anchors: string[], added: string[], gone: string[]): void {
    const units = new Set(gone.flatMap((line) => [line, ...(this.view.sentences.get(line) ?? [])]))
    for (const unit of units) {
      this.removed.add(unit)
      this.change.removed.push(...(this.view.textRows.get(unit) ?? []))
    }
    const removed = [...units].filter((unit) => this.view.texts.has(unit))
    this.change.added.push(`@${this.rank}${this.stamp} ${anchors.join()} ${added.join()} ${removed.join()}`)
  }
}

function sentenceKey(line: string, sentence: string): string {
  return ` ${line.slice(0, NAME_LENGTH)}${sentence}`
}
