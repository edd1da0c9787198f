/** Times, amounts and errors as a person would say them. */

import { UserError } from "../../soul.ts"

const DAY_MS = 86_400_000
const UNITS = [
  ["year", 365 * DAY_MS],
  ["month", 30 * DAY_MS],
  ["day", DAY_MS],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" })
// Options, and no formatters: one of those keeps the zone in which it was made, and a phone travels.
const THIS_YEAR = { weekday: "long", day: "numeric", month: "long" } as const
const ANY_YEAR = { dateStyle: "long" } as const

export function explain(error: unknown): string {
  if (error instanceof UserError) return error.message
  console.error(error)
  return `Something went wrong (${error}). Copy any text that you were writing, and open the app again.`
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`
}

export function ago(timeMs: number): string {
  const ageMs = Date.now() - timeMs
  const unit = UNITS.find(([, ms]) => ageMs >= ms)
  return unit ? RELATIVE.format(-Math.floor(ageMs / unit[1]), unit[0]) : "just now"
}

/** By the reader's clock, such as "2026-03-02". */
export function localDay(time: Date): string {
  return new Date(time.getTime() - time.getTimezoneOffset() * 60_000).toJSON()?.slice(0, 10) ?? ""
}

/** Whether the calendar has a day such as "2026-03-02". */
export function isDay(day: string): boolean {
  return new Date(day).getUTCDate() === Number(day.slice(8))
}

export function clock(timeMs: number): string {
  return new Date(timeMs).toTimeString().slice(0, 5)
}

/** For a day such as "2026-03-02". Any other text stays as it is. */
export function dayName(day: string): string {
  const [date, now] = [new Date(`${day}T12:00`), new Date()]
  if (!isDay(day)) return day
  const daysAgo = Math.round((now.setHours(12, 0, 0, 0) - date.getTime()) / DAY_MS)
  const format = date.getFullYear() === now.getFullYear() ? THIS_YEAR : ANY_YEAR
  return ["Today", "Yesterday"][daysAgo] ?? date.toLocaleDateString("en-GB", format)
}

export function size(bytes: number): string {
  if (bytes < 1000) return counted(bytes, "byte")
  return bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`
}
