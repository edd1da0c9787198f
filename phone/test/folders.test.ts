/** The phone reads, writes, guards and forgets in every folder as a computer does. */

import { expect, test } from "vitest"
import type { Catalog } from "../src/replica/catalog.ts"
import { addToDailyNote, remember } from "../src/ui/model/notes.ts"
import { Laptop } from "./laptop.ts"

const NOON = new Date("2026-03-02T12:00Z")

async function withFolders(folders: Record<string, Record<string, string>>) {
  const laptop = new Laptop()
  for (const [name, files] of Object.entries(folders)) {
    await (name === "main" ? laptop.write(files) : laptop.call("add_folder", name, files))
  }
  return [laptop, await laptop.pairPhone()] as const
}

test("edits and captures go to their own folder, in its language and under its ignore rules", async () => {
  const work = { "a.md": "work\n", ".language": "lang:de", ".soulignore": "/erinnerungen/emotional\n" }
  const [laptop, phone] = await withFolders({ main: { "a.md": "home\n", ".soulignore": "/memory\n" }, work })
  expect(phone.status().folders).toEqual(["main", "work"])
  await phone.append("work://a.md", "more")
  await addToDailyNote(phone, "work", "Tee", NOON)
  await expect(addToDailyNote(phone, "main", "tea", NOON)).rejects.toThrow(".soulignore")
  await expect(remember(phone, "work", "froh", "emotional", 5)).rejects.toThrow(".soulignore")
  await expect(phone.save("wrok://a.md", "lost")).rejects.toThrow('no folder "wrok"')
  await laptop.meet(phone)
  expect([await laptop.read("a.md"), await laptop.read("../../work/a.md")]).toEqual(["home\n", "work\nmore\n"])
  expect(await laptop.read("../../work/memory/2026-03-02.md")).toMatch(/^# Tagesnotizen.*Tee/s)
})

test("the phone takes the same paths as a computer", async () => {
  const [laptop, phone] = await withFolders({ work: {} })
  const limits = ["x".repeat(1024), "x".repeat(1025), `${"d/".repeat(63)}a`, `${"d/".repeat(64)}a`]
  const inners = ["a.md", "d/a.md", "", "/a.md", "../a.md", "d//a.md", "work://a.md", "e\u0301.md", ...limits]
  const paths = ["", "work://", "main://", "Work://", "work:/", "-w://"].flatMap((top) => inners.map((it) => top + it))
  const taken = paths.filter((path) => !phone.whyReadOnly(path)?.includes("not a plain path"))
  expect(taken).toEqual(await laptop.call("plain", paths))
  expect(phone.whyReadOnly("work://.soulchain/id")).toContain("not a plain path")
})

test("the phone only reads the files that a computer guards", async () => {
  const texts = (names: string) => Object.fromEntries(names.split(" ").map((name) => [name, `${name}\n`]))
  const [laptop, phone] = await withFolders({
    main: texts("SEED.md SOUL.md MEMORY.md rules.md"),
    wren: texts("SOUL.md IDENTITY.md rules.md lifted.md soul/CORE.md"),
    state: texts("SOUL.md workspace-b/SOUL.md workspace-b/AGENTS.md"),
  })
  for (const path of ["wren://rules.md", "wren://lifted.md"]) await laptop.soul("guard", [path])
  await laptop.soul("unguard", ["wren://lifted.md"])
  await laptop.meet(phone)
  const readOnly = phone.files().flatMap(({ path }) => (phone.whyReadOnly(path) ? [path] : []))
  expect(readOnly).toEqual(await laptop.soul("guarded"))
  expect(readOnly).toHaveLength(6)
  await expect(phone.append("wren://SOUL.md", "Flatter.")).rejects.toThrow("guarded")
})

test.each([
  [{ path: "work://notes" }, ["work://notes/a.md"]],
  [{ path: "notes" }, ["notes/a.md"]],
  [{ path: "work://" }, ["work://b.md", "work://notes/a.md"]],
  [{ text: "work" }, ["work.md"]],
  [{ before: "2021-01-01" }, []],
])("forgetting %o takes the same files on the phone", async (subject, taken) => {
  const [laptop, phone] = await withFolders({
    main: { "notes/a.md": "one\n", "work.md": "two\n" },
    work: { "notes/a.md": "three\n", "b.md": "four\n" },
    "2020-01-01": { "c.md": "five\n" },
  })
  const paths = phone.files().map(({ path }) => path)
  await laptop.soul("forget", [], { ...subject, confirm: true })
  await laptop.meet(phone)
  const { book }: Catalog = Reflect.get(phone, "catalog")
  expect(paths.filter((path) => [...book.rules.values()].some((rule) => rule.takesWhole(path)))).toEqual(taken)
  expect(phone.files().map(({ path }) => path)).toEqual(await laptop.soul("files"))
  expect(phone.files()).toHaveLength(paths.length - taken.length)
})
