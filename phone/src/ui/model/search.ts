/**
 * Finding words in notes, however they are typed. A query is words and "quoted phrases", all of which must be there.
 *
 * Spellings count as the same where they do for soulchain/features/memory/words.py.
 */

import { bodyOf, frontMatterOf, plain, unescaped, withoutCitations } from "./markup.ts"

const EXCERPT_CHARACTERS = 220
const LEAD_CHARACTERS = 50

const WRITTEN_OUT: Record<string, string> = { ä: "ae", ö: "oe", ü: "ue", ø: "oe", å: "aa" }
const SIMPLER: Record<string, string> = {
  ...{ ß: "ss", ς: "σ", ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe" },
  ...{ "’": "'", "‘": "'", ʼ: "'", "‐": "-", "–": "-", "\u00ad": "" },
}
const TO_WRITE_OUT = new RegExp(`[${Object.keys(WRITTEN_OUT).join("")}]`, "g")
const TO_SIMPLIFY = new RegExp(`[${Object.keys(SIMPLER).join("")}\u0300-\u036f]`, "g")
/** Most English notes have only ASCII, and the dash after each line's time. */
const NEEDS_MORE_THAN_CASE = /[^\t\n -~—]/
const QUOTED_OR_BARE = /["“”„«»]([^"“”„«»]*)["“”„«»]?|[^\s"“”„«»]+/g
const BETWEEN_WORDS = "[^\\p{L}\\p{N}]+"
/** Every memory has these keys, so they would make it a match for "import" or "event". */
const BOOKKEEPING = /^(?:tier|importance|confidence|valence|arousal|source|event|recorded):/gm

/** It is tried on what `fold` gives. */
export type Term = RegExp

export function termsOf(query: string): Term[] {
  const terms = [...query.matchAll(QUOTED_OR_BARE)].map(([bare, quoted = bare]) => quoted.trim())
  const patterns = terms.map((term) => spellingsOf(term).map(patternOf).filter(Boolean).join("|"))
  return patterns.filter(Boolean).map((pattern) => new RegExp(pattern, "u"))
}

export function fold(text: string): string {
  return spellingsOf(unescaped(text)).join("\n")
}

/** All that a file can be found by. */
export function foldFile(name: string, text: string): string {
  return fold(`${name}\n${frontMatterOf(text).replace(BOOKKEEPING, "")}\n${bodyOf(text)}`)
}

export function hasAll(folded: string, terms: Term[]): boolean {
  return terms.every((term) => term.test(folded))
}

/** The lines that hold a term, or else the first ones, without Markdown's marks. */
export function excerpt(text: string, terms: Term[]): string {
  const lines = withoutCitations(bodyOf(text)).split("\n")
  const holdsAny = (line: string) => terms.some((term) => term.test(fold(line)))
  const hitsAmong = (lines: string[]) => (terms.length ? lines.filter(holdsAny) : [])
  const prose = lines.filter((line) => /[^\s*_-]/.test(line) && !line.startsWith("# "))
  const choices = [hitsAmong(lines), hitsAmong(frontMatterOf(text).replace(BOOKKEEPING, "").split("\n")), prose]
  const shown = (choices.find((choice) => choice.length) ?? [])
    .slice(0, EXCERPT_CHARACTERS)
    .map((line) => plain(line.replace(/^\s*(?:[-*>]|#+)\s+(?:\[[ x]\] |\d\d:\d\d — )?/, "")))
    .join(" · ")
  const folded = fold(shown)
  const first = Math.min(...terms.map((term) => folded.search(term)).filter((at) => at >= 0 && at < shown.length))
  const from = Number.isFinite(first) && first > LEAD_CHARACTERS ? first - LEAD_CHARACTERS : 0
  return (from ? "…" : "") + shown.slice(from, from + EXCERPT_CHARACTERS).toWellFormed()
}

/** A short text as its words and spaces, each with whether a term has found it. */
export function marksOf(text: string, terms: Term[]): { piece: string; isFound: boolean }[] {
  const marks = text.split(/(\s+)/).map((piece) => ({ piece, isFound: false }))
  for (const spelling of [0, -1]) {
    const pieces = marks.map(({ piece }) => spellingsOf(piece).at(spelling)!)
    const owners = pieces.flatMap((piece, at) => Array<number>(piece.length).fill(at))
    for (const { 0: found, index } of terms.flatMap((term) => [...pieces.join("").matchAll(new RegExp(term, "gu"))])) {
      for (const at of owners.slice(index, index + found.length)) marks[at]!.isFound = true
    }
  }
  return marks
}

/** People who lack the key write "Jörg" as "Jorg" or as "Joerg". Reading "oe" as "o" would make a poet a pot. */
function spellingsOf(text: string): string[] {
  if (!NEEDS_MORE_THAN_CASE.test(text)) return [text.toLowerCase()]
  const small = text.normalize("NFKC").toLowerCase()
  const writtenOut = small.replace(TO_WRITE_OUT, (letter) => WRITTEN_OUT[letter]!)
  const simple = (spelling: string) => spelling.normalize("NFD").replace(TO_SIMPLIFY, (it) => SIMPLER[it] ?? "")
  return (writtenOut === small ? [small] : [small, writtenOut]).map(simple)
}

/** The words of a phrase may stand apart by line ends and punctuation. */
function patternOf(phrase: string): string {
  const words = phrase.split(/\s+/).filter((word, _, all) => all.length === 1 || /[\p{L}\p{N}]/u.test(word))
  return words.map((word) => word.replace(/[$()*+./?[\\\]^{|}]/g, "\\$&")).join(BETWEEN_WORDS)
}
