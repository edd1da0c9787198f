/** The vectors of protocol/vectors, which the Python code passes too. The phone plays only the initiator. */

import { randomUUID } from "node:crypto"
import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { type Bytes, bigEndian, concat, EMPTY, hex, pieces, sha256, unhex, utf8 } from "../src/bytes.ts"
import { readTable } from "../src/crdt/table.ts"
import { PeerError, RecordError, UserError } from "../src/errors.ts"
import { openBody, sealRecord } from "../src/protocol/bodies.ts"
import { Channel } from "../src/protocol/channel.ts"
import { decompress, frame } from "../src/protocol/compression.ts"
import * as sealing from "../src/protocol/keys.ts"
import { packMessage, parseMessage, type Range } from "../src/protocol/messages.ts"
import { Ranges, Reconciler } from "../src/protocol/reconcile.ts"
import { parseRecord, verifyRecord } from "../src/protocol/records.ts"
import { Session } from "../src/protocol/session.ts"
import { checkToken, completeWord, readToken } from "../src/protocol/token.ts"
import { Database } from "../src/replica/database.ts"
import { Replica } from "../src/replica/replica.ts"
import { Store } from "../src/replica/store.ts"

const X25519_PKCS8_PREFIX = "302e020100300506032b656e04220420"

function vectors(name: string) {
  return JSON.parse(readFileSync(new URL(`../../protocol/vectors/${name}.json`, import.meta.url), "utf8"))
}

const [soul, records, session] = ["keys", "records", "session"].map(vectors)
const devices: sealing.Keys[] = []
for (const { seed } of soul.devices) {
  devices.push(
    await sealing.deriveKeys({ version: 1, secret: unhex(soul.secret) }, await sealing.pairFromSeed(unhex(seed))),
  )
}
const keys = devices[0]!

async function replicaOf(held: string[], parts: string[] = []): Promise<Replica> {
  const store = new Store(await Database.open(randomUUID()))
  const certificates = new Map(devices.map((each) => [each.deviceKey, each.certificate]))
  for (const part of parts.map(unhex)) await store.addPart(hex(sha256(part)), part)
  for (const record of held) await store.add([parseRecord(unhex(record))], certificates)
  return new Replica(store, keys)
}

async function transcriptChannel(): Promise<Channel> {
  const encoded = unhex(X25519_PKCS8_PREFIX + session.initiator.ephemeral_key)
  const privateKey = await crypto.subtle.importKey("pkcs8", encoded, "X25519", false, ["deriveBits"])
  const publicKey = await crypto.subtle.importKey(
    "raw",
    unhex(session.flights[0].bytes.slice(4, 68)),
    "X25519",
    true,
    [],
  )
  return Channel.begin(keys.handshake, { privateKey, publicKey })
}

test("tokens are read, and one slip is named and corrected", () => {
  const { tokens, spellings_of_the_first, refused } = vectors("token")
  for (const { words, secret, version } of tokens) expect(readToken(words)).toEqual({ version, secret: unhex(secret) })
  for (const words of spellings_of_the_first) expect(hex(readToken(words).secret)).toBe(tokens[0].secret)
  const repaired = tokens[0].words.split(" ")
  for (const { why, words } of [...refused, { why: "a typo", words: tokens[0].words.replace("dog", "dgo") }]) {
    expect(checkToken(words), why).toMatchObject(
      why === "version 3" ? { message: expect.stringContaining("Upgrade") } : { repaired },
    )
  }
  expect(() => readToken(refused[1].words)).toThrow('Words 4 and 5, "doctor" and "alcohol", are swapped.')
  expect(() => readToken("")).toThrow(UserError)
  expect(completeWord(" Abs")).toEqual(["absent", "absorb", "abstract", "absurd"])
})

test("keys, tags and certificates", async () => {
  const isKey = async (key: CryptoKey, raw: string) => {
    const same = await crypto.subtle.importKey("raw", unhex(raw), "AES-GCM", false, ["decrypt"])
    expect(await sealing.unseal(same, await sealing.seal(key, utf8("plain")))).toEqual(utf8("plain"))
  }
  expect(keys.soulKey).toBe(soul.soul_key)
  await isKey(keys.parts, soul.parts)
  await isKey(keys.local, soul.local)
  for (const { path, tag, key } of soul.documents) {
    expect(await sealing.tagOf(keys, path)).toBe(tag)
    await isKey(await sealing.documentKey(keys, tag), key)
  }
  for (const [n, { key, certificate }] of soul.devices.entries()) {
    expect(hex(devices[n]!.certificate)).toBe(certificate)
    expect(await sealing.certifiedDevice(keys.soulKey, unhex(certificate))).toBe(key)
  }
  const neutral = "01".padEnd(64, "0")
  expect(await sealing.isSigned(neutral, EMPTY, unhex(neutral.padEnd(128, "0")))).toBe(false)
})

const sealed = [...records.history, records.format_2, records.devices, vectors("parts").record]

test.each(sealed)("opens and seals $about", async (vector) => {
  const record = parseRecord(unhex(vector.record))
  await verifyRecord(record, keys.soulKey)
  expect(record).toMatchObject({ id: vector.id, envelope: vector.envelope })
  const body = await openBody(record, keys)
  if (!body.updateParts) expect(hex(decompress(body.update))).toBe(vector.update)
  const author = devices.find(({ deviceKey }) => deviceKey === record.envelope.author)!
  expect(hex((await sealRecord(record.envelope, body, author, unhex(vector.nonce))).data)).toBe(vector.record)
})

test("records give the file in any order, and a checkpoint replaces them", async () => {
  const { history } = records
  for (const [order, shows, live] of [
    [[0, 1], 1, [0, 1]],
    [[2, 0], 0, [0, 2]],
    [[2, 1, 0], 2, [0, 1, 2]],
    [[0, 2, 3, 1], 3, [3]],
  ] as const) {
    const replica = await replicaOf(order.map((n) => history[n].record))
    expect((await replica.open("memory/2026-03-02.md")).document.text).toBe(history[shows].file)
    expect(replica.store.ids).toEqual(new Set(live.map((n) => history[n].id)))
  }
})

test("the device table, and content in parts", async () => {
  const { record, parts } = vectors("parts")
  const replica = await replicaOf(
    [records.devices.record, record.record],
    parts.map(({ part }: { part: string }) => part),
  )
  expect(Object.fromEntries(readTable((await replica.open("/devices")).rows))).toEqual(records.devices.table)
  const face = await replica.open("face.png")
  const digest = hex(sha256(unhex(record.content)))
  expect(face.document.content).toEqual({ digest, size: record.content.length / 2 })
  expect(hex(await replica.join(face.partsOf.get(digest)!))).toBe(record.content)
})

test("bad records are refused, and unreadable ones are kept", async () => {
  for (const { why, record } of records.refused) {
    await expect(async () => verifyRecord(parseRecord(unhex(record)), keys.soulKey), why).rejects.toThrow(RecordError)
  }
  for (const { why, record } of records.kept_but_unreadable) {
    const parsed = parseRecord(unhex(record))
    await verifyRecord(parsed, keys.soulKey)
    const handle = await (await replicaOf([record])).openTag(parsed.envelope.tag)
    expect([handle.applied, handle.fault], why).toEqual([[], expect.stringContaining("left out")])
  }
})

test("a frame that expands far needs padding, unless it is of format 1", () => {
  const [bare, content] = [unhex("28b52ffd60e8024d0000102d2d0100e32b8005"), utf8("-".repeat(1000))]
  expect(decompress(concat(bare, unhex("502a4d182b000000"), new Uint8Array(43)))).toEqual(content)
  expect(decompress(bare, true)).toEqual(content)
  expect(() => decompress(bare)).toThrow("does not state a size within")
})

test("a frame cannot ask for a large window, or bring another", () => {
  const wide = unhex("28b52ffd808803000000190000746561")
  expect(() => decompress(wide)).toThrow("window")
  expect(decompress(concat(frame(utf8("tea")), wide))).toEqual(utf8("tea"))
})

test("a frame gives back its content, unless it states another size", () => {
  for (const size of [0, 1, 128 << 10, 300_000]) {
    const content = new Uint8Array(size).map((_, at) => at % 251)
    expect(hex(sha256(decompress(frame(content))))).toBe(hex(sha256(content)))
  }
  const packed = frame(utf8("tea"))
  for (const bad of [EMPTY, packed.subarray(0, -1), packed.with(5, 2), packed.with(5, 4), packed.with(8, 0x7f)]) {
    expect(() => decompress(bad)).toThrow(RecordError)
  }
})

test("messages", () => {
  const { messages, extended, ignored, refused } = vectors("messages")
  const parsed = (packed: string) => parseMessage(unhex(packed))!
  for (const { name, packed } of messages) {
    expect([parsed(packed).name, hex(packMessage(parsed(packed)))]).toEqual([name, packed])
  }
  for (const { packed, same_as } of extended) expect(parsed(packed)).toEqual(parsed(same_as))
  for (const { packed } of ignored) expect(parsed(packed)).toBeNull()
  for (const { why, packed } of refused) expect(() => parsed(packed), why).toThrow(PeerError)
})

test("reconciliation", () => {
  const { fingerprints, initiator, responder, turns } = vectors("reconciliation")
  const ids = ([from, to]: [number, number]) =>
    new Set(Array.from({ length: to - from }, (_, n) => hex(sha256(bigEndian(from + n, 8)))))
  for (const { set, prefix, fingerprint } of fingerprints) {
    expect(new Ranges(ids(set)).fingerprint(prefix)).toBe(fingerprint)
  }
  const sides = [new Reconciler(ids(responder)), new Reconciler(ids(initiator))]
  let ranges: Range[] | null = sides[1]!.begin()
  for (const [n, { packed, receiver_sends, receiver_wants }] of turns.entries()) {
    expect(hex(packMessage({ name: "Reconcile", ranges: ranges! }))).toBe(packed)
    const turn = sides[n % 2]!.take(ranges!)
    expect([turn.theyLack.sort(), turn.weLack]).toEqual([receiver_sends, receiver_wants])
    ranges = turn.answer
  }
  expect(ranges).toBeNull()
})

test("the channel reads the transcript a byte at a time, and refuses an altered one", async () => {
  const channel = await transcriptChannel()
  for (const flight of session.flights.filter(({ from }: { from: string }) => from === "responder")) {
    const messages: Bytes[] = []
    for (const byte of pieces(unhex(flight.bytes), 1)) messages.push(...(await channel.receive(byte)))
    expect(messages.map(hex)).toEqual(flight.messages)
  }
  expect(hex(channel.handshakeHash)).toBe(session.handshake_hash)
  const answer = unhex(session.flights[1].bytes)
  for (const bad of [answer.with(40, ~answer[40]!), answer.with(60, ~answer[60]!), concat(answer, unhex("ffff"))]) {
    await expect((await transcriptChannel()).receive(bad)).rejects.toThrow(PeerError)
  }
})

test("a computer of another format is refused, and the user is told where to upgrade", async () => {
  const { store } = await replicaOf([])
  for (const [format, advice] of [
    [1, "Upgrade soulchain there"],
    [3, "Reload the app"],
  ] as const) {
    const channel = await transcriptChannel()
    const receive = channel.receive.bind(channel)
    channel.receive = async (data) => (await receive(data)).map((hello) => hello.with(-2, format))
    const ours = new Session({ keys, archive: store, run: session.initiator.run, clockMs: 0 }, channel)
    await expect(ours.receive(unhex(session.flights[1].bytes))).rejects.toThrow(advice)
  }
})

test("the session plays the initiator's side of the transcript, byte for byte", async () => {
  const { run, clock_ms, records, parts } = session.initiator
  const { store } = await replicaOf(records, parts)
  const ours = new Session({ keys, archive: store, run, clockMs: clock_ms }, await transcriptChannel())
  for (const { from, bytes } of session.flights) {
    if (from === "initiator") expect(hex(await ours.drain())).toBe(bytes)
    else await ours.receive(unhex(bytes))
  }
  expect(ours.isSynced).toBe(true)
  expect(store.ids).toEqual(new Set([...records, ...session.responder.records].map((it) => parseRecord(unhex(it)).id)))
})
