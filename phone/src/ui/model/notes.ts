/** Daily notes and memories: where they live and how they are written. soulchain/features/memory/entry.py is the reference. */

import { innerOf, pathIn } from "../../soul.ts"
import type { FileInfo, Soul } from "../../types.ts"
import { dayName } from "./formatting.ts"

export type Tier = "episodic" | "semantic" | "emotional"

const NAME_HASH_BYTES = 6
const GERMAN_TIERS: Record<string, string> = {
  core: "kern",
  episodic: "episodisch",
  semantic: "semantisch",
  procedural: "prozedural",
  emotional: "emotional",
  archive: "archiv",
}
const TIER_OF = new Map(
  Object.entries(GERMAN_TIERS).flatMap(([tier, german]) => [
    [`memories/${tier}`, tier],
    [`erinnerungen/${german}`, tier],
  ]),
)
const FRONT_MATTER = /^\uFEFF?---[ \t]*\n(\w[\w.-]*[ \t]*:[\s\S]*?)\n---[ \t]*(?:\n|$)/

export const isDaily = (path: string) => /^memory\/\d{4}-\d\d-\d\d\.md$/.test(innerOf(path))
export const isMemory = (path: string) => shelfOf(path) !== undefined
export const dayOf = (path: string) => /\d{4}-\d\d-\d\d/.exec(innerOf(path))?.[0]

/** The tier, or "archive", whose folder holds this path in either language. */
export function shelfOf(path: string): string | undefined {
  return TIER_OF.get(innerOf(path).split("/", 2).join("/"))
}

export function titleOf(path: string): string {
  const day = dayOf(path)
  return day && (isDaily(path) || isMemory(path)) ? dayName(day) : path.slice(path.lastIndexOf("/") + 1)
}

export function bodyOf(text: string): string {
  return text.replace(FRONT_MATTER, "")
}

/** By the day in the name where there is one, since a soul that was brought in at once has one time for all files. */
export function newestFirst(files: FileInfo[]): FileInfo[] {
  return files
    .map((file) => ({ file, day: dayOf(file.path) ?? utcDay(new Date(file.timeMs)) }))
    .sort((a, b) => (a.day === b.day ? b.file.timeMs - a.file.timeMs : a.day < b.day ? 1 : -1))
    .map(({ file }) => file)
}

/** As a companion writes it: the file's date is UTC and the line's time is local. */
export async function addToDailyNote(soul: Soul, folder: string, text: string, now = new Date()): Promise<void> {
  const title = (await isGerman(soul, folder)) ? "Tagesnotizen" : "Notes"
  const line = `- ${localTime(now).slice(11, 16)} — ${text.trim().replaceAll("\n", "\n  ")}\n`
  await soul.append(pathIn(folder, `memory/${utcDay(now)}.md`), line, `# ${title} — ${utcDay(now)}`)
}

/** The name is drawn by chance, so that it says nothing about a text that is later forgotten. */
export async function remember(
  soul: Soul,
  folder: string,
  text: string,
  tier: Tier,
  importance: number,
): Promise<void> {
  const shelf = (await isGerman(soul, folder)) ? `erinnerungen/${GERMAN_TIERS[tier]}` : `memories/${tier}`
  const name = Array.from(crypto.getRandomValues(new Uint8Array(NAME_HASH_BYTES)), (byte) => two(byte, 16)).join("")
  const time = localTime(new Date())
  const values = {
    tier,
    importance,
    confidence: 1,
    valence: 0,
    arousal: 0,
    source: "user",
    event: time,
    recorded: time,
  }
  const lines = Object.entries(values).map(([key, value]) => `${key}: ${value}`)
  const path = pathIn(folder, `${shelf}/${time.slice(0, 10)}-${name}.md`)
  await soul.save(path, ["---", ...lines, "---", text.trim(), ""].join("\n"))
}

async function isGerman(soul: Soul, folder: string): Promise<boolean> {
  const setting = (await soul.read(pathIn(folder, ".language"))) ?? ""
  return /\b(de(_\w+)?|deutsch|german)\b/i.test(setting.replace(/#.*/g, ""))
}

function utcDay(time: Date): string {
  return time.toJSON()?.slice(0, 10) ?? ""
}

/** ISO form with the zone's offset. */
function localTime(time: Date): string {
  const eastMinutes = -time.getTimezoneOffset()
  const minutes = Math.abs(eastMinutes)
  const shifted = new Date(time.getTime() + eastMinutes * 60_000).toISOString().slice(0, 19)
  return `${shifted}${eastMinutes < 0 ? "-" : "+"}${two(Math.floor(minutes / 60))}:${two(minutes % 60)}`
}

function two(number: number, radix = 10): string {
  return number.toString(radix).padStart(2, "0")
}
