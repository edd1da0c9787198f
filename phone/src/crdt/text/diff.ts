/**
 * Which runs of a list were replaced, placed so that equal edits give equal hunks.
 *
 * Of several shortest ways it takes the one that soulchain_crdt/text/diff.py takes, which no diff library here does. So
 * when two lines change places, both writers see the same one move.
 */

import { addTo, isBlank, sortedBy, tally } from "../strings.ts"

const PAIRS_MAX = 2 ** 29 // the exact method takes one bit for each pair of lines
const RUN_LINES = 32 // as many equal lines in a row are no chance
const WORD_BITS = 32

/** The old items from `i` up to `j` become the new ones from `k` up to `m`. */
export type Hunk = [i: number, j: number, k: number, m: number]
type Match = [inOld: number, inNew: number, size: number]

export function range(start: number, end: number): number[] {
  return Array.from({ length: end - start }, (_, n) => start + n)
}

/** A hunk that only adds or only removes stands as late as it can, but leads with its blank lines. */
export function diff(old: string[], now: string[]): Hunk[] {
  const hunks: Hunk[] = []
  let [i, k] = [0, 0]
  for (const [inOld, inNew, size] of [...matches(old, now, 0, 0), [old.length, now.length, 0] as Match]) {
    let [j, m] = [inOld, inNew]
    const isOneSided = () => (i === j) !== (k === m)
    while (j < inOld + size && isOneSided() && old[i] === now[k]) [i, j, k, m] = [i + 1, j + 1, k + 1, m + 1]
    if (size && j === inOld + size) continue // it slid into the next hunk
    while (i && k && isOneSided() && old[j - 1] === now[m - 1] && isBlank(now[m - 1]!)) {
      ;[i, j, k, m] = [i - 1, j - 1, k - 1, m - 1]
      if (hunks.at(-1)?.[1] === i) [i, , k] = hunks.pop()!
    }
    if (i < j || k < m) hunks.push([i, j, k, m])
    ;[i, k] = [inOld + size, inNew + size]
  }
  return hunks
}

/** Equal runs, for lists that begin at the offsets `i` and `k`. */
function* matches(old: string[], now: string[], i: number, k: number): Generator<Match> {
  let head = 0
  while (head < old.length && old[head] === now[head]) head++
  if (head) {
    yield [i, k, head]
    yield* matches(old.slice(head), now.slice(head), i + head, k + head)
  } else if (old.length * now.length <= PAIRS_MAX) {
    for (const [j, m, size] of longestCommon(old, now)) yield [i + j, k + m, size]
  } else if (old.some(Set.prototype.has, new Set(now))) {
    const [j, m] = cut(old, now)
    yield* matches(old.slice(0, j), now.slice(0, m), i, k)
    yield* matches(old.slice(j), now.slice(m), i + j, k + m)
  }
}

/** Traced from the end, as RapidFuzz does: past the common tail, a removal goes before an addition or a match. */
function longestCommon(old: string[], now: string[]): Match[] {
  let [j, m] = [old.length, now.length]
  while (j && m && old[j - 1] === now[m - 1]) [j, m] = [j - 1, m - 1]
  const found: Match[] = j < old.length ? [[j, m, old.length - j]] : []
  const canSpare = spareLines(old.slice(0, j), now.slice(0, m))
  while (j && m) {
    if (canSpare(j - 1, m)) j--
    else if (canSpare(j - 1, --m)) {
      const next = found.at(-1)
      const size = next?.[0] === j && next[1] === m + 1 ? found.pop()![2] : 0
      found.push([--j, m, size + 1])
    }
  }
  return found.reverse()
}

/**
 * Whether the old lines before `j` have as much in common with the first `m` new ones as those up to and including `j`.
 * It is the bit-parallel table of Hyyrö, in which a row of bits takes one addition.
 */
function spareLines(old: string[], now: string[]): (j: number, m: number) => boolean {
  const [width, places] = [Math.ceil(old.length / WORD_BITS), new Map<string, number[]>()]
  for (const [j, line] of old.entries()) addTo(places, line, j)
  const wordOf = (j: number) => Math.floor(j / WORD_BITS)
  const bitOf = (j: number) => 1 << (j % WORD_BITS)
  const rows = [new Uint32Array(width).fill(~0)]
  for (const line of now) {
    const [above, equal] = [rows.at(-1)!, places.get(line)]
    const row = equal ? new Uint32Array(width) : above
    for (const j of equal ?? []) row[wordOf(j)]! |= bitOf(j)
    for (let n = 0, carry = 0; equal && n < width; n++) {
      const sum = above[n]! + ((above[n]! & row[n]!) >>> 0) + carry
      row[n] = sum | (above[n]! & ~row[n]!)
      carry = Number(sum >= 2 ** WORD_BITS)
    }
    rows.push(row)
  }
  return (j, m) => (rows[m]![wordOf(j)]! & bitOf(j)) !== 0
}

/** Where to halve two long lists: in a run that has stayed, at a line that each has once, or else near the middle. */
function cut(old: string[], now: string[]): [j: number, m: number] {
  const [middle, half] = [old.length >> 1, now.length >> 1]
  const run = old.slice(middle, middle + RUN_LINES)
  const hasRun = (m: number) => run.every((line, n) => now[m + n] === line)
  // Where it is if all changes lie on one side of it.
  const stayed = [middle, middle + now.length - old.length].find((m) => m > 0 && hasRun(m))
  if (stayed && new Set(run).size > RUN_LINES / 2) return [middle, stayed]
  const [inOld, inNew] = [tally(old), tally(now)]
  const unique = [...old.keys()].filter((j) => inOld.get(old[j]!) === 1 && inNew.get(old[j]!) === 1)
  const j = unique[unique.length >> 1]
  if (j !== undefined) return [j, now.indexOf(old[j]!)]
  const [nearest] = sortedBy([...now.keys()].filter(hasRun), (m) => Math.abs(m - half))
  return [middle, nearest ?? half]
}
