/** What nodes say to each other (SPEC.md, "Messages"). One table gives each message's number, fields and type. */

import { type Bytes, type Hex, unhex } from "../bytes.ts"
import { PeerError } from "../errors.ts"
import * as shape from "./packing.ts"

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

/** In the order of their numbers, from 0. */
const LAYOUTS = {
  Hello: { run: hexOf(16), clockMs: int, certificate: bin, proof: bin, format },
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
