/**
 * Finding the difference between two sets of record ids (SPEC.md, "Reconciliation").
 *
 * Nothing is remembered about a peer, and absence is never a deletion: a phone that was wiped only receives.
 */

import { bigEndian, concat, type Hex, hex, sha256 } from "../bytes.ts"
import { PeerError } from "../errors.ts"
import type { Range } from "./messages.ts"

const LISTING_IDS_MAX = 32
const TURN_BYTES = 32 << 10
const FINGERPRINT_DIGITS = 32

export interface Turn {
  theyLack: Hex[]
  weLack: Hex[]
  /** Null after the last turn. */
  answer: Range[] | null
}

/** A set of ids as it is now, by prefix. */
export class Ranges {
  private readonly ordered: Hex[]

  constructor(ids: Iterable<Hex>) {
    this.ordered = [...ids].sort()
  }

  ids(prefix: string): Hex[] {
    return this.ordered.slice(this.countBelow(prefix), this.countBelow(`${prefix}g`))
  }

  fingerprint(prefix: string): Hex {
    const ids = this.ids(prefix)
    const sum = ids.reduce((total, id) => total + BigInt(`0x${id}`), 0n)
    const digest = sha256(concat(bigEndian(BigInt.asUintN(256, sum), 32), bigEndian(ids.length, 8)))
    return hex(digest).slice(0, FINGERPRINT_DIGITS)
  }

  private countBelow(bound: string): number {
    let [low, high] = [0, this.ordered.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if (this.ordered[middle]! < bound) low = middle + 1
      else high = middle
    }
    return low
  }
}

export class Reconciler {
  isDone = false
  private readonly openToPeer = new Set([""])
  private readonly differing: string[] = []
  private wasSilent = false

  /** `skipped` has the ids of stubs, which are reconciled like records. */
  constructor(
    private readonly held: ReadonlySet<Hex>,
    private readonly skipped: ReadonlySet<Hex> = new Set(),
  ) {}

  private get ids(): ReadonlySet<Hex> {
    return this.skipped.size ? new Set([...this.held, ...this.skipped]) : this.held
  }

  begin(): Range[] {
    this.openToPeer.clear()
    return [this.describe(new Ranges(this.ids), "")]
  }

  take(theirs: Range[]): Turn {
    if (this.isDone) throw new PeerError("it went on reconciling after the end")
    const { ids } = this
    const ours = new Ranges(ids)
    const turn: Turn = { theyLack: [], weLack: [], answer: null }
    for (const range of theirs) {
      // So the size of our own set bounds the work and the memory, whatever the peer says.
      if (!this.openToPeer.delete(range.prefix)) {
        throw new PeerError("it described a range twice, or one that is not inside a split")
      }
      if ("ids" in range) {
        const listed = new Set(range.ids)
        turn.theyLack = turn.theyLack.concat(ours.ids(range.prefix).filter((id) => !listed.has(id)))
        turn.weLack.push(...range.ids.filter((id) => !ids.has(id)))
      } else {
        const agrees = (inner: string, n: number) =>
          range.fingerprints.startsWith(ours.fingerprint(inner), n * FINGERPRINT_DIGITS)
        this.differing.push(...inside(range.prefix).filter((inner, n) => !agrees(inner, n)))
      }
    }
    const answer = this.answer(ours)
    // Two empty turns in a row end it, and both sides see both of them.
    this.isDone = !theirs.length && !answer.length
    if (!(this.isDone && this.wasSilent)) turn.answer = answer
    this.wasSilent = !answer.length
    return turn
  }

  /** Deepest ranges first, so that records flow early and even a short-lived connection makes progress. */
  private answer(ours: Ranges): Range[] {
    const ranges: Range[] = []
    for (let size = 0; this.differing.length && size < TURN_BYTES; ) {
      const range = this.describe(ours, this.differing.pop()!)
      ranges.push(range)
      size += 16 + ("ids" in range ? 32 * range.ids.length : range.fingerprints.length / 2)
    }
    return ranges
  }

  private describe(ours: Ranges, prefix: string): Range {
    const ids = ours.ids(prefix)
    if (ids.length <= LISTING_IDS_MAX) return { prefix, ids }
    const inner = inside(prefix)
    for (const each of inner) this.openToPeer.add(each)
    return { prefix, fingerprints: inner.map((each) => ours.fingerprint(each)).join("") }
  }
}

function inside(prefix: string): string[] {
  return [..."0123456789abcdef"].map((digit) => prefix + digit)
}
