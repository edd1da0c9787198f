/** Finding words in notes, whatever their case and accents. A query has no operators, and there is no stored index. */

import { bodyOf } from "./notes.ts"

const EXCERPT_CHARACTERS = 220
const LEAD_CHARACTERS = 50

export function fold(text: string): string {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase()
}

export function termsOf(query: string): string[] {
  return fold(query).split(/\s+/).filter(Boolean)
}

export function hasAll(text: string, terms: string[]): boolean {
  const folded = fold(text)
  return terms.every((term) => folded.includes(term))
}

export function hasAny(text: string, terms: string[]): boolean {
  const folded = fold(text)
  return terms.some((term) => folded.includes(term))
}

/** The lines that hold a term, or else the first ones, without Markdown's marks. */
export function excerpt(text: string, terms: string[]): string {
  const lines = bodyOf(text).split("\n")
  const hits = terms.length ? lines.filter((line) => hasAny(line, terms)) : []
  const prose = lines.filter((line) => line.trim() && !line.startsWith("# "))
  const plain = (hits.length ? hits : prose)
    .slice(0, EXCERPT_CHARACTERS)
    .map((line) => line.replace(/^\s*(?:[-*>]|#+)\s+(?:\[[ x]\] |\d\d:\d\d — )?|\*\*|`/g, ""))
    .join(" · ")
  const folded = fold(plain)
  const first = hits.length ? Math.min(...terms.map((term) => folded.indexOf(term)).filter((at) => at >= 0)) : 0
  const from = Number.isFinite(first) && first > LEAD_CHARACTERS ? first - LEAD_CHARACTERS : 0
  return (from ? "…" : "") + plain.slice(from, from + EXCERPT_CHARACTERS)
}
