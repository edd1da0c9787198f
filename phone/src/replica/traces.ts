/**
 * Whether records that were written without knowledge of a rule have brought its subject into a document.
 *
 * The phone only finds and hides. A node erases: it asks the same question, and answers with a checkpoint.
 */

import type { Bytes, Hex } from "../bytes.ts"
import { textIn } from "../crdt/encoding.ts"
import { addTo } from "../crdt/strings.ts"
import { readTable } from "../crdt/table.ts"
import { RecordError } from "../errors.ts"
import { decompress } from "../protocol/compression.ts"
import { mayPredateFormat2 } from "../protocol/keys.ts"
import { binary, fields, ShapeError, unpack } from "../protocol/packing.ts"
import type { Position } from "../protocol/records.ts"
import { DocumentHandle, includes, type OpenRecord, positionOf, type Vector } from "./handle.ts"
import { citations, idsIn } from "./provenance.ts"
import type { Replica } from "./replica.ts"
import type { Rule, RuleBook } from "./rules.ts"

const SNAPSHOTS = "/snapshots"
const SAFE_IN_UPDATES_BYTES = 10 // a shorter phrase turns up by chance among an update's hashes and stamps
const STEPS_ON_SPEC_MAX = 256 // a longer history is rendered step by step only if its updates or its end give cause

export interface Traces {
  /** The rules whose subject is in the document. */
  found: Hex[]
  /** Those, and the rules for which a node has yet to judge some record. None of them may be confirmed. */
  open: Hex[]
}

/** `cleared` holds the records that were found clean under this very book. */
export async function findTraces(
  replica: Replica,
  handle: DocumentHandle,
  book: RuleBook,
  cleared: Vector,
): Promise<Traces> {
  const suspects = new Map<Rule, OpenRecord[]>()
  for (const record of handle.applied.filter((each) => !includes(cleared, positionOf(each)))) {
    for (const rule of book.unknownTo(record.body.knows)) addTo(suspects, rule, record)
  }
  const found = []
  for (const [rule, records] of suspects) if (await isBrought(replica, handle, rule, records)) found.push(rule.id)
  // A late record of a document that held the subject may hide it in ways that no search would find.
  const erasedBefore = new Set(handle.applied.flatMap(({ body }) => body.erases))
  const late = [...suspects.keys()].filter(({ id }) => erasedBefore.has(id))
  const waiting = handle.pending.flatMap(({ body }) => book.unknownTo(body.knows))
  return { found, open: [...new Set([...found, ...[...late, ...waiting].map(({ id }) => id)])] }
}

async function isBrought(
  replica: Replica,
  handle: DocumentHandle,
  rule: Rule,
  suspects: OpenRecord[],
): Promise<boolean> {
  const { path } = handle
  const holdsPhrase = (text: string) => rule.phrase.countIn(text) > 0
  if (path === SNAPSHOTS) return rule.kind === "text" && isInUpdates(handle, suspects, holdsPhrase)
  if (path.startsWith(`${SNAPSHOTS}/`)) return isInSnapshot(replica, handle, rule)
  if (!path || path.startsWith("/")) return false
  if (holdsOldFile(handle, rule, suspects)) return true
  if (suspects.some(({ body }) => body.movedFrom?.some((old) => rule.takesWhole(old)))) return true
  if (!rule.looksInside(path)) return false
  const isWritten = rule.searches(path) && (await isInUpdates(handle, suspects, holdsPhrase))
  const isText = handle.document.content === null || handle.document.text !== null
  if (isWritten && isText && rule.kind === "text" && rule.phrase.length >= SAFE_IN_UPDATES_BYTES) return true
  if (isText && (await isInUpdates(handle, suspects, (text) => rule.takesAnyOf(citations(text))))) return true
  if (handle.applied.length === 1) return countIn(handle, rule) > 0
  if (suspects.length > STEPS_ON_SPEC_MAX && !isWritten && !countIn(handle, rule)) {
    if (!(await isInUpdates(handle, suspects, (text) => rule.takesAnyOf(idsIn(text))))) return false
  }
  return grewWith(handle, rule, new Set(suspects))
}

function holdsOldFile({ path, applied }: DocumentHandle, rule: Rule, suspects: OpenRecord[]): boolean {
  const name = rule.nameOf(path)
  if (!name) return false
  const newer = following(applied, name.end)
  // Until the newer file has come, a node cannot tell which lines it has kept, and waits.
  return suspects.some((record) => !newer.has(record)) && (name.fate === "erased" || newer.size > 0)
}

/** Of records in causal order, those whose authors had one of these positions. */
function following(records: OpenRecord[], positions: Position[]): Set<OpenRecord> {
  const [found, first] = [new Set<OpenRecord>(), new Map(positions)]
  for (const record of records) {
    const { writer, counter, covers } = record.envelope
    const known: Position[] = [...record.body.follows, ...covers, [writer, counter - 1]]
    if (!known.some(([each, count]) => count >= (first.get(each) ?? Number.POSITIVE_INFINITY))) continue
    found.add(record)
    if (!first.has(writer)) first.set(writer, counter)
  }
  return found
}

/** Whether the subject stands more often after one of the suspects than before it. */
async function grewWith(handle: DocumentHandle, rule: Rule, suspects: Set<OpenRecord>): Promise<boolean> {
  const past = new DocumentHandle(handle.tag, handle.path, handle.updateOf)
  let before = 0
  for (const [n, record] of handle.applied.entries()) {
    await past.feed([record])
    if (!suspects.has(record) && !suspects.has(handle.applied[n + 1]!)) continue
    const after = countIn(past, rule)
    if (suspects.has(record) && after > before) return true
    before = after
  }
  return false
}

function countIn({ document, path }: DocumentHandle, rule: Rule): number {
  return Math.max(...document.texts().map((text) => rule.countIn(path, text)))
}

async function isInUpdates(
  handle: DocumentHandle,
  records: OpenRecord[],
  holds: (text: string) => boolean,
): Promise<boolean> {
  for (const record of records) {
    const update = await unlessMalformed(() => handle.updateOf(record))
    if (update && holds(new TextDecoder().decode(update))) return true
  }
  return false
}

/** Packs are opened one at a time, and large files go by their path alone (TABLES.md, "Snapshots"). */
async function isInSnapshot(replica: Replica, handle: DocumentHandle, rule: Rule): Promise<boolean> {
  const packs = new Set<Hex>()
  for (const [path, listed] of readTable(handle.rows)) {
    if (rule.takesWhole(path)) return true
    const [digest, attachment] = listed.match(/[0-9a-f]{64}/g) ?? []
    if (attachment && attachment !== digest) packs.add(attachment)
  }
  for (const pack of packs) {
    for (const [path, content] of (await unlessMalformed(() => openPack(replica, handle, pack))) ?? []) {
      if (rule.takesWhole(path) || rule.countIn(path, textIn(content) ?? "")) return true
    }
  }
  return false
}

async function openPack(replica: Replica, handle: DocumentHandle, digest: Hex): Promise<[string, Bytes][]> {
  const packed = await replica.join(handle.partsOf.get(digest) ?? [])
  const files = fields(unpack(decompress(packed, mayPredateFormat2(replica.keys))))
  return Object.entries(files).map(([path, content]) => [path, binary(content)])
}

/** What no device can read holds nothing for any of them. */
async function unlessMalformed<T>(read: () => Promise<T>): Promise<T | null> {
  try {
    return await read()
  } catch (error) {
    if (error instanceof RecordError || error instanceof ShapeError) return null
    throw error
  }
}
