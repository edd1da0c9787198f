/** Daily notes and memories: where they live and how they are written. soulchain/features/memory/entry.py is the reference. */

import { innerOf, pathIn } from "../../soul.ts"
import type { FileInfo, Soul } from "../../types.ts"
import { LOG } from "../chat/log.ts"
import { dayName, isDay, localDay } from "./formatting.ts"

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
/** Where OpenClaw's notes and pages are, if the folder is its state folder. */
export const WORKSPACE = "workspace/"
const DAILY_NOTE = /^(?:workspace(?:-[^/]+)?\/)?memory\/\d{4}-\d\d-\d\d[^/]*\.md$/
const DAY = /(?<!\d)\d{4}-\d\d-\d\d(?!\d)/g
const NAME_HASH = new RegExp(`-[0-9a-f]{${2 * NAME_HASH_BYTES}}$`)

export const isDaily = (path: string) => DAILY_NOTE.test(innerOf(path))
export const isMemory = (path: string) => shelfOf(path) !== undefined
const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1)

/** The first day in the file's name, or else the last in its folders'. */
export function dayOf(path: string): string | undefined {
  return nameOf(path).match(DAY)?.find(isDay) ?? innerOf(path).match(DAY)?.findLast(isDay)
}

/** The tier, or "archive", whose folder holds this path in either language. */
export function shelfOf(path: string): string | undefined {
  return TIER_OF.get(innerOf(path).split("/").slice(0, -1).slice(0, 2).join("/"))
}

/** Each shelf, with the path inside its folder that this memory would have there. Empty for any other file. */
export function onEachShelf(path: string): [shelf: string, path: string][] {
  const [top, , ...rest] = innerOf(path).split("/")
  const places = isMemory(path) ? [...TIER_OF].filter(([place]) => place.startsWith(`${top}/`)) : []
  return places.map(([place, shelf]) => [shelf, [place, ...rest].join("/")])
}

/** A note goes by the words in its name and by its day, and any other file by its name. */
export function titleOf(path: string): string {
  const day = dayOf(path)
  if (day && LOG.test(path)) return `Chat · ${dayName(day)}`
  if (!day || !path.endsWith(".md") || !(isDaily(path) || isMemory(path))) return nameOf(path)
  const rest = nameOf(path).slice(0, -".md".length).replace(NAME_HASH, "").replace(day, "")
  const words = rest.replace(/^[-_T](\d\d)[-_]?(\d\d)(?![^-_])/, "$1:$2").replace(/[-_\s]+/g, " ")
  const subject = words.trim().replace(/^./u, (letter) => letter.toUpperCase())
  return subject ? `${subject} · ${dayName(day)}` : dayName(day)
}

/** By the day in the name where there is one, since a soul that was brought in at once has one time for all files. */
export function newestFirst(files: FileInfo[]): FileInfo[] {
  return files
    .map((file) => ({ file, day: dayOf(file.path) ?? localDay(new Date(file.timeMs)) }))
    .sort((a, b) => (a.day === b.day ? b.file.timeMs - a.file.timeMs : a.day < b.day ? 1 : -1))
    .map(({ file }) => file)
}

/** By the writer's own day and clock, so that the line shows under Today. */
export async function addToDailyNote(soul: Soul, folder: string, text: string, now = new Date()): Promise<void> {
  const title = (await isGerman(soul, folder)) ? "Tagesnotizen" : "Notes"
  const line = `- ${localTime(now).slice(11, 16)} — ${text.trim().replaceAll("\n", "\n  ")}\n`
  const has = (top: string) => soul.files().some(({ path }) => path === pathIn(folder, `${top}SOUL.md`))
  const path = `${has(WORKSPACE) && !has("") ? WORKSPACE : ""}memory/${localDay(now)}.md`
  await soul.append(pathIn(folder, path), line, `# ${title} — ${localDay(now)}`)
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
