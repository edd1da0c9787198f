/** The phone against the real core. */

import { createHash, randomBytes } from "node:crypto"
import { deleteDB } from "idb"
import { expect, test, vi } from "vitest"
import { open, pair, UserError } from "../src/soul.ts"
import { apart, closing, Laptop, OTHER_SOUL, reopen, stored } from "./laptop.ts"

const NOTE = "memory/2026-03-02.md"

const digest = (content: Uint8Array) => createHash("sha256").update(content).digest("hex")

test("edits that were made apart, across a restart, are on both sides after they meet", async () => {
  const [laptop, first] = await apart({ [NOTE]: "# Monday\n\n- tea\n- rain\n", "dos.txt": "one\r\ntwo\r\n" })
  expect((await first.devices()).map(({ name, isThis }) => [name, isThis])).toEqual([
    ["laptop", false],
    ["phone", true],
  ])
  await first.append(NOTE, "- a walk 🌙")
  await first.append("memory/2026-03-03.md", "- from the phone", "# Tuesday")
  await first.save("dos.txt", "one\ntwo\nthree\n")
  await first.close()
  await laptop.write({
    [NOTE]: "# Monday\n\n- green tea\n- rain\n",
    "memory/2026-03-03.md": "# Tuesday\n\n- from the laptop\n",
  })

  const phone = await reopen(laptop.options)
  expect(phone.status().unsent).toEqual({ count: 3, paths: ["dos.txt", NOTE, "memory/2026-03-03.md"] })
  await laptop.meet(phone)

  expect(await phone.read(NOTE)).toBe("# Monday\n\n- green tea\n- rain\n- a walk 🌙\n")
  expect(await laptop.read(NOTE)).toBe(await phone.read(NOTE))
  expect(await phone.read("memory/2026-03-03.md")).toBe("# Tuesday\n\n- from the laptop\n- from the phone\n")
  expect(await laptop.read("memory/2026-03-03.md")).toBe(await phone.read("memory/2026-03-03.md"))
  expect(await laptop.read("dos.txt")).toBe("one\r\ntwo\r\nthree\r\n")
  expect(phone.status()).toMatchObject({ unsent: { count: 0 }, problems: [] })
  expect(JSON.stringify(await laptop.soul("status"))).toContain('"phone"')
})

test("a draft undoes nothing that arrives while it is open, and its conflict can be resolved", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n- rain\n- sleep\n" })
  const changed: string[] = []
  phone.subscribe(({ paths }) => changed.push(...paths))
  await laptop.meet(phone)
  const draft = await phone.edit(NOTE)
  await laptop.write({ [NOTE]: "- dawn\n- tea\n- rain\n- no sleep\n" })
  await expect.poll(() => changed).toEqual([NOTE])

  await draft.save("- tea\n- rain\n- deep sleep\n")
  await draft.save("- tea\n- more rain\n- deep sleep\n")
  const [conflict] = await phone.conflicts()
  expect(conflict!.rivals.map(({ text }) => text)).toEqual(["- no sleep", "- deep sleep"])
  await phone.resolve(conflict!, 1)

  await expect.poll(() => laptop.read(NOTE)).toBe("- dawn\n- tea\n- more rain\n- deep sleep\n")
  expect(await laptop.soul("conflicts")).toEqual([])
  await expect(phone.resolve(conflict!, 0)).rejects.toThrow("resolved or changed meanwhile")
})

test("large content travels in parts both ways, and a media file is opened only when asked for", async () => {
  const film = Buffer.concat([Buffer.of(0), randomBytes(2_500_000)])
  const decrypt = vi.spyOn(crypto.subtle, "decrypt")
  const largest = () => Math.max(...decrypt.mock.calls.map(([, , data]) => data.byteLength))
  const [laptop, phone] = await apart({ "film.bin": film, "notes.md": "mine\n" })
  await phone.fetch("film.bin")
  await laptop.meet(phone)
  laptop.leave()
  expect(phone.files().find(({ path }) => path === "film.bin")).toMatchObject({ sizeBytes: film.length, isText: false })
  expect(await phone.read("film.bin")).toBeNull()
  expect(largest()).toBeLessThan(50_000)
  expect(digest(new Uint8Array(await (await phone.download("film.bin"))!.arrayBuffer()))).toBe(digest(film))
  expect(largest()).toBe((1 << 20) - 12)
  decrypt.mockRestore()

  const long = Array.from({ length: 3000 }, (_, n) => `line ${n} ${"x".repeat(60)}\n`).join("")
  await phone.save("long.md", long)
  await phone.append("notes.md", "from the phone")
  await laptop.write({ "notes.md": film.subarray(0, 100_000) })
  await laptop.meet(phone)
  expect(await laptop.read("long.md")).toBe(long)

  const [conflict] = await phone.conflicts()
  expect(conflict).toMatchObject({ where: "whole file", rivals: [{ text: "mine\nfrom the phone\n" }, { text: null }] })
  await phone.resolve(conflict!, 1)
  await laptop.meet(phone)
  expect(await laptop.soul("conflicts")).toEqual([])
  expect(digest((await laptop.bytes("notes.md"))!)).toBe(digest(film.subarray(0, 100_000)))
})

test("the store holds no text and no key that can be exported, and a wiped phone deletes nothing", async () => {
  const notes = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [`marmalade/${n}.md`, `marmalade ${n}\n`]))
  const [laptop, first] = await apart(notes)
  await first.append(NOTE, "marmalade")
  const objectStores = ["keys", "marks", "documents", "records", "parts", "certificates"]
  const everything = await Promise.all(objectStores.map((storeName) => stored(laptop.options, storeName)))
  const spelled = JSON.stringify(everything, (_, it) => (it instanceof Uint8Array ? Buffer.from(it).toString() : it))
  expect(spelled).not.toContain("marmalade")
  const keys = Object.values(everything[0]![0]).filter((value) => value instanceof CryptoKey)
  expect(keys.map(({ extractable }) => extractable)).toEqual(Array(6).fill(false))

  await deleteDB(laptop.options.database)
  await expect(first.append(NOTE, "more")).rejects.toThrow("pair it again")
  await first.close()
  expect(await open(laptop.options)).toBeNull()
  const phone = await laptop.pairPhone("phone again")
  expect(Object.fromEntries(await phone.readAll(Object.keys(notes)))).toEqual(notes)
  expect(await laptop.read("marmalade/7.md")).toBe("marmalade 7\n")

  await expect(pair(OTHER_SOUL, "phone", laptop.options)).rejects.toThrow("Unpair it first")
  await phone.unpair()
  expect(await open(laptop.options)).toBeNull()
})

test("nothing is written to a frozen soul, to the axioms, or outside the folder", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n", "a.json": "{}", "face.png": Buffer.of(0, 1) })
  for (const path of ["SEED.md", "soul/CORE.md", "Seele/kern.md", "a.json", "face.png", "../x", "/settings", ""]) {
    expect(phone.whyReadOnly(path), path).not.toBeNull()
    await expect(phone.save(path, "x"), path).rejects.toThrow(UserError)
    await expect(phone.append(path, "x"), path).rejects.toThrow(UserError)
  }
  const draft = await phone.edit(NOTE)
  await laptop.soul("freeze")
  await laptop.meet(phone)
  await expect(draft.save("- coffee\n")).rejects.toThrow("frozen")
  expect(phone.status()).toMatchObject({ isFrozen: true, unsent: { count: 0 } })

  await laptop.soul("thaw")
  await laptop.meet(phone)
  await draft.save("- coffee\n")
  await expect.poll(() => laptop.read(NOTE)).toBe("- coffee\n")
})

test("a save that storage refuses is neither shown nor sent, and can be made again", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n" })
  const draft = await phone.edit(NOTE)
  const put = IDBObjectStore.prototype.put
  const full = vi.spyOn(IDBObjectStore.prototype, "put").mockImplementation(function (this: IDBObjectStore, ...args) {
    if (this.name === "documents") throw new DOMException("", "QuotaExceededError")
    return put.apply(this, args)
  })
  await expect(draft.save("- green tea\n")).rejects.toThrow("storage is full")
  await expect(phone.append(NOTE, "- rain")).rejects.toThrow("storage is full")
  full.mockRestore()
  expect(await phone.read(NOTE)).toBe("- tea\n")
  expect(await stored(laptop.options, "records")).toHaveLength(
    (await stored(laptop.options, "documents")).flatMap(({ entries }) => entries).length,
  )

  await draft.save("- green tea\n")
  await phone.append(NOTE, "- rain")
  await laptop.meet(phone)
  expect(await laptop.read(NOTE)).toBe("- green tea\n- rain\n")
})

test("two tabs keep each other's edits, and a lost connection is dialled again", async () => {
  const [laptop, one] = await apart({ [NOTE]: "- tea\n" })
  const other = await reopen(laptop.options)
  await Promise.all([one.append(NOTE, "- one"), other.append(NOTE, "- two"), one.append(NOTE, "- three")])
  await one.close()
  laptop.isReachable = true
  await expect.poll(() => laptop.read(NOTE)).toBe("- tea\n- one\n- two\n- three\n")
})

test("the words of another soul show as refused", async () => {
  const phone = closing(await pair(OTHER_SOUL, "phone", new Laptop().options))
  await expect.poll(() => phone.status().connection).toBe("refused")
  expect(phone.files()).toEqual([])
})

test("a connection that breaks before the handshake's answer shows as offline", async () => {
  const [laptop, phone] = await apart({})
  const call = laptop.call.bind(laptop)
  const cut = vi.spyOn(laptop, "call").mockImplementation((name, ...args) => {
    if (name === "receive") laptop.leave()
    return call(name, ...args)
  })
  laptop.isReachable = true
  phone.reconnect()
  await expect.poll(() => cut.mock.calls.map(([name]) => name)).toContain("receive")
  expect(phone.status().connection).toBe("offline")
})
