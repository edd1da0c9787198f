/** Items of a numbered list, whose numbers change with every item above (FORMAT.md, "Conflicts"). */

import { range } from "./diff.ts"
import { digest } from "./names.ts"

const SHIFT_MAX = 32
const MONTHS = "Januar|Februar|März|April|Mai|Juni|Juli|August|September|Oktober|November|Dezember" // "3. Mai" is a date
const ITEM = new RegExp(`^([ \t]*)([0-9]{1,3})([.)] (?!${MONTHS}).*)$`, "s")

/** Whether `line` is the item that had this hash, at most under another number. Its old text is gone. */
export function isRenumbered(line: string, oldHash: string | undefined): boolean {
  const [, indent, number, rest] = ITEM.exec(line) ?? []
  if (!number) return false
  const numbers = range(Math.max(0, Number(number) - SHIFT_MAX), Number(number) + SHIFT_MAX + 1)
  return numbers.some((each) => digest(`${indent}${each}${rest}`) === oldHash)
}
