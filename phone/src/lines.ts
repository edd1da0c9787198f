/** Comparing and merging plain texts by their lines, where there is no document to do it. */

import { diffArrays } from "diff"

const EDITS_MAX = 2000 // the search is quadratic in them
const HAS_WORD = /[\p{L}\p{N}]/u

/** The old lines from `start` up to `end` become `added`. */
interface Hunk {
  start: number
  end: number
  added: string[]
}

/** Both sides' changes to `base`. Where they changed the same line, both versions stay, and theirs comes first. */
export function merge(base: string, ours: string, theirs: string): string {
  if (base === theirs || ours === theirs) return ours
  const lines = base.split("\n")
  const all = [theirs, ours].flatMap((side) => hunks(lines, side.split("\n")))
  // What is put before a line stays before that line's replacement.
  all.sort((a, b) => a.start - b.start || Number(a.end > a.start) - Number(b.end > b.start))
  const pieces: string[][] = []
  let [at, previous] = [0, [] as string[]]
  for (const { start, end, added } of all) {
    if (start > at) previous = []
    pieces.push(lines.slice(at, start), without(added, previous))
    ;[at, previous] = [Math.max(at, end), added]
  }
  return [...pieces.flat(), ...lines.slice(at)].join("\n")
}

/** The lines of both texts, with those that they share once. */
export function union(ours: string, theirs: string): string {
  const lines = theirs.split("\n")
  const pieces: string[][] = []
  let at = 0
  for (const { end, added } of hunks(lines, ours.split("\n"))) {
    pieces.push(lines.slice(at, end), added)
    at = end
  }
  return [...pieces.flat(), ...lines.slice(at)].join("\n")
}

/** For each of the new lines, the value of the old line that it is or replaces. */
export function carryOver<T>(old: string[], values: T[], now: string[]): (T | undefined)[] {
  const pieces: (T | undefined)[][] = []
  let at = 0
  for (const { start, end, added } of hunks(old, now)) {
    pieces.push(
      values.slice(at, start),
      added.map((_, n) => (start + n < end ? values[start + n] : undefined)),
    )
    at = end
  }
  return [...pieces.flat(), ...values.slice(at)]
}

/** The lines with words that `text` has more often than `other`. */
export function surplus(text: string, other: string): string[] {
  const counts = new Map<string, number>()
  for (const line of other.split("\n")) counts.set(line, (counts.get(line) ?? 0) + 1)
  return text.split("\n").filter((line) => {
    const count = counts.get(line) ?? 0
    counts.set(line, count - 1)
    return count <= 0 && HAS_WORD.test(line)
  })
}

/** Lines that both sides added in one place land once. Those with no words give structure, so only a shared start goes. */
function without(added: string[], others: string[]): string[] {
  const differsAt = added.findIndex((line, n) => line !== others[n])
  const known = new Set(others)
  return differsAt < 0 ? [] : added.slice(differsAt).filter((line) => !(known.has(line) && HAS_WORD.test(line)))
}

function hunks(old: string[], now: string[]): Hunk[] {
  // Lines that only one side has cannot match. Leaving them out keeps the search short, however much was pasted.
  const shared = (lines: string[], others: Set<string>) => [...lines.keys()].filter((n) => others.has(lines[n]!))
  const [inOld, inNow] = [shared(old, new Set(now)), shared(now, new Set(old))]
  const options = { comparator: (i: number, k: number) => old[i] === now[k], maxEditLength: EDITS_MAX }
  const found: Hunk[] = []
  let [a, b, start, from] = [0, 0, 0, 0]
  const match = (end: number, to: number) => {
    if (start < end || from < to) found.push({ start, end, added: now.slice(from, to) })
    ;[start, from] = [end + 1, to + 1]
  }
  for (const { added, removed, count } of diffArrays(inOld, inNow, options) ?? []) {
    for (let n = 0; n < count && !added && !removed; n++) match(inOld[a + n]!, inNow[b + n]!)
    if (!added) a += count
    if (!removed) b += count
  }
  match(old.length, now.length)
  return found
}
