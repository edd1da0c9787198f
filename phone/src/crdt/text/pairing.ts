/** Which new line each replaced one became, so that a dispute over one line takes in no other. */

import { compare, isBlank } from "../strings.ts"
import { diff, range } from "./diff.ts"

const COMPARED_PAIRS_MAX = 4096
const COMPARED_LENGTH_MAX = 400
const PIECE_LENGTH_MIN = 4
const MOST = 0.5 // of two lines' words
const MARKUP = /^[ \t]*(?:(?:[-*+>]|#{1,6}|[0-9]{1,9}[.)]) +)?(?:\[[ xX]\] +)?/
const LEVEL = /^[ \t]*#*/
const CLOSING = /(?<![ \t.,;:!])[ \t.,;:!]+$/

type Pair = [inOld: number, inNew: number]

/** What a line says, without its indentation, bullet, number, checkbox and closing punctuation. */
export function wording(line: string): string {
  return line.replace(MARKUP, "").replace(CLOSING, "")
}

export function isAlike(old: string, now: string): boolean {
  const [before, after] = [wording(old), wording(now)]
  return before === after || likeness(bigrams(before), bigrams(after)) > 0
}

export function sharesMostWords(old: string, now: string): boolean {
  return dice(wordsOf(old), wordsOf(now)) > MOST
}

/** At another level of the outline it is another line, unless one has all the wording of the other. */
export function mayReplace(old: string, now: string): boolean {
  const [before, after] = [wording(old), wording(now)]
  return LEVEL.exec(old)![0] === LEVEL.exec(now)![0] || before.includes(after) || after.includes(before)
}

/** By equal wording, then by words and likeness, then by position where as many lines came as went. In order. */
export function pairUp(old: string[], now: string[]): Pair[] {
  const filled = (lines: string[]) => [...lines.keys()].filter((n) => !isBlank(lines[n]!))
  const [went, came] = [filled(old), filled(now)]
  const [before, after] = [went.map((n) => wording(old[n]!)), came.map((n) => wording(now[n]!))]
  const runs: Pair[][] = []
  let [a, b] = [0, 0]
  for (const [i, j, k, m] of diff(before, after)) {
    const alike = byLikeness(before.slice(i, j), after.slice(k, m)).map(([x, y]): Pair => [i + x, k + y])
    runs.push(inStep(a, i, b), alike)
    ;[a, b] = [j, m]
  }
  runs.push(inStep(a, before.length, b))
  return runs.flat().map(([x, y]) => [went[x]!, came[y]!])
}

/** For each pair of an old and a new line, whether one of the other new lines has more of the old one's words. */
export function doubtful(pairs: [old: string, now: string][], others: string[]): boolean[] {
  const rivals = pairs.length * others.length <= COMPARED_PAIRS_MAX ? others.map(wordsOf) : []
  return pairs.map(([old, now]) => {
    const words = wordsOf(old)
    const least = Math.max(dice(words, wordsOf(now)), MOST)
    return rivals.some((rival) => dice(words, rival) > least)
  })
}

/** Line `n`, and those of the free lines around it that hold other parts of `whole`. */
export function piecesOf(whole: string, lines: string[], n: number, free: ReadonlySet<number>): number[] {
  const last = (step: number) => {
    let end = n
    for (let at = n + step; free.has(at); at += step) {
      if (isBlank(lines[at]!)) continue
      const words = wording(lines[at]!)
      if ([...words].length < PIECE_LENGTH_MIN || !whole.includes(words) || lines[n]!.includes(words)) break
      end = at
    }
    return end
  }
  return range(last(-1), last(1) + 1)
}

function inStep(i: number, j: number, k: number): Pair[] {
  return range(i, j).map((n) => [n, k + n - i])
}

function byLikeness(old: string[], now: string[]): Pair[] {
  const pairs: Pair[] = []
  if (old.length * now.length <= COMPARED_PAIRS_MAX) {
    const traits = (line: string) => [wordsOf(line), bigrams(line)] as const
    const after = now.map(traits)
    const scored = old
      .map(traits)
      .flatMap(([v, x], a) => after.map(([w, y], b) => [-dice(v, w), -likeness(x, y), Math.abs(a - b), a, b] as const))
    for (const [, score, , a, b] of scored.sort(compare)) {
      if (score && pairs.every(([c, d]) => (a - c) * (b - d) > 0)) pairs.push([a, b])
    }
  }
  let [i, k] = [0, 0]
  return [...pairs.sort(compare), [old.length, now.length] as Pair].flatMap(([j, m]) => {
    const between = j - i === m - k ? inStep(i, j, k) : []
    ;[i, k] = [j + 1, m + 1]
    return j < old.length ? [...between, [j, m] as Pair] : between
  })
}

function wordsOf(line: string): Set<string> {
  return new Set([...wording(line)].slice(0, COMPARED_LENGTH_MAX).join("").split(" "))
}

function sharedBy(a: Set<string>, b: Set<string>): number {
  return [...a].filter((member) => b.has(member)).length
}

function dice(a: Set<string>, b: Set<string>): number {
  return (2 * sharedBy(a, b)) / (a.size + b.size)
}

function bigrams(text: string): Set<string> {
  const padded = [" ", ...[...text].slice(0, COMPARED_LENGTH_MAX), " "]
  return new Set(padded.slice(1).map((character, n) => padded[n] + character))
}

/** Dice's coefficient, or 0 unless half of the shorter is in the longer. */
function likeness(a: Set<string>, b: Set<string>): number {
  return 2 * sharedBy(a, b) >= Math.min(a.size, b.size) ? dice(a, b) : 0
}
