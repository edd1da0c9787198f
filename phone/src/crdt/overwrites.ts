/** What a save removed although its writer may not have seen it (FORMAT.md, "Overwrites"). Only nodes list one. */

import { unescapeBytes } from "./encoding.ts"
import { applied, type Conflict, conflictId, join, STAMP_PATTERN, writeStamp } from "./kind.ts"
import { SPACE, strip } from "./strings.ts"
import { TextKind } from "./text/kind.ts"

const OVERWRITTEN = "overwritten by a save"
const ROW = new RegExp(`^!o(${STAMP_PATTERN})(${STAMP_PATTERN}) ([0-9a-f]*) ([^\0]*)\0([^\0]*)$`)
const LONG_LINE = 160
const SENTENCE_END = new RegExp(`(?<=[.!?])[${SPACE}]+|(?<=[。！？])`, "u")

export class Overwrite {
  private constructor(
    readonly row: string,
    readonly conflict: Conflict,
    /** An excerpt as it would be with the other device's change, and as it was saved. */
    private readonly theirs: string,
    private readonly ours: string,
  ) {}

  static read(row: string): Overwrite | null {
    const match = ROW.exec(row)
    if (!match) return null
    const rivals = [1, 2].map((n) => ({ stamp: match[n]!, content: unescapeBytes(match[n + 3]!) }))
    const [theirs, ours] = rivals.map(({ content }) => new TextDecoder("utf-8", { ignoreBOM: true }).decode(content))
    return new Overwrite(row, { id: conflictId([row]), where: OVERWRITTEN, rivals }, theirs!, ours!)
  }

  /** Whether a text has the other device's change again. */
  isUndoneIn(text: string): boolean {
    const [theirs, ours, now] = [countTokens(this.theirs), countTokens(this.ours), countTokens(text)]
    const wanted = [...theirs]
    return wanted.some(([token]) => !ours.has(token)) && wanted.every(([token, n]) => (now.get(token) ?? 0) >= n)
  }

  /** `text` with the other device's change: a three-way merge in a scratch document, in which rivals both stay. */
  undo(path: string, text: string): string {
    const deviceOf = (n: number) => String(n).repeat(16)
    const [base, ours, theirs] = [deviceOf(1), deviceOf(2), deviceOf(3)]
    const rows = applied(new Set(), new TextKind(path, new Set()).save(this.ours, writeStamp(1, base)))
    const save = (side: string, timeMs: number, device: string) =>
      new TextKind(path, rows).save(side, writeStamp(timeMs, device))
    return new TextKind(path, applied(rows, join(save(text, 2, ours), save(this.theirs, 3, theirs)))).render()
  }
}

/** Lines, or the sentences of long ones. */
function countTokens(text: string): Map<string, number> {
  const pieces = text.split("\n").flatMap((line) => ([...line].length > LONG_LINE ? line.split(SENTENCE_END) : line))
  const counts = new Map<string, number>()
  for (const token of pieces.map(strip).filter(Boolean)) counts.set(token, (counts.get(token) ?? 0) + 1)
  return counts
}
