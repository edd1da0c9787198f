/**
 * The inside of a record (SPEC.md, "Body").
 *
 * A body opens only under its own envelope, and only if its path hashes to that envelope's tag.
 */

import { type Bytes, concat, EMPTY, type Hex, hex, unhex } from "../bytes.ts"
import { RecordError } from "../errors.ts"
import { documentKey, type Keys, SEAL_OVERHEAD_BYTES, seal, tagOf, unseal } from "./keys.ts"
import { array, binary, fields, hexOf, integer, misfit, pack, ShapeError, string, unpack } from "./packing.ts"
import * as records from "./records.ts"

export const INLINE_BYTES_MAX = 32 << 10
export const PART_CONTENT_BYTES = records.PART_BYTES_MAX - SEAL_OVERHEAD_BYTES
export const TIME_MS_MAX = 2 ** 47
const COUNTER_MAX = 2 ** 32 - 1
const UPDATE_PARTS_MAX = 257

export interface Body {
  path: string
  time: number
  follows: records.Position[]
  /** Compressed; empty where it fills the envelope's first `updateParts` parts. */
  update: Bytes
  updateParts: number
  attachments: [digest: Hex, partCount: number][]
  /** The author's clock, where `time` had to run ahead of it. */
  clock?: number
  /** Who wrote it, if it was sealed anew. */
  author?: Hex
  /** The latest forget rules that its author had carried out. */
  knows: Hex[]
  /** On a checkpoint: the forget rules that have erased something from this document. */
  erases: Hex[]
  /** The paths that the file had before it was moved here. */
  movedFrom?: string[]
  /** On a deletion that is half of a move: the document that has the file now, and its version then. */
  movedTo?: [tag: Hex, version: records.Position[]]
  /** Whether its author's document shows no file after it. */
  isDeleted?: boolean
}

export async function sealRecord(envelope: records.Envelope, body: Body, keys: Keys, nonce?: Bytes) {
  const clear = records.encodeEnvelope(envelope)
  const sealed = await seal(await documentKey(keys, envelope.tag), packBody(body), clear, nonce)
  return records.signRecord(concat(clear, sealed), keys)
}

export async function openBody(record: records.SealedRecord, keys: Keys): Promise<Body> {
  const { envelope } = record
  if (envelope.format > records.FORMAT) throw new RecordError("it comes from a later release, so upgrade soulchain")
  const [clear, sealed] = records.splitRecord(record)
  const body = unpackBody(await unseal(await documentKey(keys, envelope.tag), sealed, clear))
  const isNameless = records.isCheckpoint(envelope) && !body.path // as the checkpoint of a forgotten path is
  if (!isNameless && (await tagOf(keys, body.path)) !== envelope.tag) {
    throw new RecordError("its path does not match its tag")
  }
  if (body.attachments.reduce((sum, [, count]) => sum + count, body.updateParts) !== envelope.parts.length) {
    throw new RecordError("its body and envelope disagree about its parts")
  }
  if (new Set(envelope.parts).size < envelope.parts.length) throw new RecordError("it lists a part twice")
  return body
}

/** The hashes of each attachment's parts, by its digest. */
export function attachedParts(envelope: records.Envelope, body: Body): [Hex, Hex[]][] {
  const rest = envelope.parts.slice(body.updateParts)
  return body.attachments.map(([digest, count]) => [digest, rest.splice(0, count)])
}

function packBody(body: Body): Bytes {
  const unlessEmpty = <T extends { length: number }>(value: T) => (value.length ? value : undefined)
  const pairs = (list: [Hex, number][]) => unlessEmpty(list.map(([name, number]) => [unhex(name), number]))
  return pack({
    path: body.path,
    time: body.time,
    follows: pairs(body.follows),
    update: unlessEmpty(body.update),
    update_parts: body.updateParts || undefined,
    attachments: pairs(body.attachments),
    clock: body.clock,
    author: body.author && unhex(body.author),
    knows: unlessEmpty(body.knows.map(unhex)),
    erases: unlessEmpty(body.erases.map(unhex)),
    moved_from: unlessEmpty(body.movedFrom ?? []),
    moved_to: body.movedTo && [unhex(body.movedTo[0]), pairs(body.movedTo[1]) ?? []],
    deleted: body.isDeleted || undefined,
  })
}

function unpackBody(packed: Bytes): Body {
  const pairs = (list: unknown, size: number, least: number, most?: number) =>
    array(list).map((pair): [Hex, number] => [hexOf(size)(array(pair)[0]), integer(array(pair)[1], least, most)])
  const positions = (list: unknown) => pairs(list, records.WRITER_BYTES, 1, COUNTER_MAX)
  try {
    const { path, time, clock, author, moved_from = [], moved_to, deleted = false, ...rest } = fields(unpack(packed))
    const { follows = [], update = EMPTY, update_parts = 0, attachments = [], knows = [], erases = [] } = rest
    return {
      path: string(path),
      time: integer(time, 0, TIME_MS_MAX),
      follows: positions(follows),
      update: binary(update),
      updateParts: integer(update_parts, 0, UPDATE_PARTS_MAX),
      attachments: pairs(attachments, 32, 0),
      clock: clock == null ? undefined : integer(clock, 0, TIME_MS_MAX),
      author: author == null ? undefined : hexOf(32)(author),
      knows: array(knows).map(hexOf(8)),
      erases: array(erases).map(hexOf(8)),
      movedFrom: array(moved_from).map(string),
      movedTo: moved_to == null ? undefined : [hex(binary(array(moved_to)[0])), positions(array(moved_to)[1])],
      isDeleted: typeof deleted === "boolean" ? deleted : misfit("a boolean"),
    }
  } catch (error) {
    throw error instanceof ShapeError ? new RecordError(`its body is malformed: ${error.message}`) : error
  }
}
