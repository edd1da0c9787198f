/**
 * This phone's copy of the soul: documents out of records, and records out of edits.
 *
 * An edit is recorded against the version that it was made from, never against a newer one.
 */

import { type Bytes, concat, EMPTY, type Hex, hex, pieces, sha256 } from "../bytes.ts"
import { type Stamp, writeStamp } from "../crdt/kind.ts"
import { readTable, writeTable } from "../crdt/table.ts"
import { RecordError } from "../errors.ts"
import {
  type Body,
  INLINE_BYTES_MAX,
  openBody,
  PART_CONTENT_BYTES,
  sealRecord,
  TIME_MS_MAX,
} from "../protocol/bodies.ts"
import { decompress, frame } from "../protocol/compression.ts"
import { deviceId, type Keys, mayPredateFormat2, seal, tagOf, unseal } from "../protocol/keys.ts"
import { type Envelope, FORMAT } from "../protocol/records.ts"
import type { Entry } from "./database.ts"
import { DocumentHandle, type OpenRecord } from "./handle.ts"
import type { Store } from "./store.ts"

const CACHED_DOCUMENTS_MAX = 128
const CACHED_BYTES_MAX = 8 << 20
const DAMAGED = "this phone's copy is damaged, so unpair it and pair it again"

export interface Edit {
  /** The latest forget rules that had been carried out on what the user saw. */
  knows: Hex[]
  /** Changes the base's rows, and returns the update. */
  make(stamp: Stamp): Bytes
}

export class Replica {
  /** Least recently used first. */
  readonly cache = new Map<Hex, DocumentHandle>()

  constructor(
    readonly store: Store,
    readonly keys: Keys,
  ) {}

  /** The document as it is now. One without records is empty. */
  async open(path: string): Promise<DocumentHandle> {
    return this.openTag(await tagOf(this.keys, path), path)
  }

  async openTag(tag: Hex, path = ""): Promise<DocumentHandle> {
    const handle = this.cache.get(tag) ?? new DocumentHandle(tag, path, (record) => this.updateOf(record))
    this.cache.delete(tag) // so that a failure leaves no half-fed handle behind
    const fresh = this.store.entries(tag).filter(({ id }) => !handle.seen.has(id))
    await handle.feed((await Promise.all(fresh.map((entry) => this.openRecord(entry, handle)))).flat())
    if (handle.applied.some(({ body }) => body.path)) this.remember(handle)
    return handle
  }

  async table(path: string): Promise<Map<string, string>> {
    return readTable((await this.open(path)).rows)
  }

  async put(path: string, values: ReadonlyMap<string, string>, knows: Hex[] = []): Promise<void> {
    const base = await this.open(path)
    await this.edit(base, { knows, make: () => writeTable(base.rows, values) })
  }

  /** Make an edit durable. If this fails, `base` holds a change that the store lacks, and must not be used again. */
  async edit(base: DocumentHandle, { knows, make }: Edit): Promise<void> {
    const { keys } = this
    const { tag, writer, path } = base
    const clock = Math.min(Math.max(Date.now(), 0), TIME_MS_MAX)
    const time = Math.min(Math.max(clock, base.timeMs + 1), TIME_MS_MAX)
    try {
      const update = make(writeStamp(time, deviceId(keys.deviceKey)))
      const packed = frame(update)
      const updateParts = packed.length > INLINE_BYTES_MAX ? await this.addParts(packed) : []
      // A concurrent checkpoint may have let go of the blobs that the update names again.
      const rows = base.partsOf.size ? new TextDecoder().decode(update) : ""
      const attached = [...base.partsOf].filter(([digest]) => rows.includes(`blob ${digest}`))
      const counter = (base.vector.get(writer) ?? 0) + 1
      const parts = [...updateParts, ...attached.flatMap(([, hashes]) => hashes)]
      const envelope: Envelope = { format: FORMAT, tag, author: keys.deviceKey, writer, counter, parts, covers: [] }
      const body: Body = {
        path,
        time,
        follows: [...base.heads].filter(([other]) => other !== writer),
        update: updateParts.length ? EMPTY : packed,
        updateParts: updateParts.length,
        attachments: attached.map(([digest, hashes]) => [digest, hashes.length]),
        clock: clock === time ? undefined : clock,
        knows,
        erases: [],
        isDeleted: !path.startsWith("/") && !base.hasFile,
      }
      const record = await sealRecord(envelope, body, keys)
      await this.store.add([record], new Map([[keys.deviceKey, keys.certificate]]), true)
      base.note({ id: record.id, envelope, body })
    } catch (error) {
      this.cache.delete(tag)
      throw error
    }
  }

  /** Seal an old soul's record anew, in its place in its document (SPEC.md, "Rotation"). */
  async adopt(old: Replica, tag: Hex, { envelope, body }: OpenRecord): Promise<void> {
    const { keys } = this
    const parts = []
    for await (const piece of old.stream(envelope.parts)) parts.push(...(await this.addParts(piece)))
    const author = body.author ?? envelope.author
    const record = await sealRecord(
      { ...envelope, tag, author: keys.deviceKey, parts },
      { ...body, author: author === keys.deviceKey ? undefined : author },
      keys,
    )
    await this.store.add([record], new Map([[keys.deviceKey, keys.certificate]]), true)
  }

  /** Content in parts, opened one at a time. */
  async *stream(parts: Hex[]): AsyncIterable<Bytes> {
    for (const hash of parts) {
      const sealed = await this.store.part(hash)
      if (!sealed) throw new RecordError(DAMAGED)
      yield await unseal(this.keys.parts, sealed)
    }
  }

  async join(parts: Hex[]): Promise<Bytes> {
    const opened = []
    for await (const piece of this.stream(parts)) opened.push(piece)
    return concat(...opened)
  }

  private async addParts(content: Bytes): Promise<Hex[]> {
    const hashes = []
    for (const piece of pieces(content, PART_CONTENT_BYTES)) {
      const sealed = await seal(this.keys.parts, piece)
      hashes.push(hex(sha256(sealed)))
      await this.store.addPart(hashes.at(-1)!, sealed)
    }
    return hashes
  }

  private async openRecord({ id, envelope }: Entry, handle: DocumentHandle): Promise<OpenRecord[]> {
    handle.seen.add(id)
    try {
      const record = await this.store.record(id)
      if (record?.id !== id) throw new RecordError(DAMAGED)
      return [{ id, envelope, body: await openBody(record, this.keys) }]
    } catch (error) {
      handle.blame(envelope, error)
      return []
    }
  }

  private async updateOf({ envelope, body }: OpenRecord): Promise<Bytes> {
    const packed = body.updateParts ? await this.join(envelope.parts.slice(0, body.updateParts)) : body.update
    return decompress(packed, envelope.format === 1 && mayPredateFormat2(this.keys))
  }

  private remember(handle: DocumentHandle): void {
    let sizeBytes = [...this.cache.values()].reduce((sum, each) => sum + each.sizeBytes, 0)
    for (const [tag, oldest] of this.cache) {
      if (this.cache.size < CACHED_DOCUMENTS_MAX && sizeBytes <= CACHED_BYTES_MAX) break
      this.cache.delete(tag)
      sizeBytes -= oldest.sizeBytes
    }
    this.cache.set(handle.tag, handle)
  }
}
