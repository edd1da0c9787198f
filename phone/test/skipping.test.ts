/** Large media stays off the phone until it is fetched. */

import { randomBytes } from "node:crypto"
import { expect, test } from "vitest"
import type { Soul } from "../src/types.ts"
import { apart, closing, objectStores, reopen, stored } from "./laptop.ts"

const media = (size: number) => Buffer.concat([Buffer.of(0), randomBytes(size - 1)])
const FILM = media(1_500_000)

const absences = (phone: Soul) => Object.fromEntries(phone.files().map(({ path, absence }) => [path, absence]))
const holds = async (phone: Soul, path: string, content: Buffer) =>
  content.equals(Buffer.from(await (await phone.download(path))!.arrayBuffer()))

test("large media is listed and not stored, and a fetch waits across a restart for the computer", async () => {
  const [laptop, first] = await apart({ "film.mp4": FILM, "face.png": media(50_000), "plan.md": "- dig\n" })
  await laptop.soul("snapshot", ["monday"])
  await laptop.meet(first)
  laptop.leave()
  expect(absences(first)).toEqual({ "face.png": undefined, "film.mp4": "skipped", "plan.md": undefined })
  expect((await stored(laptop.options, "parts")).length).toBe(1)
  await expect(first.download("film.mp4")).rejects.toThrow("Fetch it first")
  await expect(first.save("film.mp4", "text")).rejects.toThrow("Fetch it first")
  expect(await laptop.soul("devices")).toMatchObject([{}, { is_synced: false, lacks: 0, shortfall: "skips 1 file" }])

  await first.fetch("film.mp4")
  await first.close()
  const phone = await reopen(laptop.options)
  expect(absences(phone)["film.mp4"]).toBe("fetching")
  await laptop.meet(phone)
  expect(await holds(phone, "film.mp4", FILM)).toBe(true)
})

test("a file is fetched over the standing connection, and then stays in sync", async () => {
  const [laptop, phone] = await apart({ "film.mp4": FILM, "gone.mp4": media(1_100_000) })
  await laptop.meet(phone)
  await phone.fetch("film.mp4")
  await laptop.soul("delete", ["gone.mp4"])
  await expect.poll(() => absences(phone)).toEqual({ "film.mp4": undefined })
  const cut = media(1_200_000)
  await laptop.write({ "film.mp4": cut })
  await laptop.meet(phone)
  expect(await holds(phone, "film.mp4", cut)).toBe(true)
})

test("a forgotten film leaves the list, and the phone confirms", async () => {
  const [laptop, phone] = await apart({ "film.mp4": FILM })
  await laptop.soul("forget", [], { path: "film.mp4", confirm: true })
  await laptop.meet(phone)
  await expect.poll(() => laptop.soul("audit")).toMatchObject([{ unconfirmed: [] }])
  expect(absences(phone)).not.toHaveProperty(["film.mp4"])
})

test("after a rotation the phone skips and holds what it did before", async () => {
  const [laptop, old] = await apart({ "film.mp4": FILM, "other.mp4": media(1_100_000) })
  await old.fetch("film.mp4")
  await laptop.meet(old)
  const phone = closing(await old.rejoin(await laptop.call("rotate")))
  expect(absences(phone)).toEqual({ "film.mp4": undefined, "other.mp4": "skipped" })
  expect((await objectStores(laptop.options)).parts!.size).toBe(2)
})

test("a computer that skips a path takes the phone's edit of it, and the phone says what it misses", async () => {
  const [laptop, phone] = await apart({ "logs/a.md": "- tea\n", "logs/b.md": "- rain\n" })
  await laptop.call("use_one_that_skips", "logs/")
  expect(await laptop.read("logs/a.md")).toBeNull()
  await phone.append("logs/a.md", "- a walk")
  await laptop.meet(phone)
  expect(await laptop.read("logs/a.md")).toBe("- tea\n- a walk\n")
  expect(phone.status().problems).toEqual([expect.stringContaining("The computer skips some files")])
})

test("a computer that has met only the phone knows that it lacks the film", async () => {
  const [laptop, phone] = await apart({ "film.mp4": FILM })
  await laptop.call("use_a_new_one")
  await laptop.meet(phone)
  expect(JSON.stringify(await laptop.soul("status"))).toContain("lacks 1 file that another one skips")
})
