/** What nodes say to each other (SPEC.md, "Messages"). One table gives each message's number, fields and type. */

import { type Bytes, type Hex, unhex } from "../bytes.ts"
import { PeerError } from "../errors.ts"
import * as shape from "./packing.ts"
import type { Position } from "./records.ts"
import type { Outline } from "./skipping.ts"

export const MEMBERS_MAX = 4096

export type Range = { prefix: string; fingerprints: Hex } | { prefix: string; ids: Hex[] }

interface Field<T> {
  read: shape.Reader<T>
  write(value: T): unknown
}

const plain = <T>(read: shape.Reader<T>): Field<T> => ({ read, write: (value) => value })
const hexOf = (size: number): Field<Hex> => ({ read: shape.hexOf(size), write: unhex })
const listOf = <T>(member: Field<T>): Field<T[]> => ({
  read: (value) => shape.array(value, MEMBERS_MAX).map((each) => member.read(each)),
  write: (values) => values.map(member.write),
})

const int = plain(shape.integer)
const bin = plain(shape.binary)
const bool = plain(shape.boolean)
const format = plain((value) => (value === undefined ? 1 : shape.integer(value, 1, 255)))
const skips = plain((value) => (value === undefined ? 0 : shape.integer(value, 0, 2)))
const part = hexOf(32)
const ids = listOf(hexOf(32))
const range: Field<Range> = {
  read(value) {
    const [kind, given, content] = shape.array(value)
    const prefix = /^[0-9a-f]{0,63}$/.exec(shape.string(given))?.[0] ?? shape.misfit("a prefix")
    const isListing = shape.integer(kind, 0, 1)
    return isListing ? { prefix, ids: ids.read(content) } : { prefix, fingerprints: shape.hexOf(256)(content) }
  },
  write: (it) => ("ids" in it ? [1, it.prefix, ids.write(it.ids)] : [0, it.prefix, unhex(it.fingerprints)]),
}

const position: Field<Position> = {
  read(value) {
    const [writer, counter] = shape.array(value, 2)
    return [shape.hexOf(8)(writer), shape.integer(counter, 1, 2 ** 32 - 1)]
  },
  write: ([writer, counter]) => [unhex(writer), counter],
}
const outline: Field<Outline> = {
  read(value) {
    const [facts, stubs] = shape.array(value)
    const [path, time, size, largest] = shape.array(facts)
    return {
      facts: {
        path: shape.string(path),
        timeMs: shape.integer(time),
        sizeBytes: size === null ? null : shape.integer(size),
        largestBytes: shape.integer(largest),
      },
      stubs: shape.array(stubs, MEMBERS_MAX).map((stub) => {
        const [id, own, covers] = shape.array(stub)
        return { id: part.read(id), position: position.read(own), covers: shape.array(covers).map(position.read) }
      }),
    }
  },
  write: ({ facts, stubs }) => [
    [facts.path, facts.timeMs, facts.sizeBytes, facts.largestBytes],
    stubs.map((stub) => [unhex(stub.id), position.write(stub.position), stub.covers.map(position.write)]),
  ],
}

/** In the order of their numbers, from 0. */
const LAYOUTS = {
  Hello: { run: hexOf(16), clockMs: int, certificate: bin, proof: bin, format, skips },
  Reconcile: { ranges: listOf(range) },
  Offer: { ids },
  Want: { ids },
  Records: { certificates: listOf(bin), records: listOf(bin) },
  Progress: { taken: int, waiting: int, owed: int, isReconciled: bool },
  Fetch: { part, offset: int },
  Chunk: { part, data: bin, isLast: bool },
  Gone: { part },
  Ping: {},
  Pong: {},
  Declined: { count: int },
  Outlines: { outlines: listOf(outline) },
  Inquire: { ids },
  Skipped: { documents: int, files: int },
  Name: { text: plain(shape.string) },
  Missing: { files: listOf(hexOf(16)), others: listOf(hexOf(16)) },
  Broadcast: { sealed: bin },
}

type Layouts = typeof LAYOUTS
type Name = keyof Layouts
const NAMES = Object.keys(LAYOUTS) as Name[]

export type Message<N extends Name = Name> = {
  [Each in N]: { name: Each } & { [Key in keyof Layouts[Each]]: Layouts[Each][Key] extends Field<infer T> ? T : never }
}[N]

export function packMessage(message: Message): Bytes {
  const values = layoutOf(message.name).map(([key, field]) => field.write(Reflect.get(message, key)))
  return shape.pack([NAMES.indexOf(message.name), ...values])
}

/** Null for a message of a later release. */
export function parseMessage(packed: Bytes): Message | null {
  try {
    const [number, ...values] = shape.array(shape.unpack(packed))
    const name = NAMES[shape.integer(number)]
    if (!name) return null
    return {
      name,
      ...Object.fromEntries(layoutOf(name).map(([key, field], n) => [key, field.read(values[n])])),
    } as Message
  } catch (error) {
    throw error instanceof shape.ShapeError ? new PeerError(`it sent a malformed message: ${error.message}`) : error
  }
}

function layoutOf(name: Name): [string, Field<unknown>][] {
  return Object.entries(LAYOUTS[name])
}
