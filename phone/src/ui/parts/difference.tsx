/** A unified diff. Each changed line has a sign and a spoken word as well as a colour, and all of it stays text. */

import { useMemo, useState } from "preact/hooks"
import { counted } from "../model/formatting.ts"
import "../styles/difference.css"

const LINES_AT_ONCE = 300

export function Difference({ patch }: { patch: string }) {
  const lines = useMemo(() => linesOf(patch), [patch])
  const [limit, setLimit] = useState(LINES_AT_ONCE)
  if (!lines.length) return <p class="notice">There are no lines of text to compare.</p>
  return (
    <div class="difference">
      {lines.slice(0, limit).map((line, at) => (
        <Line key={at} line={line} />
      ))}
      {lines.length > limit && (
        <button type="button" onClick={() => setLimit(limit + LINES_AT_ONCE)}>
          Show more ({counted(lines.length - limit, "line")} left)
        </button>
      )}
    </div>
  )
}

function Line({ line }: { line: string }) {
  const start = /^@@ -\S+ \+(\d+)/.exec(line)?.[1]
  if (start) return <p class="place">Line {Math.max(1, Number(start))}</p>
  if (!/^[+-]/.test(line)) return <p>{line.replace(/^ /, "")}</p>
  const [Mark, word] = line.startsWith("+") ? (["ins", "Added: "] as const) : (["del", "Removed: "] as const)
  return (
    <Mark>
      <span class="spoken">{word}</span>
      {line.slice(1)}
    </Mark>
  )
}

/** Without the two names at the top. Further down, lines that begin like them are the file's own. */
function linesOf(patch: string): string[] {
  const body = patch.replace(/^--- [^\n]*\n\+\+\+ [^\n]*\n/, "").replace(/\n$/, "")
  return body ? body.split("\n") : []
}
