/**
 * What a writer reads from the shape of a text: where each line belongs, and which lines are long prose.
 *
 * None of this is format. It follows soulchain_crdt/text/outline.py so that equal edits on a phone and a laptop coincide.
 */

import { isBlank, SPACE } from "../strings.ts"

const LONG_LINE = 160
const SENTENCE_END = /(?<=[^0-9 ][.!?])(?= +[^ ])|(?<=[。！？])(?=.)/su
const NOT_PROSE = /^(?:\t| {4}(?! *(?:[-*+]|[0-9]+[.)]) )| *(?:[|{<]|\[ *[[{"0-9]+[",:])|.* \| )/s
const FENCE = /^ *(`{3,}|~{3,})(.*)/s
const TRAILING_SPACE = new RegExp(`(?<![${SPACE}])[${SPACE}]+$`, "u")

export class Outline {
  /** Each line's words behind its heading and the unindented line above it. */
  readonly keys: string[]
  private readonly fenced: Set<number>

  constructor(
    readonly lines: string[],
    private readonly hasProse: boolean,
  ) {
    this.keys = keysOf(lines)
    this.fenced = fencedIn(lines)
  }

  /** The sentences of a long line, each with the space before it, or nothing if the line stays whole. */
  sentences(n: number): string[] {
    const line = this.lines[n]!
    if (!this.hasProse || this.fenced.has(n) || [...line].length <= LONG_LINE || NOT_PROSE.test(line)) return []
    const sentences = ` ${line}`.split(SENTENCE_END)
    return sentences.length > 1 ? sentences : []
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

/** The lines inside blocks of code. */
function fencedIn(lines: string[]): Set<number> {
  const inside = new Set<number>()
  let opener = ""
  for (const [n, line] of lines.entries()) {
    const [, fence = "", rest = ""] = FENCE.exec(line) ?? []
    if (opener) {
      inside.add(n)
      if (fence.startsWith(opener) && isBlank(rest)) opener = ""
    } else if (!rest.includes("`")) {
      opener = fence
    }
  }
  return inside
}
