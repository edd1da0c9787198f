/**
 * The reader of the text kind (FORMAT.md, "Text").
 *
 * A file is a list of *units*, its lines. A long line of prose is an empty unit that owns a list of sentences. Text rows
 * say what each unit reads, and edit rows, replayed in order, say where it stands and whether it was removed.
 */

import { addTo, compare, withoutPrefix } from "../strings.ts"
import { addedBy, EDIT, type Edit, inReplayOrder, NAME_LENGTH, nameOf, readEdit, TOP } from "./edits.ts"
import { type Arrangement, Nesting } from "./nesting.ts"
import { Order } from "./order.ts"
import { type Dispute, Removals } from "./removals.ts"
import { findTwins } from "./twins.ts"

/** Starts the row of a contest that is settled. */
export const SETTLED = "="

export class View {
  readonly edits: Edit[]
  readonly removals = new Removals()
  readonly order = new Order(this.removals.removers)
  readonly slots = this.order.slots
  readonly nesting = new Nesting()
  /** Of the units that no edit removed. */
  readonly texts = new Map<string, string>()
  readonly textRows = new Map<string, string[]>()
  /** Texts of removed units, which the remover had not seen. */
  readonly deadRows: string[] = []
  /** The lines that show, in order, with what they read. */
  readonly lines: Map<string, string>
  /** The same in the order of the slots. A save is diffed against this, and so moves the strays for good. */
  readonly placed = new Map<string, string>()
  readonly arrangement: Arrangement
  /** By line. */
  readonly sentences = new Map<string, string[]>()
  /** Those that are not settled, by the id of their contest. */
  readonly disputes: Map<string, Dispute[]>
  /** Lines that stand but do not show, each with the one that shows instead. */
  readonly overruled: Map<string, string>

  private imported = new Set<string>()
  /** Uids of twins, with the unit that they mean. */
  private aliases = new Map<string, string>()

  constructor(private readonly rows: ReadonlySet<string>) {
    this.edits = this.readEdits()
    for (const edit of this.edits) {
      for (const splice of edit.splices) this.removals.note(splice)
      this.order.apply(edit)
      this.nesting.note(edit)
    }
    for (const row of rows) if (row.startsWith("+")) this.addText(row)
    this.disputes = new Map([...this.removals.disputes()].filter(([id]) => !this.isSettled(id)))
    this.overruled = this.removals.overruled(this.texts, this.slots, [...this.disputes.values()].flat())
    this.layOut()
    const [units, texts] = [[...this.placed.keys()], [...this.placed.values()]]
    this.arrangement = this.nesting.arrange(units, texts)
    this.lines = new Map(this.arrangement.order.map((n) => [units[n]!, texts[n]!]))
  }

  isSettled(id: string): boolean {
    return this.rows.has(SETTLED + id)
  }

  private unit(uid: string): string {
    return this.imported.has(nameOf(uid)) ? nameOf(uid) : (this.aliases.get(uid) ?? uid)
  }

  /** What a uid means depends on all edits, so some are read twice. */
  private readEdits(): Edit[] {
    const read = (rows: string[]) => rows.flatMap((row) => readEdit(row, (uid) => this.unit(uid)) ?? [])
    const rows = inReplayOrder(this.rows)
    const imports = read(rows.filter((row) => row[1] !== EDIT))
    this.imported = new Set(imports.flatMap(addedBy).filter((uid) => uid.length === NAME_LENGTH))
    const edits = read(rows)
    this.aliases = findTwins(edits)
    return this.aliases.size ? read(rows) : edits
  }

  private addText(row: string): void {
    const uid = row.slice(1).split(" ", 1)[0]!
    const [unit, text] = [this.unit(uid), row.slice(uid.length + 2)]
    if (this.removals.removers.has(unit)) {
      this.deadRows.push(row)
      return
    }
    addTo(this.textRows, unit, row)
    if (compare(text, this.texts.get(unit) ?? "") >= 0) this.texts.set(unit, text)
  }

  private layOut(): void {
    for (const line of this.slots.paragraphs) {
      const standing = this.slots.units(`/${line}`).filter((unit) => this.texts.has(unit))
      if (standing.length) this.sentences.set(line, standing)
    }
    for (const line of this.slots.units(TOP).concat(this.slots.unplaced())) {
      const sentences = this.sentences.get(line)?.map((unit) => this.texts.get(unit))
      const text = sentences ? withoutPrefix(sentences.join(""), " ") : this.texts.get(line)
      if (text !== undefined && !this.overruled.has(line)) this.placed.set(line, text)
    }
  }
}
