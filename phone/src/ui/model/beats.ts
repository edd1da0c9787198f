/** The entries of a day's heartbeat log: `## 08:00 — kind`, then free text or bullets, in English or German. */

import { innerOf } from "../../soul.ts"

export interface Beat {
  time: string
  kind: string
  /** Such as HEARTBEAT_OK or ATTENTION; empty if the entry gives none. */
  result: string
  text: string
}

const RESULT = /^- \**(?:Result|Ergebnis)\**:\** *([A-Z_]+) *$\n?/m

export const isHeartbeat = (path: string) => /^heartbeat\/\d{4}-\d\d-\d\d\.md$/.test(innerOf(path))

/** Latest first. Text above the first entry counts as one with no time. */
export function beatsOf(log: string): Beat[] {
  const [preface = "", ...sections] = log.replace(/^# .*/, "").split(/^## /m)
  const beats = sections.map((section) => {
    const [, time = "", kind = "", text = ""] = /^(\d\d?:\d\d)?[ —–-]*(.*)([\s\S]*)/.exec(section)!
    return { time, kind, result: RESULT.exec(text)?.[1] ?? "", text: text.replace(RESULT, "").trim() }
  })
  if (preface.trim()) beats.unshift({ time: "", kind: "", result: "", text: preface.trim() })
  return beats.reverse().sort((a, b) => b.time.padStart(5, "0").localeCompare(a.time.padStart(5, "0")))
}
