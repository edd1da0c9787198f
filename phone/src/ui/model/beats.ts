/**
 * The entries of a day's heartbeat log: `## 08:00 — kind`, then free text or bullets, in English or German.
 *
 * A log is named for a day in UTC, and its writers differ in the clock that they go by. So each entry is turned into a
 * moment, and shown by the reader's own day and clock.
 */

import { innerOf } from "../../soul.ts"
import { isDay, localDay } from "./formatting.ts"
import { bodyOf, plain } from "./markup.ts"

export interface Beat {
  /** The reader's day, such as "2026-03-02". */
  day: string
  /** Null for text above the first entry. */
  timeMs: number | null
  kind: string
  /** Such as HEARTBEAT_OK or ATTENTION; empty if the entry gives none. */
  result: string
  text: string
}

interface Entry {
  clock: string
  /** As in an ISO time. Empty for a local time. */
  zone: string
  kind: string
  text: string
}

const DAY_MS = 86_400_000
const CLOCK_SKEW_MS = 3_600_000
const LOG = /^heartbeat\/(\d{4}-\d\d-\d\d)\.md$/
const HEADING_OR_CODE = /^```[\s\S]*?^```|^## +([01]?\d|2[0-3]):([0-5]\d)(?::\d\d)?\b(.*)$/gm
const ZONE = /,? *\bUTC([+-]\d\d:\d\d)?(?=$| [—–-])/
const RESULT = /^[-*] \**(?:Result|Ergebnis)\**:\** *([A-Z_]+) *$\n?/m
/** In UTC without saying so: the entries of soulchain's first release, and that of projectSoul's founding. */
const TACITLY_UTC = /^soulchain \(|^.*\n+- (?:Read: Interview results|Gelesen: Interview-Ergebnisse)$/

export const isHeartbeat = (path: string) => isDay(LOG.exec(innerOf(path))?.[1] ?? "")

/** In the order of the file, which was last changed at `changedMs`. A heading with no time belongs to its entry. */
export function beatsOf(path: string, log: string, changedMs: number): Beat[] {
  const day = LOG.exec(innerOf(path))![1]!
  const { preface, entries } = parse(bodyOf(log).replace(/^\s*# .*/, ""))
  const clocks = entries.flatMap(({ clock, zone }) => (zone ? [] : clock))
  const momentOf = localReading(day, clocks, changedMs)
  const beats = entries.map(({ clock, zone, kind, text }): Beat => {
    const timeMs = zone ? within(day, (each) => Date.parse(`${each}T${clock}${zone}`)) : momentOf(clock)
    return { day: localDay(new Date(timeMs)), timeMs, kind, ...withResult(text) }
  })
  return preface ? [{ day, timeMs: null, kind: "", ...withResult(preface) }, ...beats] : beats
}

/** The days and their entries, both latest first. */
export function byDay(beats: Beat[]): [string, Beat[]][] {
  const days = new Map<string, Beat[]>()
  const order = (a: Beat, b: Beat) => b.day.localeCompare(a.day) || (b.timeMs ?? 0) - (a.timeMs ?? 0)
  for (const beat of beats.toReversed().sort(order)) days.set(beat.day, [...(days.get(beat.day) ?? []), beat])
  return [...days]
}

function parse(log: string): { preface: string; entries: Entry[] } {
  const headings = [...log.matchAll(HEADING_OR_CODE)].filter(([, hour]) => hour)
  const entries = headings.map(({ 0: heading, 1: hour, 2: minute, 3: rest = "", index }, at) => {
    const text = log.slice(index + heading.length, headings[at + 1]?.index).trim()
    const kind = plain(rest.replace(ZONE, "").replace(/^[\s:—–-]+/, ""))
    const [stated, offset] = ZONE.exec(rest) ?? []
    const isUtc = stated || TACITLY_UTC.test(`${kind}\n${text.split("\n", 1)[0]}`)
    const zone = offset && Number.isFinite(Date.parse(`2000-01-01T00:00${offset}`)) ? offset : isUtc ? "Z" : ""
    return { clock: `${hour!.padStart(2, "0")}:${minute}`, zone, kind, text }
  })
  return { preface: log.slice(0, headings[0]?.index).trim(), entries }
}

/**
 * projectSoul's engine names a log for the day in UTC, but a model that writes one names it for the local day. The
 * second holds if it puts fewer entries out of order, or later than the file's last change.
 */
function localReading(day: string, clocks: string[], changedMs: number): (clock: string) => number {
  const ofLocalDay = (clock: string) => Date.parse(`${day}T${clock}`)
  const ofUtcDay = (clock: string) => within(day, (each) => Date.parse(`${each}T${clock}`))
  const doubts = (times: number[]) =>
    times.filter((time, at) => time < (times[at - 1] ?? time) || time > changedMs + CLOCK_SKEW_MS).length
  return doubts(clocks.map(ofLocalDay)) < doubts(clocks.map(ofUtcDay)) ? ofLocalDay : ofUtcDay
}

/** Of the moments that a clock time has on this day and its neighbours, the one that is on this day in UTC. */
function within(day: string, momentOn: (day: string) => number): number {
  const startMs = Date.parse(day)
  const moments = [0, -1, 1].map((days) => momentOn(new Date(startMs + days * DAY_MS).toJSON().slice(0, 10)))
  return moments.find((moment) => moment >= startMs && moment < startMs + DAY_MS) ?? moments[0]!
}

function withResult(text: string): Pick<Beat, "result" | "text"> {
  return { result: RESULT.exec(text)?.[1] ?? "", text: text.replace(RESULT, "").trim() }
}
