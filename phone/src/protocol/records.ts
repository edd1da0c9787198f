/** The outside of a record, which any node can check (SPEC.md, "Records"). */

import { type Bytes, bigEndian, concat, fromBigEndian, type Hex, hex, sha256, unhex, utf8 } from "../bytes.ts"
import { RecordError } from "../errors.ts"
import { isSigned, type Keys, SEAL_OVERHEAD_BYTES, sign } from "./keys.ts"

/** Of the records that are written here. Those of every earlier format are read too. */
export const FORMAT = 2
export const WRITER_BYTES = 8
export const PART_BYTES_MAX = 1 << 20
const RECORD_BYTES_MAX = 1 << 20
const SIGNATURE_BYTES = 64

export type Position = [writer: Hex, counter: number]

export interface Envelope {
  format: number
  tag: Hex
  author: Hex
  writer: Hex
  counter: number
  parts: Hex[]
  covers: Position[]
}

export interface SealedRecord {
  id: Hex
  envelope: Envelope
  data: Bytes
}

export function isCheckpoint(envelope: Envelope): boolean {
  return envelope.covers.length > 0
}

export function covers(checkpoint: Envelope, other: Envelope): boolean {
  return checkpoint.covers.some(([writer, counter]) => writer === other.writer && counter >= other.counter)
}

export function encodeEnvelope(envelope: Envelope): Bytes {
  const { format, tag, author, writer, counter, parts, covers } = envelope
  return concat(
    Uint8Array.of(format),
    unhex(tag + author + writer),
    ...[counter, parts.length, covers.length].map((number) => bigEndian(number, 4)),
    unhex(parts.join("")),
    unhex(covers.map(([writer, counter]) => writer + hex(bigEndian(counter, 4))).join("")),
  )
}

export function parseRecord(data: Bytes): SealedRecord {
  if (data.length > RECORD_BYTES_MAX) throw new RecordError(`it exceeds ${RECORD_BYTES_MAX} bytes`)
  let at = 0
  const take = (size: number) => {
    at += size
    if (at + SEAL_OVERHEAD_BYTES + SIGNATURE_BYTES > data.length) throw new RecordError("it is cut short")
    return data.subarray(at - size, at)
  }
  const number = (size: number) => fromBigEndian(take(size))
  const head = { format: number(1), tag: hex(take(16)), author: hex(take(32)), writer: hex(take(WRITER_BYTES)) }
  const envelope: Envelope = { ...head, counter: number(4), parts: [], covers: [] }
  const [partCount, coverCount] = [number(4), number(4)]
  while (envelope.parts.length < partCount) envelope.parts.push(hex(take(32)))
  while (envelope.covers.length < coverCount) envelope.covers.push([hex(take(WRITER_BYTES)), number(4)])
  if (!envelope.format || !envelope.counter) throw new RecordError("its format or counter is 0")
  const writers = new Set([envelope.writer, ...envelope.covers.map(([writer]) => writer)])
  if (coverCount && (envelope.counter !== 1 || writers.size !== coverCount + 1)) {
    throw new RecordError("it is a checkpoint without a writer of its own, or names a writer twice")
  }
  return { id: hex(sha256(data.subarray(0, -SIGNATURE_BYTES))), envelope, data }
}

/** The envelope's bytes, and the sealed body. */
export function splitRecord(record: SealedRecord): [Bytes, Bytes] {
  const clear = encodeEnvelope(record.envelope)
  return [clear, record.data.subarray(clear.length, -SIGNATURE_BYTES)]
}

export async function signRecord(unsigned: Bytes, keys: Keys): Promise<SealedRecord> {
  return parseRecord(concat(unsigned, await sign(keys.signer, claim(keys.soulKey, hex(sha256(unsigned))))))
}

export async function verifyRecord(record: SealedRecord, soulKey: Hex): Promise<void> {
  if (!(await isSigned(record.envelope.author, claim(soulKey, record.id), record.data.subarray(-SIGNATURE_BYTES)))) {
    throw new RecordError("its signature is wrong")
  }
}

function claim(soulKey: Hex, id: Hex): Bytes {
  return concat(utf8("soulchain record"), unhex(soulKey + id))
}
