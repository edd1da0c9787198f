/**
 * Moving to the soul that succeeds this one (SPEC.md, "Rotation"). soulchain/features/rotation/migration.py is the reference.
 *
 * The successor is received first, and nothing of the old soul is sent meanwhile, so wrong words give nothing away.
 * Only what this phone signed goes along. Any other record that the successor lacks may be a thief's, and the node that
 * sent it holds it for approval.
 */

import { type Hex, unhex } from "./bytes.ts"
import { writeStamp } from "./crdt/kind.ts"
import { syntaxOf } from "./crdt/tree/kind.ts"
import { UserError } from "./errors.ts"
import { Link } from "./link.ts"
import type { Nodes } from "./nodes.ts"
import { deriveKeys, deviceId, type Keys } from "./protocol/keys.ts"
import { isCheckpoint, type Position } from "./protocol/records.ts"
import { readToken } from "./protocol/token.ts"
import { type DocumentHandle, includes, type OpenRecord, positionOf, type Vector } from "./replica/handle.ts"
import type { Replica } from "./replica/replica.ts"
import { ownName, reinstate, setOwnName } from "./replica/roster.ts"
import { FORGETS, RuleBook } from "./replica/rules.ts"
import type { Selection } from "./replica/selection.ts"
import type { Store } from "./replica/store.ts"

const ROTATIONS = "/rotations"

const REFUSED = 'The computer does not know these words either. Run "soulchain token" on it to see the right ones.'
const OFFLINE = "The computer is not in reach, so nothing has changed. Check that soulchain runs on it, and try again."
const UNRELATED = "These words open another soul, so nothing has changed. To switch to it, unpair this phone first."
const INCOMPLETE =
  "The computer has yet to receive the whole soul. Sync it with the device that rotated, and try again."

/** The keys of these words, for the same device. */
export async function rekeyed({ signer, deviceKey }: Keys, words: string): Promise<Keys> {
  const publicKey = await crypto.subtle.importKey("raw", unhex(deviceKey), "Ed25519", true, ["verify"])
  return deriveKeys(readToken(words), { privateKey: signer, publicKey })
}

/** Fill an empty replica with all that the node has, but for what the selection skips. */
export async function download({ store, keys }: Replica, selection: Selection, nodes: Nodes): Promise<void> {
  let ring = () => {}
  const link = new Link(nodes, keys, store, selection, () => ring())
  const nextEvent = () =>
    new Promise<void>((resolve) => {
      ring = resolve
    })
  try {
    let event = nextEvent()
    link.connect()
    while (link.state !== "synced") {
      if (link.state === "refused") throw new UserError(REFUSED)
      if (link.state === "offline") throw new UserError(link.problem || OFFLINE)
      await event
      event = nextEvent()
      await link.exchange()
    }
  } finally {
    link.close()
  }
}

/** Give `next` the edits that were made on this phone and that it lacks. */
export async function migrate(old: Replica, next: Replica, selection: Selection): Promise<void> {
  const origin = await next.table(ROTATIONS)
  const beganWith = origin.get(`predecessor.${old.keys.soulKey}`)
  const isOwn = (tag: Hex) => old.store.entries(tag).map(({ envelope }) => envelope.author === old.keys.deviceKey)
  const tags = [...old.store.dossiers.keys()]
  // A phone that has received nothing was given wrong words from the start, and what it holds is meant for this soul.
  if (!beganWith && !tags.flatMap(isOwn).every(Boolean)) throw new UserError(UNRELATED)
  if (reach(next.store, selection) < Number(beganWith ?? 0)) throw new UserError(INCOMPLETE)

  const book = new RuleBook(await next.table(FORGETS))
  for (const tag of tags.filter((each) => isOwn(each).some(Boolean))) {
    const handle = await old.openTag(tag)
    const forgetting = origin.get(`forgotten.${tag}`)
    const isForgotten = forgetting !== undefined && !old.store.ids.has(forgetting)
    if (handle.path && !handle.path.startsWith("/") && !isForgotten) await carry(old, next, handle, book, forgetting)
  }
  if (!(await ownName(next))) await setOwnName(next, (await ownName(old)) ?? "phone")
  await reinstate(next)
}

/** `vouched` is the id of a checkpoint that the device which rotated had, and could not seal anew. */
async function carry(
  old: Replica,
  next: Replica,
  handle: DocumentHandle,
  book: RuleBook,
  vouched?: Hex,
): Promise<void> {
  const { tag, vector } = await next.open(handle.path)
  const known = new Map(vector)
  const has = (positions: Position[]) => positions.every((position) => includes(known, position))
  // A record that names a rule which never comes would be spared by all other rules too.
  const knowsOf = ({ body }: OpenRecord) => body.knows.filter((id) => book.rules.has(id))
  const isOwn = ({ envelope }: OpenRecord) => envelope.author === old.keys.deviceKey
  const held = []
  for (const record of handle.applied) {
    const { id, envelope, body } = record
    if (has([positionOf(record)])) continue
    if (id === vouched || (isOwn(record) && has([...body.follows, [envelope.writer, envelope.counter - 1]]))) {
      await next.adopt(old, tag, { ...record, body: { ...body, knows: knowsOf(record) } })
      raise(known, [positionOf(record), ...envelope.covers])
    } else if (!(isCheckpoint(envelope) && has(envelope.covers))) held.push(record)
  }
  const first = held.find(isOwn)
  if (first && !syntaxOf(handle.path)) await rebase(next, handle, held, knowsOf(first))
}

/**
 * Say this phone's edits again, without the doubtful records that they were made on. Yjs cannot apply an update without
 * those, so a scratch copy takes them all, the doubtful ones are undone there, and what is left becomes one new edit.
 */
async function rebase(next: Replica, old: DocumentHandle, held: OpenRecord[], knows: Hex[]): Promise<void> {
  const { deviceKey } = next.keys
  const current = await next.open(old.path)
  const scratch = current.fork(old.updateOf)
  const undoings = []
  let trusted = scratch.document.text ?? ""
  for (const [n, record] of held.entries()) {
    await scratch.feed([record])
    if (record.envelope.author === deviceKey) trusted = scratch.document.text ?? ""
    else if ([deviceKey, undefined].includes(held[n + 1]?.envelope.author)) {
      const { rows, document } = scratch.fork()
      undoings.push(rows.write(document.save(trusted, writeStamp(record.body.time, deviceId(deviceKey)))))
    }
  }
  for (const undoing of undoings) scratch.rows.apply(undoing)
  const { text } = scratch.document
  if (text === null || text === (current.document.text ?? "")) return
  await next.edit(current, { knows, make: (stamp) => current.rows.write(current.document.save(text, stamp)) })
}

/** How many positions the live records and the stubs hold or cover. */
function reach(store: Store, { documents }: Selection): number {
  let total = 0
  for (const tag of new Set([...store.dossiers.keys(), ...documents.keys()])) {
    const version: Vector = new Map()
    for (const { envelope } of store.entries(tag)) {
      raise(version, [[envelope.writer, envelope.counter], ...envelope.covers])
    }
    for (const { position, covers } of documents.get(tag)?.stubs ?? []) raise(version, [position, ...covers])
    for (const counter of version.values()) total += counter
  }
  return total
}

function raise(version: Vector, positions: Position[]): void {
  for (const position of positions) if (!includes(version, position)) version.set(...position)
}
