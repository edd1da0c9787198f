/**
 * The sending half of a session (SPEC.md, "Transfer"). Only a small window is ever unacknowledged.
 *
 * A phone has one peer at a time, so it has nothing to pass on and makes no offers.
 */

import type { Bytes, Hex } from "../bytes.ts"
import { PeerError } from "../errors.ts"
import type { Archive } from "./archive.ts"
import type { Message } from "./messages.ts"

const WINDOW_BYTES = 512 << 10
const BATCH_BYTES = 40 << 10
const CHUNK_BYTES = 40 << 10
const FETCHES_MAX = 8

export class Outbox {
  private readonly plain = new Set<Hex>()
  private readonly withParts = new Set<Hex>()
  private readonly introduced = new Set<Hex>()
  private readonly unacknowledged: { count: number; size: number }[] = []
  private readonly fetches: { part: Hex; offset: number; sealed?: Bytes }[] = []
  private taken = 0
  private lastBatchWithParts = 0
  private peerWaiting = 0

  constructor(private readonly archive: Archive) {}

  /** How many records the peer may lack. */
  get owed(): number {
    const queued = this.plain.size + this.withParts.size
    return this.unacknowledged.reduce((sum, { count }) => sum + count, queued + this.peerWaiting)
  }

  push(ids: Iterable<Hex>): void {
    for (const id of ids) (this.archive.envelope(id)?.parts.length ? this.withParts : this.plain).add(id)
  }

  /** An offer of nothing. It counts as owed until the peer has dealt with all that was sent before it. */
  probe(): Message {
    this.unacknowledged.push({ count: 1, size: 0 })
    return { name: "Offer", ids: [] }
  }

  acknowledge({ taken, waiting }: Message<"Progress">): void {
    const count = taken - this.taken
    if (count < 0 || count > this.unacknowledged.length) throw new PeerError("it acknowledged what was not sent")
    this.unacknowledged.splice(0, count)
    this.taken = taken
    this.peerWaiting = waiting
  }

  fetch({ part, offset }: Message<"Fetch">): void {
    if (this.fetches.length >= FETCHES_MAX) throw new PeerError(`it asked for more than ${FETCHES_MAX} parts at once`)
    this.fetches.push({ part, offset })
  }

  async nextMessage(): Promise<Message | null> {
    const inFlight = this.unacknowledged.reduce((sum, { size }) => sum + size, 0)
    if (this.plain.size && inFlight < WINDOW_BYTES) return this.records(this.plain)
    // The peer holds a record in memory until it has the parts, so these go one batch at a time.
    if (this.withParts.size && !this.plain.size && this.taken >= this.lastBatchWithParts && !this.peerWaiting) {
      this.lastBatchWithParts = this.taken + this.unacknowledged.length + 1
      return this.records(this.withParts)
    }
    return this.chunk()
  }

  private async records(queue: Set<Hex>): Promise<Message> {
    const message: Message<"Records"> = { name: "Records", certificates: [], records: [] }
    let size = 0
    for (const id of queue) {
      if (size >= BATCH_BYTES) break
      queue.delete(id)
      const record = await this.archive.record(id)
      if (!record) continue // a checkpoint has covered it since
      const { author } = record.envelope
      if (!this.introduced.has(author)) message.certificates.push(this.archive.certificate(author)!)
      this.introduced.add(author)
      message.records.push(record.data)
      size += record.data.length
    }
    this.unacknowledged.push({ count: message.records.length, size })
    return message
  }

  private async chunk(): Promise<Message | null> {
    const [request] = this.fetches
    if (!request) return null
    request.sealed ??= await this.archive.part(request.part)
    const { part, offset, sealed } = request
    request.offset += CHUNK_BYTES
    const isLast = !sealed || request.offset >= sealed.length
    if (isLast) this.fetches.shift()
    return sealed
      ? { name: "Chunk", part, data: sealed.subarray(offset, request.offset), isLast }
      : { name: "Gone", part }
  }
}
