/** Typed text outlasts the app, and undoes nothing that its writer has not seen. */

import { expect, test } from "vitest"
import { utf8 } from "../src/bytes.ts"
import { unseal } from "../src/protocol/keys.ts"
import type { Soul } from "../src/types.ts"
import { apart, type Laptop, objectStores, reopen } from "./laptop.ts"

const NOTE = "memory/2026-03-02.md"
const CAPTURE = { text: "Puffin came home\nand Mallory with her", kind: "emotional", isImportant: true } as const

async function storedDrafts({ options }: Laptop): Promise<string> {
  const { drafts, draftKey } = await objectStores(options)
  const opened = [...drafts!].map(([id, sealed]) => unseal(draftKey!.get("key"), sealed, utf8(id)))
  return Buffer.concat(await Promise.all(opened)).toString()
}

async function restart(laptop: Laptop, phone: Soul): Promise<Soul> {
  laptop.leave()
  await phone.close()
  return reopen(laptop.options)
}

test("typed text is sealed, and the next start saves it against the version that it was made from", async () => {
  const [laptop, first] = await apart({ [NOTE]: "- tea\n- rain\n- sleep\n" })
  const draft = await first.edit(NOTE)
  await draft.save("- tea\n- rain\n- sleep\n- a wa")
  await laptop.write({ [NOTE]: "- dawn\n- tea\n- no sleep\n" })
  await laptop.meet(first)
  await draft.type("- tea\n- rain\n- sleep\n- a walk by the canal\n")
  const { drafts, draftKey } = await objectStores(laptop.options)
  expect(Buffer.concat([...drafts!.values()]).toString()).not.toMatch(/canal|memory/)
  expect(draftKey!.get("key").extractable).toBe(false)

  const phone = await restart(laptop, first)
  expect(await phone.read(NOTE)).toBe("- dawn\n- tea\n- no sleep\n- a walk by the canal\n")
  await laptop.meet(phone)
  expect(await laptop.read(NOTE)).toBe(await phone.read(NOTE))
  expect(await storedDrafts(laptop)).toBe("")
})

test("a draft whose version a checkpoint has replaced merges by its lines", async () => {
  const [laptop, first] = await apart({ [NOTE]: "- tea\n- rain\n- sleep\n" })
  await (await first.edit(NOTE)).type("- tea\n- rain\n- deep sleep\n- a walk\n")
  await laptop.write({ [NOTE]: "- dawn\n- tea\n- no sleep\n" })
  await laptop.call("checkpoint", NOTE)
  await laptop.meet(first)
  const phone = await restart(laptop, first)
  expect(await phone.read(NOTE)).toBe("- dawn\n- tea\n- no sleep\n- deep sleep\n- a walk\n")
})

test("a draft is saved once, though the app ends before clearing it or a second tab saves it", async () => {
  const [laptop, first] = await apart({ [NOTE]: "- tea\n" })
  const draft = await first.edit(NOTE)
  await draft.type("- tea\n- a wa")
  const { delete: remove } = IDBObjectStore.prototype
  IDBObjectStore.prototype.delete = () => expect.unreachable("the app has ended")
  await draft.save("- tea\n- a walk\n").catch(() => {})
  IDBObjectStore.prototype.delete = remove
  expect(await storedDrafts(laptop)).toContain("- a wa")
  const phone = await restart(laptop, first)
  expect(await phone.read(NOTE)).toBe("- tea\n- a walk\n")

  const open = await phone.edit(NOTE)
  await open.type("- tea\n- a walk\n- ra")
  const tab = await reopen(laptop.options)
  await open.save("- tea\n- a walk\n- rain\n")
  expect(await tab.read(NOTE)).toBe("- tea\n- a walk\n- rain\n")
})

test("a draft that cannot be saved is listed, and is saved once it can be", async () => {
  const [laptop, first] = await apart({ [NOTE]: "- tea\n" })
  const draft = await first.edit(NOTE)
  await laptop.write({ [NOTE]: "- dawn\n- tea\n" })
  await laptop.soul("freeze")
  await laptop.meet(first)
  await draft.type("- tea\n- rain\n")
  const phone = await restart(laptop, first)
  expect(phone.status().drafts).toEqual([NOTE])
  const resumed = await phone.edit(NOTE)
  expect(resumed.text).toBe("- tea\n- rain\n")
  resumed.close()

  await laptop.soul("thaw")
  await laptop.meet(phone)
  await expect.poll(() => laptop.read(NOTE)).toBe("- dawn\n- tea\n- rain\n")
  expect(phone.status().drafts).toEqual([])
})

test("a discard takes back what was saved, and spares what has arrived", async () => {
  const original = "# Monday\n\n- tea\n- rain\n"
  const [laptop, phone] = await apart({ "part.md": original, "all.md": original })
  async function discarded(path: string, typed: string) {
    const draft = await phone.edit(path)
    await draft.save(typed)
    await laptop.meet(phone)
    await laptop.write({ [path]: `${typed}- from the laptop\n` })
    await laptop.meet(phone)
    await draft.discard()
    await laptop.meet(phone)
    return (await laptop.read(path))!
  }
  expect(await discarded("part.md", "# Monday\n\noops\n- rain\n")).toBe(`${original}- from the laptop\n`)
  // With all its neighbours gone, the laptop's line belongs at neither end more than at the other.
  expect([`${original}- from the laptop\n`, `- from the laptop\n${original}`]).toContain(
    await discarded("all.md", "oops\n"),
  )
})

test("a forget takes its lines from each draft, and leaves the rest of what was typed", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n- Mallory called\n- rain\n", "private/diary.md": "dear\n" })
  const [draft, diary] = [await phone.edit(NOTE), await phone.edit("private/diary.md")]
  await draft.type("- tea\n- Mallory called twice\n- rain\n- the red\n  door\n- a wa")
  await diary.type("dear diary\n")
  await phone.setCaptureDraft(CAPTURE)
  await laptop.write({ [NOTE]: "- dawn\n- tea\n- Mallory called\n- rain\n" })
  await laptop.soul("forget", ["Mallory"], { confirm: true })
  await laptop.soul("forget", ["red door"], { confirm: true })
  await laptop.soul("forget", [], { path: "private", confirm: true })
  await laptop.meet(phone)

  expect(draft).toMatchObject({ text: "- tea\n- rain\n- a wa", forgotten: "lines" })
  expect(diary).toMatchObject({ text: "", forgotten: "file" })
  expect(phone.captureDraft()).toEqual({ ...CAPTURE, text: "Puffin came home" })
  expect(await storedDrafts(laptop)).toMatch(/- a wa/)
  expect(await storedDrafts(laptop)).not.toMatch(/Mallory|door|diary/)

  await draft.save()
  await draft.save("- tea\n- rain\n- a walk\n")
  await expect.poll(() => laptop.read(NOTE)).toBe("- dawn\n- tea\n- rain\n- a walk\n")
  await expect(diary.save("dear diary\n")).rejects.toThrow("forgotten")
})

test("the capture outlasts a restart and unpairing, and a forget still reaches it", async () => {
  const [laptop, first] = await apart({ [NOTE]: "- tea\n" })
  await first.setCaptureDraft(CAPTURE)
  const second = await restart(laptop, first)
  expect(second.captureDraft()).toEqual(CAPTURE)
  await second.unpair()
  const left = Object.entries(await objectStores(laptop.options)).flatMap(([name, entries]) =>
    entries.size ? name : [],
  )
  expect(left).toEqual(["draftKey", "drafts", "marks"])

  await laptop.soul("forget", ["Mallory"], { confirm: true })
  const phone = await laptop.pairPhone()
  expect(phone.captureDraft()).toEqual({ ...CAPTURE, text: "Puffin came home" })
  await phone.setCaptureDraft(null)
  expect(await storedDrafts(laptop)).toBe("")
})

test("a pasted copy is an edit of the version that it fits best, and each guess can be reversed", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "# Monday\n- tea\n- Mallory\n- rain\n" })
  await laptop.soul("forget", ["Mallory"], { confirm: true })
  await laptop.write({ [NOTE]: "# Monday\n- green tea\n- rain\n" })
  await laptop.write({ [NOTE]: "# Monday\n- green tea\n- rain\n- jam\n" })
  await laptop.meet(phone)
  const pasted = async (text: string, isClearedFirst = false) => {
    const draft = await phone.edit(NOTE)
    if (isClearedFirst) await draft.type("")
    const guess = await draft.paste(text)
    const result = { text: draft.text, ...guess }
    await draft.discard()
    return result
  }

  const copy = "# Monday\n- tea\n- rain\n- seals\n"
  const merged = { text: "# Monday\n- green tea\n- rain\n- jam\n- seals\n", outcome: "merged", otherwise: copy }
  expect(await pasted(copy)).toEqual(merged)
  expect(await pasted(copy, true)).toEqual(merged)
  expect(await pasted(merged.text)).toEqual({ text: merged.text })
  expect(await pasted("# Monday\n- green tea\n- rain\n")).toMatchObject({
    outcome: "replaced",
    otherwise: "# Monday\n- green tea\n- rain\n- jam\n",
  })
  expect(await pasted("all\nnew\n")).toEqual({
    text: "all\nnew\n",
    outcome: "replaced",
    otherwise: "# Monday\n- green tea\n- rain\n- jam\nall\nnew\n",
  })
  expect(await pasted("# Monday\n- tea\n- Mallory\n- rain\n- seals\n")).toMatchObject({
    text: merged.text,
    outcome: "scrubbed",
  })
})

test("each kind of conflict comes back with an undo", async () => {
  const front = (mood: string) => `---\nmood: ${mood}\n---\nbody\n`
  const base = { "line.md": "a\n- sleep\nz\n", "front.md": front("calm"), "whole.md": "x\n" }
  const [laptop, phone] = await apart(base)
  await phone.save("line.md", "a\n- deep sleep\nz\n")
  await phone.save("front.md", front("glad"))
  await phone.save("whole.md", "y\n")
  await laptop.write({ "line.md": "a\n- no sleep\nz\n", "front.md": front("grim"), "whole.md": Buffer.of(0, 1) })
  await laptop.meet(phone)
  const state = async () => ({
    files: await Promise.all(Object.keys(base).map((path) => laptop.read(path))),
    rivals: (await phone.conflicts()).map(({ rivals }) => rivals.map(({ text, device }) => [text, device])),
  })
  const before = await state()
  expect(before.rivals).toHaveLength(3)

  for (const choice of [0, 1, null]) {
    const undos = []
    for (const conflict of await phone.conflicts()) undos.push(await phone.resolve(conflict, choice))
    await laptop.meet(phone)
    expect(await laptop.soul("conflicts")).toEqual([])
    for (const undo of undos) await undo!()
    await laptop.meet(phone)
    expect(await state(), `choice ${choice}`).toEqual(before)
    expect(await laptop.soul("conflicts")).toHaveLength(3)
  }
})
