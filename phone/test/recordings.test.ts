import { execFileSync } from "node:child_process"
import { expect, test } from "vitest"
import { soundOf } from "../src/ui/chat/recordings.ts"
import { PYTHON, ROOT } from "./laptop.ts"

const TELLING = /Harbour|Pixel|53\.55|2019-/

const ffmpeg = (args: string[], input?: Buffer) =>
  execFileSync(PYTHON, [`${ROOT}phone/test/recordings.py`, ...args], { input })
const heard = (recording: Buffer) => JSON.parse(ffmpeg(["hear"], recording).toString())

test.each([
  ["mp4", "aac", "audio/mp4"],
  ["mov", "aac", "audio/mp4"],
  ["mp3", "mp3", "audio/mpeg"],
  ["ogg", "libopus", "audio/ogg"],
  ["ogg", "vorbis", "audio/ogg"],
  ["webm", "libopus", "audio/webm"],
  ["wav", "pcm_s16le", "audio/wav"],
  ["flac", "flac", "audio/flac"],
])("a recording in %s with %s keeps its sound, and loses its place, device and date", async (format, codec, type) => {
  const original = ffmpeg(["make", format, codec])
  const sound = await soundOf(new Blob([new Uint8Array(original)]))
  const sent = Buffer.from(await sound.arrayBuffer())
  const after = heard(sent)
  expect(original.toString("latin1")).toMatch(TELLING)
  expect(`${after.tags} ${sent.toString("latin1")}`).not.toMatch(TELLING)
  expect(sound.type).toBe(type)
  expect(after.seconds).toBeCloseTo(2, 1)
  expect(after.loudness).toBeCloseTo(0.5, 1)
})

test("what cannot be cleaned is refused, and never passed on", async () => {
  for (const bytes of [Buffer.from("Harbour"), ffmpeg(["make", "mp4", "alac"])]) {
    await expect(soundOf(new Blob([new Uint8Array(bytes)]))).rejects.toThrow()
  }
})
