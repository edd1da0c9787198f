/** What the first release left in a phone's storage. The sample is never regenerated, and its token guards nothing. */

import { randomUUID } from "node:crypto"
import { readFileSync } from "node:fs"
import { openDB } from "idb"
import { expect, test } from "vitest"
import { Laptop, ROOT, reopen } from "./laptop.ts"

const sample = (name: string) => readFileSync(`${ROOT}tests/formats/soul-1/${name}.json`, "utf8")
const bytes = (base64: string) => new Uint8Array(Buffer.from(base64, "base64"))

/** Fills a database of version 1, and returns its name. */
async function oldStorage(): Promise<string> {
  const name = randomUUID()
  const objectStores: Record<string, Record<string, object>> = JSON.parse(sample("phone"), (_, value) =>
    value?.$bytes === undefined ? value : bytes(value.$bytes),
  )
  const keys = objectStores.keys!.device!
  for (const [use, { $key, format, algorithm, usages }] of Object.entries(keys)) {
    if ($key) Reflect.set(keys, use, await crypto.subtle.importKey(format, bytes($key), algorithm, false, usages))
  }
  const database = await openDB(name, 1, {
    upgrade(empty) {
      for (const [storeName, values] of Object.entries(objectStores)) {
        const store = empty.createObjectStore(storeName)
        for (const [key, value] of Object.entries(values)) store.put(value, key)
      }
    },
  })
  database.close()
  return name
}

test("the first release's storage shows the same files and conflicts, and keeps its unsent edit", async () => {
  const { files, conflicts } = JSON.parse(sample("shown"))
  const phone = await reopen({ url: "wss://absent.invalid/sync", database: await oldStorage() })
  const shown = async () => {
    const contentOf = async (path: string) => Buffer.from(await (await phone.download(path))!.arrayBuffer())
    const entries = phone.files().map(async ({ path }) => [path, (await contentOf(path)).toString("latin1")])
    return Object.fromEntries(await Promise.all(entries))
  }
  expect(await shown()).toEqual({ ...files, "log.md": `${files["log.md"]}- unsent\n` })
  expect((await phone.readAll(["log.md"])).get("log.md")).toBe(`${files["log.md"]}- unsent\n`)
  const listed = (await phone.conflicts()).map(({ path, id, where, rivals }) => [
    path,
    id,
    where,
    rivals.map(({ text }) => text),
  ])
  expect(listed).toEqual(conflicts)
  expect(phone.status()).toMatchObject({ unsent: { count: 1, paths: ["log.md"] }, problems: [] })

  await phone.append("log.md", "- new")
  expect(await shown()).toEqual({ ...files, "log.md": `${files["log.md"]}- unsent\n- new\n` })
})

test("the first release's storage takes drafts, and sends its unsent edit to the upgraded laptop", async () => {
  const { files } = JSON.parse(sample("shown"))
  const laptop = new Laptop()
  laptop.leave()
  await laptop.call("become_the_sample")
  const options = { ...laptop.options, database: await oldStorage() }
  const first = await reopen(options)
  const draft = await first.edit("log.md")
  await draft.type(`${draft.text}- typed\n`)
  await first.close()

  const phone = await reopen(options)
  await laptop.meet(phone)
  expect(await laptop.read("log.md")).toBe(`${files["log.md"]}- unsent\n- typed\n`)
  expect(phone.status()).toMatchObject({ unsent: { count: 0 }, problems: [] })
})
