import { expect, test } from "vitest"
import { apart } from "./laptop.ts"

const PHOTO = new Uint8Array(200_000).map((_, at) => (at * 7) % 251)

test("a deletion takes only what the phone has seen, and its undo brings back the same bytes", async () => {
  const [laptop, phone] = await apart({ "a.md": "- dig\n", "b.md": "\uFEFF- sow\r\n", "c.bin": PHOTO })
  const undoings = await Promise.all(["a.md", "b.md", "c.bin"].map((path) => phone.remove(path)))
  expect(phone.files().map(({ path }) => path)).toEqual(["SEED.md"])
  await laptop.write({ "a.md": "- dig\n- weed\n" })
  await laptop.meet(phone)
  expect(await laptop.soul("files")).toEqual(["SEED.md", "a.md"])
  expect(await phone.read("a.md")).toBe("- dig\n- weed\n")

  await expect(undoings[0]!()).rejects.toThrow("no longer be undone")
  for (const undo of undoings.slice(1)) await undo()
  await laptop.meet(phone)
  expect(await laptop.read("b.md")).toBe("\uFEFF- sow\r\n")
  expect(await laptop.bytes("c.bin")).toEqual(Buffer.from(PHOTO))
})

test("an undo does not bring back what was forgotten, and the axioms are not deleted", async () => {
  const [laptop, phone] = await apart({ "a.md": "- quokka\n- rain\n", "soul/CORE.md": "1. Honesty\n" })
  await expect(phone.remove("soul/CORE.md")).rejects.toThrow("axioms")
  const undo = await phone.remove("a.md")
  await laptop.meet(phone)
  await laptop.soul("forget", ["quokka"], { confirm: true })
  await laptop.meet(phone)
  await undo().catch(() => {})
  await laptop.meet(phone)
  expect(`${await phone.read("a.md")} ${await laptop.read("a.md")}`).not.toContain("quokka")
})
