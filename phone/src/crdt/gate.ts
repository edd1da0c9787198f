/**
 * The Yjs updates that a document accepts (FORMAT.md, "Rows"): plain text put into one root, and deletions.
 *
 * Yjs would apply half of a bad update, and all devices must refuse the same ones whole. So each is walked here first.
 */

import { fromUtf8 } from "../bytes.ts"
import { RecordError } from "../errors.ts"

export const ROOT = "rows"
const CLIENT_MAX = Number.MAX_SAFE_INTEGER
const CLOCK_MAX = 2 ** 32 - 1
const NUMBER_BYTES_MAX = 8
const [DELETED, STRING] = [1, 4]
const [HAS_LEFT, HAS_RIGHT] = [0x80, 0x40]

/** The item at `clock` has a neighbour that the document does not hold yet. */
interface Need {
  clock: number
  other: number
  at: number
}

export class Gate {
  /** By client, the first clock that is not held. */
  private readonly ends = new Map<number, number>()
  private readonly lowSurrogates = new Set<string>()

  /** Throw `RecordError`, or count the update as held. */
  admit(data: Uint8Array): void {
    const update = new Update(data, this.ends)
    if (update.cuts.some((id) => this.lowSurrogates.has(id) || update.lowSurrogates.has(id)))
      refuse("splits a character")
    checkOrder(update)
    for (const [client, end] of update.ends) this.ends.set(client, end)
    for (const id of update.lowSurrogates) this.lowSurrogates.add(id)
  }
}

/** The items must fit in one after another, each behind its neighbours and its client's earlier items. */
function checkOrder({ needs, ends }: Update): void {
  for (const list of needs.values()) list.reverse()
  const nextOf = (client: number) => needs.get(client)?.at(-1)
  for (const first of needs.keys()) {
    const stack = [{ client: first, goal: CLOCK_MAX }] // each client waits for the next to get past a clock
    while (stack.length) {
      const { client, goal } = stack.at(-1)!
      const need = nextOf(client)
      if (!need || need.clock > goal) {
        stack.pop()
        continue
      }
      const isBlocked = (nextOf(need.other)?.clock ?? Number.POSITIVE_INFINITY) <= need.at
      const isCircular = isBlocked && stack.some((each) => each.client === need.other)
      if (need.at >= (ends.get(need.other) ?? 0) || isCircular) refuse("builds on one that is missing")
      if (isBlocked) stack.push({ client: need.other, goal: need.at })
      else needs.get(client)!.pop()
    }
  }
}

/** One update in the first Yjs encoding, read against the clocks that are `held`. */
class Update {
  readonly ends = new Map<number, number>()
  readonly needs = new Map<number, Need[]>()
  /** The ids before which the text is divided. */
  readonly cuts: string[] = []
  readonly lowSurrogates = new Set<string>()
  private offset = 0

  constructor(
    private readonly data: Uint8Array,
    private readonly held: ReadonlyMap<number, number>,
  ) {
    for (let count = this.number(); count; count--) this.readItems()
    for (let count = this.number(); count; count--) this.readDeletions()
    if (this.offset !== data.length) refuse("has bytes behind its end")
  }

  private readItems(): void {
    const [count, client] = [this.number(), this.number(CLIENT_MAX)]
    const held = this.held.get(client) ?? 0
    let clock = this.number()
    if (this.ends.has(client) || !count) refuse("lists a client twice, or with no items")
    if (clock > held) refuse("builds on one that is missing")
    this.cuts.push(idOf(client, held))
    this.needs.set(client, [])
    for (let n = 0; n < count; n++) clock += this.readItem(client, clock)
    if (clock > CLOCK_MAX) refuse("has a clock that overflows")
    this.ends.set(client, Math.max(clock, held))
  }

  /** Returns the item's length. */
  private readItem(client: number, clock: number): number {
    const info = this.take(1)[0]!
    const content = info & ~(HAS_LEFT | HAS_RIGHT)
    if (content !== DELETED && content !== STRING) refuse("holds something other than plain text")
    for (const side of [HAS_LEFT, HAS_RIGHT].filter((each) => info & each)) {
      const [other, at] = [this.number(CLIENT_MAX), this.number()]
      this.cuts.push(idOf(other, side === HAS_LEFT ? at + 1 : at))
      if (at >= (other === client ? clock : (this.held.get(other) ?? 0)))
        this.needs.get(client)!.push({ clock, other, at })
    }
    if (info === content && (this.number() !== 1 || this.string() !== ROOT)) refuse(`writes outside "${ROOT}"`)
    const text = content === STRING ? this.string() : null
    const length = text?.length ?? this.number()
    if (!length) refuse("holds an empty item")
    if (text === null) this.cuts.push(idOf(client, clock), idOf(client, clock + length))
    for (const { index } of text?.matchAll(/[\udc00-\udfff]/g) ?? [])
      this.lowSurrogates.add(idOf(client, clock + index))
    return length
  }

  private readDeletions(): void {
    const client = this.number(CLIENT_MAX)
    const end = this.ends.get(client) ?? this.held.get(client) ?? 0
    for (let count = this.number(); count; count--) {
      const [clock, length] = [this.number(), this.number()]
      if (!length || clock + length > end) refuse("deletes nothing, or text that is missing")
      this.cuts.push(idOf(client, clock), idOf(client, clock + length))
    }
  }

  private number(most = CLOCK_MAX): number {
    for (let n = 0, value = 0; n < NUMBER_BYTES_MAX; n++) {
      const byte = this.take(1)[0]!
      value += (byte & 0x7f) * 128 ** n
      if (value > most || (n && !byte)) break
      if (byte < 0x80) return value
    }
    refuse("has a bad number")
  }

  private take(size: number): Uint8Array {
    this.offset += size
    if (this.offset > this.data.length) refuse("ends early")
    return this.data.subarray(this.offset - size, this.offset)
  }

  private string(): string {
    return fromUtf8(this.take(this.number())) ?? refuse("holds text that is not UTF-8")
  }
}

function idOf(client: number, clock: number): string {
  return `${client}:${clock}`
}

function refuse(clause: string): never {
  throw new RecordError(`its update ${clause}`)
}
