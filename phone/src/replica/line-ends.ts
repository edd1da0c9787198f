/** A file's style counts its line ends from the top (FORMAT.md, "Style"), so a save that shifts lines must count anew. */

import type { Change, Stamp } from "../crdt/kind.ts"
import { carryOver } from "../lines.ts"
import type { DocumentHandle } from "./handle.ts"

/** The change after which each line of `text` ends as it did. A new line ends like the one above it. */
export function keepLineEnds({ document, rows }: DocumentHandle, text: string, stamp: Stamp): Change {
  const { encoding, runs } = document.header.style
  if (!runs.some(Boolean)) return { added: [], removed: [] } // all lines end alike
  const lines = (document.text ?? "").split("\n")
  let [run, left] = [0, runs[0]!]
  const wereCrlf = lines.map(() => {
    while (!left) left = runs[++run] ?? Number.POSITIVE_INFINITY
    left--
    return run % 2 === 1
  })
  const counted = [0]
  for (const isCrlf of carryOver(lines, wereCrlf, text.split("\n"))) {
    if (isCrlf === (counted.length % 2 === 1)) counted.push(0)
    counted[counted.length - 1]!++
  }
  counted.pop() // the last run needs no count
  if (String(counted) === String(runs)) return { added: [], removed: [] }
  return {
    added: [[`!s${stamp}`, encoding, ...counted].join(" ")],
    removed: [...rows.all].filter((row) => row.startsWith("!s")),
  }
}
