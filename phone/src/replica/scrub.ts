/** Carrying out forget rules on text that is in no document. */

import type { Hex } from "../bytes.ts"
import type { Rule, RuleBook } from "./rules.ts"

export function rulesSince(book: RuleBook, known: Hex[]): Rule[] {
  return [...book.rules.values()].filter(({ id }) => !known.includes(id))
}

/** The text less each line that holds a subject, and each run of lines over which one is wrapped. */
export function scrub(text: string, path: string, rules: Rule[]): string {
  if (rules.some((rule) => rule.takesMemory(path, text))) return ""
  const holds = (lines: string[]) => rules.some((rule) => rule.countIn(path, lines.join("\n")))
  const lines = text.split("\n")
  while (holds(lines)) {
    const end = least(lines.length, (count) => holds(lines.slice(0, count)))
    const size = least(end, (count) => holds(lines.slice(end - count, end)))
    lines.splice(end - size, size)
  }
  return lines.join("\n")
}

/** The least count from 1 to `most` that is enough. */
function least(most: number, isEnough: (count: number) => boolean): number {
  let [low, high] = [1, most]
  while (low < high) {
    const middle = (low + high) >> 1
    if (isEnough(middle)) high = middle
    else low = middle + 1
  }
  return low
}
