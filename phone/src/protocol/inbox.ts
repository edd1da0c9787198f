/**
 * The receiving half of a session (SPEC.md, "Transfer").
 *
 * Nothing is kept before it is verified, a record is stored only after all of its parts, and only what is durable
 * counts as taken. Parts are stored as they arrive, so a film takes no more memory than a note.
 */

import { type Bytes, concat, type Hex, hex, sha256 } from "../bytes.ts"
import { PeerError, RecordError } from "../errors.ts"
import type { Archive } from "./archive.ts"
import { certifiedDevice } from "./keys.ts"
import type { Message } from "./messages.ts"
import { PART_BYTES_MAX, parseRecord, type SealedRecord, verifyRecord } from "./records.ts"
import type { Outline, Selector } from "./skipping.ts"

const FETCHES_AT_ONCE = 4
const WAITING_RECORDS_MAX = 1024
const WAITING_BYTES_MAX = 8 << 20
const CERTIFICATES_MAX = 1 << 14

export class Inbox {
  taken = 0
  private seen = 0
  private readonly certificates = new Map<Hex, Bytes>()
  private readonly admitted = new Map<Hex, SealedRecord>()
  private readonly fetching = new Map<Hex, { chunks: Bytes[]; size: number }>()

  constructor(
    private readonly archive: Archive,
    private readonly soulKey: Hex,
    private readonly selector?: Selector,
  ) {}

  /** After `commit`, the records that wait for parts. */
  get waiting(): number {
    return this.admitted.size
  }

  /** Returns the ids to ask for. */
  takeOffer(ids: Hex[]): Hex[] {
    this.seen++
    return ids.filter((id) => !this.knows(id))
  }

  /** Returns the ids to ask for. */
  takeOutlines(outlines: Outline[]): Promise<Hex[]> {
    if (!this.selector) throw new PeerError("it sent outlines to a device that skips nothing")
    this.seen++
    return this.selector.takeOutlines(outlines)
  }

  async takeRecords(message: Message<"Records">): Promise<void> {
    this.seen++
    for (const certificate of message.certificates) {
      const device = await certifiedDevice(this.soulKey, certificate)
      if (!device) throw new PeerError("it sent a certificate that this soul did not issue")
      this.certificates.set(device, certificate)
      if (this.certificates.size > CERTIFICATES_MAX) throw new PeerError("it sent too many certificates")
    }
    try {
      await Promise.all(message.records.map(parseRecord).map((record) => this.admit(record)))
    } catch (error) {
      throw error instanceof RecordError ? new PeerError(`it sent a bad record: ${error.message}`) : error
    }
  }

  async takeChunk({ part, data, isLast }: Message<"Chunk">): Promise<void> {
    const begun = this.fetching.get(part)
    if (!begun) throw new PeerError("it sent a part that was not asked for")
    if (data.length) begun.chunks.push(data)
    begun.size += data.length
    if (begun.size > PART_BYTES_MAX) throw new PeerError("it sent a part that is too long")
    if (!isLast) return
    const sealed = concat(...begun.chunks)
    if (hex(sha256(sealed)) !== part) throw new PeerError("it sent a part that does not match its hash")
    this.fetching.delete(part)
    await this.archive.addPart(part, sealed)
  }

  /** The peer has replaced the records that list this part by a checkpoint, which it will send. */
  takeGone(part: Hex): void {
    this.fetching.delete(part)
    for (const [id, record] of this.admitted) if (this.missing(record).includes(part)) this.admitted.delete(id)
  }

  /** Store all complete records in one transaction. */
  async commit(): Promise<void> {
    const complete = [...this.admitted.values()].filter((record) => !this.missing(record).length)
    if (complete.length) await this.archive.add(complete, this.certificates)
    for (const { id } of complete) this.admitted.delete(id)
    // A covered record's parts may hold what was forgotten, so they are not even fetched.
    for (const [id, { envelope }] of this.admitted) if (this.archive.isCovered(envelope)) this.admitted.delete(id)
    const waitingBytes = [...this.admitted.values()].reduce((sum, record) => sum + record.data.length, 0)
    if (this.waiting > WAITING_RECORDS_MAX || waitingBytes > WAITING_BYTES_MAX) {
      throw new PeerError("too many of its records wait for their parts")
    }
    this.taken = this.seen
  }

  /** Parts of the smallest records first, so that a long note does not wait for a film. */
  nextFetches(): Hex[] {
    const lists = [...this.admitted.values()].map((record) => this.missing(record))
    const wanted = new Set(lists.sort((a, b) => a.length - b.length).flat())
    const parts = [...wanted].filter((part) => !this.fetching.has(part)).slice(0, FETCHES_AT_ONCE - this.fetching.size)
    for (const part of parts) this.fetching.set(part, { chunks: [], size: 0 })
    return parts
  }

  private async admit(record: SealedRecord): Promise<void> {
    if (this.knows(record.id)) return
    if (!this.certificates.has(record.envelope.author)) throw new RecordError("its author has no certificate")
    await verifyRecord(record, this.soulKey)
    this.admitted.set(record.id, record)
  }

  private knows(id: Hex): boolean {
    return this.archive.ids.has(id) || Boolean(this.selector?.ids.has(id))
  }

  private missing(record: SealedRecord): Hex[] {
    return record.envelope.parts.filter((part) => !this.archive.hasPart(part))
  }
}
