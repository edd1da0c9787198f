/** Hidden versions, overwrites, moves and deletions come out the same on the phone as on a computer. */

import { randomBytes } from "node:crypto"
import { expect, test } from "vitest"
import type { Soul } from "../src/types.ts"
import { apart, type Laptop } from "./laptop.ts"

const NOTE = "note.md"
const PHOTO = Buffer.concat([Buffer.of(0), randomBytes(50_000)])

const notes = (phone: Soul) => phone.files().flatMap(({ path }) => (path === "SEED.md" ? [] : path))

/** The conflicts that both list once they have met. */
async function agreed(laptop: Laptop, phone: Soul): Promise<string[]> {
  await laptop.meet(phone)
  const here = await phone.conflicts()
  const there = await laptop.soul<{ path: string; id: string }[]>("conflicts")
  expect(here.map(({ path, id }) => [path, id])).toEqual(there.map(({ path, id }) => [path, id]))
  expect(await phone.read(NOTE)).toBe(await laptop.read(NOTE))
  return here.map(({ where }) => where)
}

/** The phone's text shows, and a photo that the laptop put in its place is the rival. */
async function contested(): Promise<[Laptop, Soul]> {
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n" })
  await laptop.write({ [NOTE]: PHOTO })
  await phone.append(NOTE, "- rain")
  expect(await agreed(laptop, phone)).toEqual(["whole file"])
  return [laptop, phone]
}

test("a save keeps the version that did not show, and it can be chosen after a checkpoint", async () => {
  const [laptop, phone] = await contested()
  await phone.append(NOTE, "- sun")
  expect(await agreed(laptop, phone)).toEqual(["whole file"])
  await laptop.call("checkpoint", NOTE)
  expect(await agreed(laptop, phone)).toEqual(["whole file"])
  expect(await laptop.read(NOTE)).toBe("- tea\n- rain\n- sun\n")

  const undo = await phone.resolve((await phone.conflicts())[0]!, 0)
  await laptop.meet(phone)
  expect(await laptop.bytes(NOTE)).toEqual(PHOTO)
  expect(Buffer.from(await (await phone.download(NOTE))!.arrayBuffer())).toEqual(PHOTO)
  await undo!()
  expect(await agreed(laptop, phone)).toEqual(["whole file"])
  expect(await laptop.read(NOTE)).toBe("- tea\n- rain\n- sun\n")
})

test("a deleted file's hidden version is listed, and dropping it brings no file back", async () => {
  const [laptop, phone] = await contested()
  await laptop.soul("delete", [NOTE])
  expect(await agreed(laptop, phone)).toEqual(["whole file"])
  expect(phone.status().hasConflicts).toBe(true)
  await phone.resolve((await phone.conflicts())[0]!, null)
  expect(await agreed(laptop, phone)).toEqual([])
  expect([notes(phone), phone.status().hasConflicts]).toEqual([[], false])
})

test("a line that a laptop's save overwrote is brought back on the phone, and that can be undone", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "# Day\n- tea\n- some sleep\n- end\n" })
  await phone.save(NOTE, "# Day\n- tea\n- deep sleep\n- end\n")
  await laptop.meet(phone)
  await laptop.write({ [NOTE]: "# Day\n- tea\n- no sleep\n- end\n" })
  await phone.append(NOTE, "- dusk")
  expect(await agreed(laptop, phone)).toEqual(["overwritten by a save"])

  const undo = await phone.resolve((await phone.conflicts())[0]!, 0)
  expect(await agreed(laptop, phone)).toEqual([])
  expect(await laptop.read(NOTE)).toBe("# Day\n- tea\n- deep sleep\n- end\n- dusk\n")
  await undo!()
  expect(await agreed(laptop, phone)).toEqual(["overwritten by a save"])
  expect(await laptop.read(NOTE)).toBe("# Day\n- tea\n- no sleep\n- end\n- dusk\n")
})

test("what is typed into a file that the laptop has moved follows it, save after save", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n- rain\n" })
  const draft = await phone.edit(NOTE)
  await laptop.call("move", NOTE, "moved.md")
  await laptop.call("wait", 30)
  for (const text of ["- tea\n- rain\n- sun\n", "- tea\n- rain\n- sun\n- dusk\n"]) {
    await draft.save(text)
    await laptop.meet(phone)
    await expect.poll(() => notes(phone)).toEqual(["moved.md"])
    expect([await phone.read("moved.md"), await laptop.read("moved.md")]).toEqual([text, text])
  }
})

test("a file that the phone makes shows nothing of a deleted one that it never heard of", async () => {
  const [laptop, phone] = await apart({ "other.md": "x\n" })
  await laptop.write({ [NOTE]: "- tea\n" })
  await laptop.soul("delete", [NOTE])
  await phone.save(NOTE, "- rain\n")
  await laptop.meet(phone)
  await expect.poll(() => phone.read(NOTE)).toBe("- rain\n")
  expect(await agreed(laptop, phone)).toEqual([])
})
