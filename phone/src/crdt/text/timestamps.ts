/** Lines that only say when a file was last changed (FORMAT.md, "Timestamps"). Of rival ones the later is right. */

import { greatest } from "../strings.ts"

const LINE_LENGTH_MAX = 120
const EVENT =
  "modified|modification|updated?|edited|changed|revised|reviewed|accessed|saved|synced|checked|seen|refreshed" +
  "|mod|mtime|timestamp|geändert|aktualisiert|bearbeitet"
const LABEL = `(?:(?:last|date|zuletzt)[-_ ]?)?(?:${EVENT})(?:[-_ ]?(?:at|on|am|date|time))?|(?:last|letzte)[-_ ]?[a-zä_]+`
const LINE = new RegExp(`^[-*_>#<!/("' \t]*(${LABEL})[*_"']*[:= ](.*[0-9].*)$`, "s")
const MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
const MONTH = `(?<month>${MONTHS})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?`
const WORD = /[^-0-9+:=.,/*_>()"' \t]+/g
const DATE_WORD = new RegExp(
  `^(?:${MONTH}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?` +
    "|t|z|utc|gmt|[ecmp][sd]?t|ces?t|[ap]m|uhr|at|on|st|nd|rd|th)$",
)
const NUMBER = /^[ :="']*([0-9]{1,15})[ ,"']*$/
const DATES = [
  /(?<year>[0-9]{4})[-/.](?<month>[0-9]{1,2})[-/.](?<day>[0-9]{1,2})/,
  /(?<day>[0-9]{1,2})\.(?<month>[0-9]{1,2})\.(?<year>[0-9]{4})/,
  new RegExp(String.raw`(?<day>[0-9]{1,2})(?:st|nd|rd|th|\.)? ${MONTH},? (?<year>[0-9]{4})`),
  new RegExp(String.raw`${MONTH}\.? (?<day>[0-9]{1,2})(?:st|nd|rd|th)?,? (?<year>[0-9]{4})`),
]
const CLOCK = /([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:\.([0-9]+))?)? ?([ap]m)?(?:([-+])([0-9]{2}):?([0-9]{2}))?/

export function isTimestamp(line: string): boolean {
  return read(line) !== null
}

/** Which of these lines, the oldest save first, is the latest. Null unless all are timestamps with one label. */
export function latest(lines: string[]): number | null {
  const all = lines.flatMap((line) => read(line) ?? [])
  if (all.length < lines.length || new Set(all.map(({ label }) => label)).size !== 1) return null
  return all.some(({ time }) => time === null) ? all.length - 1 : greatest(all.keys(), (n) => all[n]!.time!)!
}

/** The label, and the time if its spelling leaves no doubt. */
function read(line: string): { label: string; time: number | null } | null {
  if ([...line].length > LINE_LENGTH_MAX) return null
  const [, label, value] = LINE.exec(line.replace(/[A-ZÄ]/g, (capital) => capital.toLowerCase())) ?? []
  if (!label || !value || value.match(WORD)?.some((word) => !DATE_WORD.test(word))) return null
  const number = NUMBER.exec(value)?.[1]
  const time = number ? Number(number) : timeMs(value)
  // "last_page: 12" and "checked: 3" count something else.
  const isTime = number ? number.length >= 10 : time !== null || /[0-9][:/][0-9]/.test(value)
  return isTime ? { label, time } : null
}

function timeMs(value: string): number | null {
  const match = DATES.map((pattern) => pattern.exec(value)).find(Boolean)
  if (!match) return null
  const { year, month: spelled = "", day } = match.groups!
  const month = /[0-9]/.test(spelled) ? Number(spelled) : MONTHS.indexOf(spelled) / 4 + 1
  if (Number(year) < 1970 || month < 1 || month > 12) return null
  return Date.UTC(Number(year), month - 1, Number(day)) + timeOfDayMs(value.slice(match.index + match[0].length))
}

function timeOfDayMs(value: string): number {
  const clock = CLOCK.exec(value)
  if (!clock) return 0
  const number = (group: number) => Number(clock[group] ?? 0)
  const hour = clock[5] ? (number(1) % 12) + (clock[5] === "pm" ? 12 : 0) : number(1)
  const zone = (number(7) * 60 + number(8)) * (clock[6] === "-" ? -1 : 1)
  return ((hour * 60 + number(2) - zone) * 60 + number(3)) * 1000 + Number(`${clock[4] ?? ""}000`.slice(0, 3))
}
