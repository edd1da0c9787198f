/** The reader of the graph, json and seed kinds (crdt/STRUCTURED.md). Which path has which is format. */

import { utf8 } from "../../bytes.ts"
import { type Conflict, conflictId, type Kind } from "../kind.ts"
import { strip, withoutPrefix } from "../strings.ts"
import { disputes, isDeletion } from "./conflicts.ts"
import { byPlace, readTree, type Slot } from "./view.ts"

const GRAPH_NAMES = ["knowledge-graph.jsonl", "memory.jsonl"]
const JSON_NAMES = [".soul-impulse-state", ".soul-impulse-log", ".soul-state-tick"]
const MEMBER_NAME =
  /^("(?:[ !#-[\]-\uffff]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")(?:[ \t\r\n]|\/\/[^\n]*\n|\/\*.*?\*\/)*:/s
const AROUND_A_NAME = /\[[^\]]*\]\s*|[:{\n].*/gs // a memory's tag, and any value

export type Syntax = "graph" | "json" | "seed"

/** Null for the text kind. */
export function syntaxOf(path: string): Syntax | null {
  const name = path.slice(path.lastIndexOf("/") + 1)
  if (GRAPH_NAMES.includes(name)) return "graph"
  if (name.endsWith(".json") || JSON_NAMES.includes(name)) return "json"
  return name === "SEED.md" ? "seed" : null
}

export class TreeKind implements Kind {
  private readonly root: Slot | null

  constructor(
    private readonly syntax: Syntax,
    rows: ReadonlySet<string>,
  ) {
    this.root = readTree(rows)
  }

  render(): string {
    const source = this.root?.source ?? ""
    return this.syntax === "json" ? source.replace(/\n$/, "") : withoutPrefix(source, "\n")
  }

  remains(): string[] {
    return this.root?.remains ?? []
  }

  conflicts(): Conflict[] {
    return [...(this.root ? disputes([this.root]) : [])].map(({ trail, sides }) => {
      const { id, parent } = trail.at(-1)!
      return {
        id: conflictId([parent, id, ...sides.map(({ row }) => row.stamp + row.form + row.sense)]),
        where: trail.length > 1 ? this.where(trail) : "top level",
        rivals: sides.map(({ row, text }) => ({ stamp: row.stamp, content: utf8(strip(text)) })),
      }
    })
  }

  private where(trail: Slot[]): string {
    const steps = trail.slice(1).map((slot, n) => {
      const siblings = byPlace([...new Set([...trail[n]!.versions[0]!.children, slot])])
      const { text } = slot.versions[0] ?? slot.rivals.find((rival) => !isDeletion(rival))!
      return { siblings, index: siblings.indexOf(slot), text }
    })
    if (this.syntax === "graph") {
      const above = steps[0]!.siblings.slice(0, steps[0]!.index + 1)
      return `line ${above.reduce((sum, { before }) => sum + before.split("\n").length - 1, 0)}`
    }
    if (this.syntax === "seed") {
      return steps.flatMap(({ text }) => (text ? strip(text.replace(AROUND_A_NAME, "")) : [])).join(".")
    }
    const names = steps.slice(1).map(({ index, text }) => {
      const quoted = MEMBER_NAME.exec(text)?.[1]
      return quoted ? `.${JSON.parse(quoted)}` : `[${index}]`
    })
    return withoutPrefix(names.join(""), ".") || "top level"
  }
}
