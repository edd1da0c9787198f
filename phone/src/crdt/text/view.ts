/**
 * The reader of the text kind (FORMAT.md, "Text").
 *
 * A file is a list of *units*, its lines. A long line of prose is an empty unit that owns a list of sentences. Text rows
 * say what each unit reads, and edit rows, replayed in order, say where it stands and whether it was removed.
 */

import { readStamp, STAMP_PATTERN, type Stamp } from "../kind.ts"
import { addTo, compare, sortedBy, withoutPrefix } from "../strings.ts"

export const NAME_LENGTH = 8
/** Starts the uid of a blank line. */
export const BLANK = "."
export const TOP = ">"
/** The ranks of edits, in the order of their replay. */
export const [FOLD, IMPORT, EDIT] = ["0", "1", "2"]

const EDIT_ROW = new RegExp(String.raw`^@([012])(${STAMP_PATTERN}) ([-\w.,<>~/]*) ([-\w.,]*) ([-\w.,]*)$`)

export interface Edit {
  row: string
  rank: string
  stamp: Stamp
  anchors: string[]
  added: string[]
  removed: string[]
}

export class View {
  readonly edits: Edit[]
  readonly removers = new Map<string, Edit[]>()
  /** Of the units that stand. */
  readonly texts = new Map<string, string>()
  readonly textRows = new Map<string, string[]>()
  /** Texts of removed units, which the remover had not seen. */
  readonly deadRows: string[] = []
  /** The lines that show, in order, with what they read. */
  readonly lines = new Map<string, string>()
  /** By line. */
  readonly sentences = new Map<string, string[]>()
  /** Lines that stand but do not show, each with the one that shows instead. */
  readonly overruled = new Map<string, string>()

  private readonly imported: Set<string>
  // Each list is a ring through its head: TOP, or "/" and a line.
  private readonly after = new Map([[TOP, TOP]])
  private readonly before = new Map([[TOP, TOP]])
  private readonly paragraphs = new Set<string>()

  constructor(rows: ReadonlySet<string>) {
    const written = [...rows].flatMap(parseEdit).sort((a, b) => (a.row < b.row ? -1 : 1))
    const imports = written.flatMap(({ rank, added }) => (rank === EDIT ? [] : added))
    this.imported = new Set(imports.filter((uid) => uid.length === NAME_LENGTH))
    this.edits = written.map((edit) => ({
      ...edit,
      anchors: edit.anchors.map((anchor) => anchor[0] + this.unit(anchor.slice(1))),
      added: edit.added.map((uid) => this.unit(uid)),
      removed: edit.removed.map((uid) => this.unit(uid)),
    }))
    for (const edit of this.edits) {
      if (edit.added.length) this.link(this.cursor(edit.anchors), edit.added)
      for (const unit of edit.removed) addTo(this.removers, unit, edit)
    }
    for (const row of rows) if (row.startsWith("+")) this.addText(row)
    this.overrule()
    this.layOut()
  }

  /** For each unit that several edits removed, those of them that put something in its place. */
  replacements(): Edit[][] {
    const contested = [...this.removers].filter(([unit, edits]) => edits.length > 1 && unit[0] !== BLANK)
    return sortedBy(contested, ([unit]) => unit).map(([, edits]) => edits.filter(({ added }) => added.length))
  }

  private unit(uid: string): string {
    const name = uid.slice(0, NAME_LENGTH)
    return this.imported.has(name) ? name : uid
  }

  /** The unit after which an edit adds, by the first of its anchors that is known. */
  private cursor(anchors: string[]): string {
    for (const anchor of anchors) {
      const side = anchor[0]!
      let unit = anchor.slice(1)
      if (anchor === TOP) return TOP
      if (!/^[^>/]/.test(unit)) continue
      if (side === "/") {
        if (!this.paragraphs.has(unit)) for (const ring of [this.after, this.before]) ring.set(anchor, anchor)
        this.paragraphs.add(unit)
        return anchor
      }
      if ("<>~".includes(side) && this.after.has(unit)) {
        while (side === "~" && !/^[.>/]/.test(this.after.get(unit)!)) unit = this.after.get(unit)!
        return side === "<" ? this.before.get(unit)! : unit
      }
    }
    const last = this.before.get(TOP)!
    return last[0] === BLANK ? this.before.get(last)! : last
  }

  private link(start: string, units: string[]): void {
    let cursor = start
    for (const unit of units) {
      if (!this.after.has(unit)) {
        const following = this.after.get(cursor)!
        this.after.set(cursor, unit).set(unit, following)
        this.before.set(following, unit).set(unit, cursor)
      }
      cursor = unit
    }
  }

  private addText(row: string): void {
    const uid = row.slice(1).split(" ", 1)[0]!
    const [unit, text] = [this.unit(uid), row.slice(uid.length + 2)]
    if (this.removers.has(unit)) {
      this.deadRows.push(row)
      return
    }
    addTo(this.textRows, unit, row)
    if (compare(text, this.texts.get(unit) ?? "") >= 0) this.texts.set(unit, text)
  }

  /** A device that rewrote a line twice, as after a restore from a backup, means its later word. */
  private overrule(): void {
    for (const edits of this.replacements()) {
      const rewrites = edits.flatMap((edit) => this.lastRewrite(edit) ?? [])
      const lines = sortedBy(rewrites, ({ stamp, added }) => [stamp, added]).map(({ added }) => added[0]!)
      const devices = new Set(rewrites.map(({ stamp }) => readStamp(stamp).device))
      if (devices.size === 1 && new Set(lines.map((line) => this.texts.get(line))).size === edits.length) {
        for (const line of lines.slice(0, -1)) this.overruled.set(line, lines.at(-1)!)
      }
    }
  }

  /** Follow a line through one device's rewrites of one plain line by another, to the one that stands. */
  private lastRewrite(first: Edit): Edit | null {
    for (let edit = first; edit.added.length === 1 && edit.removed.length === 1; ) {
      const line = edit.added[0]!
      if (readStamp(edit.stamp).device !== readStamp(first.stamp).device) break
      if (line[0] === BLANK || this.paragraphs.has(line) || edit.anchors.some((anchor) => anchor[0] === "/")) break
      if (this.texts.has(line)) return edit
      const [heir, another] = this.removers.get(line) ?? []
      if (!heir || another || heir.row <= edit.row) break
      edit = heir
    }
    return null
  }

  private layOut(): void {
    for (const line of this.paragraphs) {
      const standing = this.walk(`/${line}`).filter((unit) => this.texts.has(unit))
      if (standing.length) this.sentences.set(line, standing)
    }
    const unplaced = [...this.paragraphs].filter((line) => !this.after.has(line)).sort()
    for (const line of this.walk(TOP).concat(unplaced)) {
      const sentences = this.sentences.get(line)?.map((unit) => this.texts.get(unit))
      const text = sentences ? withoutPrefix(sentences.join(""), " ") : this.texts.get(line)
      if (text !== undefined && !this.overruled.has(line)) this.lines.set(line, text)
    }
  }

  /** All units of a list, the removed ones too. */
  private walk(head: string): string[] {
    const units = []
    for (let unit = this.after.get(head)!; unit !== head; unit = this.after.get(unit)!) units.push(unit)
    return units
  }
}

function parseEdit(row: string): Edit[] {
  const match = EDIT_ROW.exec(row)
  if (!match) return []
  const list = (group: number) => match[group]!.split(",").filter(Boolean)
  return [{ row, rank: match[1]!, stamp: match[2]!, anchors: list(3), added: list(4), removed: list(5) }]
}
