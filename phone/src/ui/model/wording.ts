/** The conversation and the graph as their words, without the ids, times and syntax that would crowd them out. */

import { innerOf } from "../../soul.ts"
import { LOG } from "../chat/log.ts"
import { GRAPH_PATHS } from "./graph.ts"

/** Any other file's text stays as it is. */
export function wordingOf(path: string, text: string): string {
  if (!LOG.test(path) && !GRAPH_PATHS.includes(innerOf(path))) return text
  return text
    .split("\n")
    .flatMap((line) => wordsIn(line) || [])
    .join("\n")
}

/** Empty for an entry of the log that says nothing. A line of any other shape stays as it is. */
export function wordsIn(line: string): string {
  try {
    const { text, role, name, observations, from, relationType, to } = JSON.parse(line)
    if (typeof text === "string" && text) return text
    if (relationType) return `${from} ${relationType} ${to}`
    return observations ? [name, ...observations].join(" · ") : role ? "" : line
  } catch {
    return line
  }
}
