/** What Markdown pages say about someone, as OpenClaw's and projectSoul's do. soulchain/frontends/profile.py is its twin. */

import { bodyOf, plain } from "./markup.ts"

const ASIDE = /^```[\s\S]*?^```|<!--[\s\S]*?-->/gm
const FIELD = /^(?:[-*+] +)?[*_]*(\p{L}[\p{L} ]{0,30})[*_]*:[*_]*(?: +(.*))?$/u
const BULLET = /^\s*[-*+] +/
const PLACEHOLDER = /^(?:\(.*\)|\[.*\]|\S* ?(?:\.\.\.|…)|[-—–?]*)$/
const NUMBER = /^(?:axiom +)?\d+ *[:.)—–-] +/i
/** The ways to set out a list, the most telling first. Each is tried on one line. */
const ITEMS = [
  /^#{2,} +([*_]*(?:axiom +)?\d+ *[:.)—–-].*)/i,
  /^\d+[.)] +(.*)/,
  /^\*\*(.*?)\*\*/,
  /^#{2,} +(.*)/,
  /^[-*+] +(.*)/,
]

/** The lines that say something: no front matter, code or comments. */
export function linesOf(page: string): string[] {
  return bodyOf(page).replace(ASIDE, "").split("\n")
}

/** A line as it is read out. Empty for what a template has in place of a value. */
export function said(line: string): string {
  const text = plain(line.replace(BULLET, ""))
  return PLACEHOLDER.test(text) ? "" : text
}

/** Lines such as `- **Name:** Wren`, by their labels in lower case. A value may stand below its label. */
export function fieldsOf(lines: string[]): Map<string, string> {
  const fields = new Map<string, string[]>()
  let open: string[] | undefined
  for (const line of lines) {
    const [, label, value = ""] = FIELD.exec(line.trimEnd()) ?? []
    if (label) {
      open = value ? [value] : []
      if (!fields.has(label.trim().toLowerCase())) fields.set(label.trim().toLowerCase(), open)
    } else if (/^\s+\S/.test(line) || (open?.length === 0 && /^(?![-*+] |#)\S/.test(line))) open?.push(line)
    else open = undefined
  }
  const values = [...fields].map(([label, lines]) => [label, lines.map(said).filter(Boolean).join("; ")] as const)
  return new Map(values.filter(([, value]) => value))
}

/** The titles of the items, without their numbers and explanations. One heading alone is no list. */
export function itemsOf(lines: string[]): string[] {
  const lists = ITEMS.map((item) => lines.map((line) => said(item.exec(line)?.[1] ?? "").replace(NUMBER, "")))
  const filled = lists.map((items) => items.filter(Boolean))
  return filled.find((items) => items.length > 1) ?? filled.findLast((items) => items.length) ?? []
}

/** What stands under the first heading that matches, up to the next that is not below it. */
export function sectionOf(lines: string[], title: RegExp): string[] {
  const depthOf = (line: string) => /^#+(?= )/.exec(line)?.[0].length ?? Number.POSITIVE_INFINITY
  const start = lines.findIndex((line) => /^#{2,} /.test(line) && title.test(line))
  const end = lines.findIndex((line, at) => at > start && depthOf(line) <= depthOf(lines[start] ?? ""))
  return start < 0 ? [] : lines.slice(start + 1, end < 0 ? undefined : end)
}

/** The first paragraph of prose. */
export function openingOf(lines: string[]): string {
  const paragraphs = lines.map((line) => (/^(?:#|[-*+] |\d+\. )/.test(line) || FIELD.test(line) ? "" : line.trim()))
  const prose = paragraphs.join("\n").split(/\n{2,}/)
  return prose.map((each) => said(each.replace(/^> ?/gm, "").replaceAll("\n", " "))).find(Boolean) ?? ""
}
