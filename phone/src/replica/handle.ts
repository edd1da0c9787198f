/**
 * One document, rebuilt from its records (SPEC.md, "Applying records").
 *
 * A record is applied only after all that it follows. An update that makes no sense counts as an empty change on every
 * device alike. Each handle writes as a Yjs client and a writer of its own, so no position is ever used twice.
 */

import { type Bytes, type Hex, hex, random } from "../bytes.ts"
import { Document } from "../crdt/document.ts"
import { Header } from "../crdt/header.ts"
import { Rows } from "../crdt/rows.ts"
import { sortedBy } from "../crdt/strings.ts"
import { RecordError } from "../errors.ts"
import { attachedParts, type Body } from "../protocol/bodies.ts"
import { deviceId } from "../protocol/keys.ts"
import { type Envelope, isCheckpoint, type Position, WRITER_BYTES } from "../protocol/records.ts"

/** For each writer, how many of its records are in a document. */
export type Vector = Map<Hex, number>

export interface OpenRecord {
  id: Hex
  envelope: Envelope
  body: Body
}

export function includes(vector: Vector, [writer, counter]: Position): boolean {
  return (vector.get(writer) ?? 0) >= counter
}

export function positionOf({ envelope }: OpenRecord): Position {
  return [envelope.writer, envelope.counter]
}

export class DocumentHandle {
  readonly writer = hex(random(WRITER_BYTES))
  readonly rows = new Rows()
  /** The ids of all records that it was given, the unreadable ones too. */
  readonly seen = new Set<Hex>()
  readonly applied: OpenRecord[] = []
  pending: OpenRecord[] = []
  vector: Vector = new Map()
  /** The records that no other follows. Everything applied is one of them, or behind one. */
  heads: Vector = new Map()
  /** The parts of each attachment, by its digest. */
  readonly partsOf = new Map<Hex, Hex[]>()
  timeMs = 0
  sizeBytes = 0
  fault = ""
  private rendered?: { rows: ReadonlySet<string>; document: Document }

  /** `path` is empty while no record tells it, as after it was forgotten. */
  constructor(
    readonly tag: Hex,
    public path: string,
    readonly updateOf: (record: OpenRecord) => Promise<Bytes>,
  ) {}

  get document(): Document {
    const rows = this.rows.all
    if (this.rendered?.rows !== rows) this.rendered = { rows, document: new Document(this.path, rows) }
    return this.rendered.document
  }

  /** Cheaper than a look at the document. */
  get hasFile(): boolean {
    return new Header([...this.rows.all].filter((row) => row.startsWith("!v"))).versions.length > 0
  }

  /** The same version without its records, to be edited while this one moves on. */
  fork(updateOf = this.updateOf): DocumentHandle {
    const fork = new DocumentHandle(this.tag, this.path, updateOf)
    fork.rows.apply(this.rows.state())
    for (const [digest, parts] of this.partsOf) fork.partsOf.set(digest, parts)
    return Object.assign(fork, { vector: new Map(this.vector), heads: new Map(this.heads), timeMs: this.timeMs })
  }

  /** An earlier version, to be edited. Null if a checkpoint has replaced its records. */
  async at(version: Vector): Promise<DocumentHandle | null> {
    const past = new DocumentHandle(this.tag, this.path, this.updateOf)
    await past.feed(this.applied.filter((record) => includes(version, positionOf(record))))
    return [...version].every((position) => includes(past.vector, position)) ? past : null
  }

  async feed(records: OpenRecord[]): Promise<void> {
    // A record's time is above that of all it follows, so one pass in this order is enough for honest authors.
    const order = (it: OpenRecord) => [Number(!isCheckpoint(it.envelope)), it.body.time, positionOf(it)]
    this.pending = sortedBy([...this.pending, ...records], order)
    for (let before = 0; this.pending.length !== before; ) {
      before = this.pending.length
      for (const record of this.pending.splice(0)) {
        if (includes(this.vector, positionOf(record))) continue
        if (this.isReady(record)) await this.apply(record)
        else this.pending.push(record)
      }
    }
  }

  /** Count a record that `rows` already holds. */
  note(record: OpenRecord): void {
    const { envelope, body } = record
    const [follows, covered] = [new Map(body.follows), new Map(envelope.covers)]
    let [behind, heads] = [follows, [positionOf(record)]]
    if (isCheckpoint(envelope)) {
      // A checkpoint only stands in for what it covers: later records follow those, and never the checkpoint.
      heads = body.follows.filter((head) => !includes(this.vector, head) && includes(covered, head))
      behind = new Map(envelope.covers.map(([writer, n]) => [writer, follows.get(writer) === n ? n - 1 : n]))
    }
    this.heads = new Map([...this.heads].filter((head) => !includes(behind, head)).concat(heads))
    for (const position of [...covered, positionOf(record)]) {
      if (!includes(this.vector, position)) this.vector.set(...position)
    }
    for (const [digest, parts] of attachedParts(envelope, body)) this.partsOf.set(digest, parts)
    this.timeMs = Math.max(this.timeMs, body.time)
    this.path ||= body.path
    this.seen.add(record.id)
    this.applied.push(record)
  }

  /** Report a record that is left out. Any error but a `RecordError` is not the record's fault, and propagates. */
  blame({ author }: Envelope, error: unknown): void {
    if (!(error instanceof RecordError)) throw error
    this.fault = `A change from device ${deviceId(author)} is left out: ${error.message}.`
  }

  private isReady({ envelope, body }: OpenRecord): boolean {
    const needs: Position[] = [...body.follows, [envelope.writer, envelope.counter - 1]]
    return isCheckpoint(envelope) || needs.every((position) => includes(this.vector, position))
  }

  private async apply(record: OpenRecord): Promise<void> {
    try {
      const update = await this.updateOf(record)
      this.rows.apply(update)
      this.sizeBytes += update.length
    } catch (error) {
      this.blame(record.envelope, error)
    }
    this.note(record)
  }
}
