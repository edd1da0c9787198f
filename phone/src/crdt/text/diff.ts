/** Which runs of a list were replaced, placed so that equal edits give equal hunks. */

import { diffArrays } from "diff"
import { isBlank } from "../strings.ts"

const EDITS_MAX = 4000 // the search is quadratic in them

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
  for (const [inOld, inNew, size] of [...matches(old, now), [old.length, now.length, 0] as Match]) {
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

/** Items that only one list has cannot match. Leaving them out keeps the search short, however much was pasted. */
function matches(old: string[], now: string[]): Match[] {
  const shared = (items: string[], others: Set<string>) => [...items.keys()].filter((n) => others.has(items[n]!))
  const [inOld, inNew] = [shared(old, new Set(now)), shared(now, new Set(old))]
  const comparator = (a: number, b: number) => old[a] === now[b]
  const found: Match[] = []
  let [a, b] = [0, 0]
  for (const { added, removed, count } of diffArrays(inOld, inNew, { comparator, maxEditLength: EDITS_MAX }) ?? []) {
    for (let n = 0; n < count && !added && !removed; n++) {
      const [i, k, last] = [inOld[a + n]!, inNew[b + n]!, found.at(-1)]
      if (last && last[0] + last[2] === i && last[1] + last[2] === k) last[2]++
      else found.push([i, k, 1])
    }
    if (!added) a += count
    if (!removed) b += count
  }
  return found
}
