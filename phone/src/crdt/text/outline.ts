/**
 * What a writer reads from the shape of a text: where each line belongs, and which lines are long prose.
 *
 * None of this is format. It follows soulchain_crdt/text/outline.py so that equal edits on a phone and a laptop coincide.
 */

import { isBlank, SPACE, tally } from "../strings.ts"
import { range } from "./diff.ts"

const LONG_LINE = 160
const SENTENCE_END = /(?<=[^0-9 ][.!?])(?= +[^ ])|(?<=[。！？])(?=.)/su
const NOT_PROSE = /^(?:\t| {4}(?! *(?:[-*+]|[0-9]+[.)]) )| *(?:[|{<]|\[ *[[{"0-9]+[",:])|.* \| )/s
const FENCE = /^ *(`{3,}|~{3,})(.*)/s
const TRAILING_SPACE = new RegExp(`(?<![${SPACE}])[${SPACE}]+$`, "u")
const ITEM = /^[ \t]*(?:[-*+]|[0-9]{1,9}[.)]) /
const HEADING = /^#{1,6}(?= )/

// A line belongs to the nearest one above it that is less deep. Depths are even: a heading's is twice its level, and
// text goes by its indentation. A blank line is just less deep than the line that it leads up to.
const DEPTHS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
const [TEXT, CODE] = [14, 60]
const INDENT_MAX = 20
export const SENTENCE_DEPTH = DEPTHS[TEXT]!

export function hasWord(text: string): boolean {
  return /[0-9A-Za-z]|\P{ASCII}/u.test(text)
}

export class Outline {
  /** Each line's words behind its heading and the unindented line above it. */
  readonly keys: string[]
  /** The first and last line of each block of code. One that nothing closes ends past the text. */
  readonly fences: [start: number, end: number][]
  private readonly code: Set<number>
  private readonly counts: Map<string, number>
  private enclosed = 0
  /** Of that line, the outermost first. */
  private enclosers: { depth: string; n: number }[] = []

  constructor(
    readonly lines: string[],
    private readonly hasProse: boolean,
  ) {
    this.keys = keysOf(lines)
    this.fences = hasProse ? fencesIn(lines) : []
    this.code = new Set(this.fences.flatMap(([start, end]) => range(start + 1, end + 1)))
    this.counts = tally(lines)
  }

  /** The sentences of a long line, or nothing if the line stays whole. */
  sentences(n: number): string[] {
    const sentences = [...this.lines[n]!].length > LONG_LINE ? this.split(n) : []
    return sentences.length > 1 ? sentences : []
  }

  /** The sentences of any line of prose, each with the space before it. */
  split(n: number): string[] {
    const line = this.lines[n]!
    const isProse = this.hasProse && !isBlank(line) && !NOT_PROSE.test(line) && !this.code.has(n)
    return isProse ? ` ${line}`.split(SENTENCE_END) : []
  }

  isItem(n: number): boolean {
    return ITEM.test(this.lines[n]!) && !this.code.has(n)
  }

  depths(start: number, end: number): string {
    let next = end
    while (next < this.lines.length && isBlank(this.lines[next]!)) next++
    let below = next < this.lines.length ? this.depth(next) : TEXT
    const depths = []
    for (const n of range(start, end).reverse()) {
      const isEmpty = isBlank(this.lines[n]!)
      if (!isEmpty) below = this.depth(n)
      depths.push(DEPTHS[this.code.has(n) ? CODE : below - Number(isEmpty)])
    }
    return depths.reverse().join("")
  }

  /** The lines that one at `end` may belong to, the outermost first. Ask in order. */
  enclosing(end: number): { depth: string; n: number }[] {
    for (const n of range(this.enclosed, end)) {
      if (isBlank(this.lines[n]!) || this.code.has(n)) continue
      const depth = DEPTHS[this.depth(n)]!
      this.enclosers = [...this.enclosers.filter((each) => each.depth < depth), { depth, n }]
    }
    this.enclosed = end
    return this.enclosers
  }

  /** Whether the line opens a block of code that nothing closes, or a table that has no second row. */
  isUnfinished(n: number): boolean {
    const [start, end] = this.fences.at(-1) ?? []
    return (start === n && end === this.lines.length) || (this.isRow(n) && !this.isRow(n - 1) && !this.isRow(n + 1))
  }

  /** Whether a line is known by its text alone, unlike a rule, a fence or a line that stands twice. */
  isTelling(n: number): boolean {
    const line = this.lines[n]!
    return hasWord(line) && !FENCE.test(line) && this.counts.get(line) === 1
  }

  private depth(n: number): number {
    if (this.code.has(n)) return CODE
    const heading = this.hasProse && HEADING.exec(this.lines[n]!)
    if (heading) return 2 * heading[0].length
    const indent = /^[ \t]*/.exec(this.lines[n]!)![0].replaceAll("\t", "    ").length
    return TEXT + 2 * (Math.min(indent, INDENT_MAX) + Number(this.isRow(n) && this.isRow(n - 1)))
  }

  private isRow(n: number): boolean {
    return this.hasProse && /^ *\|/.test(this.lines[n] ?? "")
  }
}

/** A blank line goes by the line after it, or by the one before where a list follows. */
function keysOf(lines: string[]): string[] {
  const isUnindented = (line: string) => /^[^ \t]/.test(line)
  let [heading, parent] = ["", ""]
  const keys = lines.map((line) => {
    if (line.startsWith("#")) heading = line
    if (isUnindented(line)) parent = line
    return `${heading}\n${parent}\n${line}`
  })
  for (const [n, line] of [...lines.entries()].reverse()) {
    if (isUnindented(line) || !isBlank(line)) continue
    const opensList = n > 0 && /^\s*[-*] /.test(lines[n + 1] ?? "")
    keys[n] = `${(keys[opensList ? n - 1 : n + 1] ?? "").replace(TRAILING_SPACE, "")}\n${line}`
  }
  return keys
}

function fencesIn(lines: string[]): [start: number, end: number][] {
  const blocks: [number, number][] = []
  let opener = ""
  for (const [n, line] of lines.entries()) {
    const [, fence, rest = ""] = FENCE.exec(line) ?? []
    if (opener && fence?.startsWith(opener) && isBlank(rest)) {
      blocks.at(-1)![1] = n
      opener = ""
    } else if (!opener && fence && !rest.includes("`")) {
      blocks.push([n, lines.length])
      opener = fence
    }
  }
  return blocks
}
