/** Markdown as plain words, for where it is not shown formatted. */

import { decodeHTMLStrict } from "entities/decode"

const FRONT_MATTER = /^\uFEFF?---[ \t]*\r?\n(\w[\w.-]*[ \t]*:[\s\S]*?)\r?\n---[ \t]*(?:\r?\n|$)/
const LINK = /!?\[([^[\]\n]*)\]\([^()\n]*\)/g
// A mark beside a word opens or closes emphasis. One inside a word, between spaces or after a backslash does not.
const MARK = /\\([!-/:-@[-`{-~])|`|(?<![\p{L}\p{N}*_])[*_]+(?=[^\s*_])|(?<=[^\s*_])[*_]+(?![\p{L}\p{N}*_])/gu
const CITATION = /[ \t]\^[0-9a-f]{12,64}\b/g

export function frontMatterOf(text: string): string {
  return FRONT_MATTER.exec(text)?.[1] ?? ""
}

export function bodyOf(text: string): string {
  return text.replace(FRONT_MATTER, "")
}

/** With `&amp;` and `&#228;` as what they stand for. The result is text, and never markup. */
export function unescaped(text: string): string {
  return text.includes("&") ? decodeHTMLStrict(text) : text
}

export function withoutCitations(text: string): string {
  return text.replace(CITATION, "")
}

export function citationsOf(text: string): string {
  return text.match(CITATION)?.join("") ?? ""
}

/** One line without its emphasis, links and escapes. */
export function plain(line: string): string {
  return unescaped(line.replace(LINK, "$1").replace(MARK, "$1")).trim()
}
