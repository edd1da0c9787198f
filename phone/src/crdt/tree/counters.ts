/** What the rows of a counter add up to (crdt/STRUCTURED.md, "Counters"). */

import { compare, greatest, sortedBy } from "../strings.ts"
import type { Row } from "./rows.ts"

const STEPS_KEPT = 4
const TIME_DIGITS = 12

export function countOf(origin: string, rows: Row[]): bigint {
  const ordered = sortedBy(rows, ({ stamp, line }) => [stamp, line])
  const devices = new Set(rows.flatMap(({ tallies }) => [...tallies.keys()]))
  return [...devices].reduce((sum, device) => sum + addedBy(device, ordered), BigInt(origin))
}

/** The device's greatest tally, and each step of it that the row with that tally has missed. */
function addedBy(device: string, rows: Row[]): bigint {
  const stepsOf = ({ steps }: Row) => [...steps].filter(([stamp]) => stamp.slice(TIME_DIGITS) === device)
  const leader = greatest(rows, ({ tallies }) => tallies.get(device) ?? 0)!
  const counted = new Map(stepsOf(leader))
  const oldest = counted.size >= STEPS_KEPT ? [...counted.keys()].sort(compare)[0]! : ""
  const missed = [...new Map(rows.flatMap(stepsOf))].filter(
    ([stamp]) => compare(stamp, oldest) > 0 && !counted.has(stamp),
  )
  return missed.reduce((sum, [, size]) => sum + BigInt(size), BigInt(leader.tallies.get(device) ?? 0))
}
