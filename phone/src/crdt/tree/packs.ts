/** Many small siblings in two rows (crdt/STRUCTURED.md, "Packs"). */

import { sortedBy } from "../strings.ts"
import { type Body, type Head, LEAF, type Row, VALUE } from "./rows.ts"

const LEADING_SPACE = /^[ \t\r\n]*/
const NONE = new Map<string, number>()

/** What the members of one pack stand for. Members with no id have the pack's name, and share no slot. */
export function membersOf(rows: (Head | Body)[]): { members: Row[]; haveIds: boolean } {
  const heads = rows.filter((row) => row.role === "p")
  const bodies = sortedBy(
    rows.filter((row) => row.role === "m"),
    ({ stamp, line }) => [stamp, line],
  )
  const [head] = sortedBy(heads, ({ position, line }) => [position, line])
  if (!head) return { members: [], haveIds: false }
  const haveIds = head.ids.length > 0
  const members = (bodies.at(-1)?.sources ?? []).flatMap((source, index) => {
    const id = haveIds ? head.ids[index] : head.name
    return id !== undefined && bodies.every(({ sources }) => sources[index]) ? rowOf(head, id, index, source) : []
  })
  return { members, haveIds }
}

function rowOf({ name, parent, stamp, position }: Head, id: string, index: number, source: string): Row {
  const before = LEADING_SPACE.exec(source)![0]
  const text = source.slice(before.length)
  return {
    ...{ line: `${name} ${index}`, role: VALUE, parent, id, form: LEAF, sense: text, stamp },
    ...{ position: [...position, index], before, text, close: "", rank: 0, isQuiet: false },
    ...{ tallies: NONE, whole: "", was: [], steps: NONE, key: "" },
  }
}
