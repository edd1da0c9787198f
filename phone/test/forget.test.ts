/** What the laptop forgets leaves the phone: its screens, its memory and its storage. */

import { randomBytes } from "node:crypto"
import { expect, test } from "vitest"
import { hex, utf8 } from "../src/bytes.ts"
import { openBody } from "../src/protocol/bodies.ts"
import { decompress } from "../src/protocol/compression.ts"
import { unseal } from "../src/protocol/keys.ts"
import { parseRecord } from "../src/protocol/records.ts"
import { normalForm } from "../src/replica/phrases.ts"
import type { Replica } from "../src/replica/replica.ts"
import type { Change, Soul } from "../src/types.ts"
import { apart, type Laptop, objectStores, reopen, stored } from "./laptop.ts"

const NOTE = "memory/2026-03-02.md"

/** All that the phone's keys can get out of its storage. */
async function unsealed({ options }: Laptop): Promise<string> {
  const [keys] = await stored(options, "keys")
  const found = []
  for (const record of (await stored(options, "records")).map(parseRecord)) {
    const { path, update, updateParts } = await openBody(record, keys)
    found.push(path, updateParts ? "" : decompress(update))
  }
  for (const { tag, summary } of await stored(options, "documents")) {
    if (summary) found.push(await unseal(keys.local, summary, Uint8Array.from(Buffer.from(tag, "hex"))))
  }
  for (const [tag, text] of (await objectStores(options)).texts!) {
    found.push(await unseal(keys.local, text, utf8(`text ${tag}`)))
  }
  for (const part of await stored(options, "parts")) {
    const piece = await unseal(keys.parts, part)
    found.push(hex(piece.subarray(0, 4)) === "28b52ffd" ? decompress(piece) : piece)
  }
  return found.map((each) => Buffer.from(each).toString()).join("\n")
}

function cached(phone: Soul): string {
  const { cache }: Replica = Reflect.get(phone, "replica")
  return [...cache.values()].flatMap(({ path, rows }) => [path, ...rows.all]).join("\n")
}

async function unconfirmed(laptop: Laptop): Promise<string[][]> {
  const audit = await laptop.soul<{ unconfirmed: string[] }[]>("audit")
  return audit.map((entry) => entry.unconfirmed)
}

function erasures(phone: Soul): string[] {
  const paths: string[] = []
  phone.subscribe((change: Change) => change.isErasure && paths.push(...change.paths))
  return paths
}

test("a forget reaches the phone's copy of a proposal", async () => {
  const [laptop, phone] = await apart({ "soul/CORE.md": "1. Honesty\n" })
  await laptop.write({ "soul/CORE.md": "1. Honesty\n2. Avoid Mallory\n3. Care\n" })
  await laptop.meet(phone)
  expect(await unsealed(laptop)).toContain("Mallory")
  await laptop.soul("forget", ["mallory"], { confirm: true })
  await expect.poll(() => unconfirmed(laptop)).toEqual([[]])
  expect(await unsealed(laptop)).not.toContain("Mallory")
})

test("a phrase, a path and their snapshot leave the phone, which then confirms", async () => {
  const photo = Buffer.concat([Buffer.from("\0a face"), randomBytes(50_000)])
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n- Mallory called\n", "private/face.png": photo })
  await laptop.soul("snapshot", ["before"])
  await laptop.meet(phone)
  const [draft, erased] = [await phone.edit(NOTE), erasures(phone)]
  for (const secret of ["Mallory", "private/", "a face"]) expect(await unsealed(laptop)).toContain(secret)

  await laptop.soul("forget", ["mallory"], { confirm: true })
  await laptop.soul("forget", [], { path: "private", confirm: true })
  await expect.poll(() => unconfirmed(laptop)).toEqual([[], []])

  expect(await unsealed(laptop)).not.toMatch(/Mallory|private\/|a face/)
  expect(await phone.read(NOTE)).toBe("- tea\n")
  expect(phone.files().filter(({ path }) => path.startsWith("private"))).toEqual([])
  expect(new Set(erased)).toEqual(new Set([NOTE, "private/face.png"]))
  expect(draft.text).toBe("- tea\n")
  await draft.save("- tea\n- Mallory called\n")
  expect(await unsealed(laptop)).not.toMatch(/Mallory/)

  await phone.append(NOTE, "- Mallory, written again on purpose")
  await laptop.meet(phone)
  expect(await laptop.read(NOTE)).toBe("- tea\n- Mallory, written again on purpose\n")
  expect(await phone.read(NOTE)).toBe(await laptop.read(NOTE))
})

test("an unsent edit is hidden once the rule is known, and confirmed only when a node has erased it", async () => {
  const [laptop, first] = await apart({
    [NOTE]: "- tea\n- Lindenstraße\n",
    "plan.md": "- dig\n",
    "2020-01-01.md": "old\n",
  })
  await first.append("plan.md", "- sow\n- visit LINDENSTRASSE")
  await first.save("lindenstrasse.md", "a house\n")
  await first.save("memory/2020-01-02.md", "under the lindens\n")
  await laptop.soul("forget", ["Lindenstraße"], { confirm: true })
  await laptop.soul("forget", [], { before: "2021-01-01", confirm: true })

  await laptop.call("cut_before_records")
  laptop.isReachable = true
  first.reconnect()
  await expect.poll(() => first.read(NOTE)).toBe("- tea\n")
  await expect.poll(() => first.read("plan.md")).toBe("- dig\n- sow\n")
  laptop.leave()
  await first.close()

  const phone = await reopen(laptop.options)
  expect(await phone.read("plan.md")).toBe("- dig\n- sow\n")
  expect(await (await phone.download("plan.md"))!.text()).toBe("- dig\n- sow\n")
  expect(await phone.read("lindenstrasse.md")).toBeNull()
  expect(await phone.read("memory/2020-01-02.md")).toBeNull()
  await phone.read(NOTE)
  expect(cached(phone)).toContain("- tea")
  expect(cached(phone)).not.toMatch(/linden/i)
  expect(JSON.stringify([phone.files(), phone.status()])).not.toContain("linden")
  expect(phone.status().unsent).toEqual({ count: 3, paths: ["plan.md"] })
  await expect(phone.edit("plan.md")).rejects.toThrow("being forgotten")
  await phone.append("plan.md", "- reap")
  expect(await unconfirmed(laptop)).toEqual([["phone"], ["phone"]])

  await laptop.call("repair")
  await laptop.meet(phone)
  await expect.poll(() => unconfirmed(laptop)).toEqual([[], []])
  expect(await unsealed(laptop)).not.toMatch(/linden/i)
  expect(await laptop.read("plan.md")).toBe("- dig\n- sow\n- reap\n")
  expect(await phone.read("plan.md")).toBe("- dig\n- sow\n- reap\n")
})

test("a draft that was opened before a rule does not bring its subject back", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "- Bob\n", "plan.md": "- dig\n" })
  const draft = await phone.edit("plan.md")
  await laptop.soul("forget", ["Bob"], { confirm: true })
  await laptop.meet(phone)
  laptop.leave()
  await draft.save("- dig\n- ask Bob\n- sow\n")
  expect(await phone.read("plan.md")).toBe("- dig\n- sow\n")
  await laptop.meet(phone)
  expect(await laptop.read("plan.md")).toBe("- dig\n- sow\n")
})

test("the normal form folds case and space as Unicode does", () => {
  const folded = (text: string) => Buffer.from(normalForm(text, false)).toString()
  expect(folded("\u0085 STRAẞE\u001f\n ΟΔΟΣ ﬁ Ｉıİ ꭰ\ufeff ")).toBe("strasse οδοσ fi iıi̇ Ꭰ\ufeff")
})

test("a rule takes whole words from a draft and from an unsent edit, as it does on the laptop", async () => {
  const [laptop, phone] = await apart({ "plan.md": "- dig\n" })
  await phone.save("automation.md", "- tomatoes\n- ask Tom\n")
  const draft = await phone.edit("plan.md")
  await draft.type("- dig\n- Tom's spade\n- tomatoes\n")
  await laptop.soul("forget", ["Tom"], { confirm: true })
  await laptop.meet(phone)
  await expect.poll(() => unconfirmed(laptop)).toEqual([[]])
  expect(draft.text).toBe("- dig\n- tomatoes\n")
  expect([await phone.read("automation.md"), await laptop.read("automation.md")]).toEqual(Array(2).fill("- tomatoes\n"))
})

test("a forgotten line that is typed again word for word does not stay, and the rest does", async () => {
  const [laptop, phone] = await apart({ [NOTE]: "- tea\n- Mallory called about the rent\n" })
  await laptop.soul("forget", ["Mallory"], { confirm: true })
  await laptop.meet(phone)
  await expect.poll(() => unconfirmed(laptop)).toEqual([[]])
  await phone.append(NOTE, "- Mallory called about the rent\n- rain")
  await laptop.meet(phone)
  await expect.poll(() => unsealed(laptop)).not.toMatch(/Mallory/)
  expect([await phone.read(NOTE), await laptop.read(NOTE)]).toEqual(Array(2).fill("- tea\n- rain\n"))
})

test("a forget by path takes the file's earlier name, and spares the file that has that name now", async () => {
  const [laptop, phone] = await apart({ "old.md": "- Mallory called\n- about the rent\n" })
  await laptop.call("move", "old.md", "new.md")
  await laptop.call("wait", 30)
  await laptop.write({ "old.md": "- tea\n" })
  await laptop.meet(phone)
  laptop.leave()
  expect(await phone.read("new.md")).toContain("Mallory")
  await phone.append("old.md", "- rain")
  await laptop.soul("forget", [], { path: "new.md", confirm: true })
  await laptop.meet(phone)
  await expect.poll(() => unconfirmed(laptop)).toEqual([[]])
  expect(await unsealed(laptop)).not.toMatch(/Mallory|new\.md/)
  expect([await phone.read("old.md"), await laptop.read("old.md")]).toEqual(Array(2).fill("- tea\n- rain\n"))
  expect(phone.whyReadOnly("old.md")).toBeNull()
})

test("what was derived leaves the phone too, also where it was written there from a message that nobody had", async () => {
  const [said, fact, late] = ["1", "2", "3"].map((digit) => digit.repeat(16))
  const item = (id: unknown, text: string, ...sources: unknown[]) => `${JSON.stringify({ id, text, sources })}\n`
  const [laptop, phone] = await apart({
    "facts.jsonl": item(said, "met Mallory") + item(fact, "knows a spy", said),
    "memories/core/2026-03-02-444444444444.md": `---\nsources: [${fact}]\n---\nA spy.\n`,
    [NOTE]: "- tea\n- the spy ^444444444444\n",
  })
  await phone.save("late.jsonl", item(late, "Mallory again"))
  await phone.save("plan.md", `- dig\n- ask the spy ^${fact}\n- and the other spy ^${late}\n`)
  await laptop.soul("forget", ["mallory"], { confirm: true })
  await laptop.meet(phone)
  await expect.poll(() => phone.read("plan.md")).toBe("- dig\n")
  await expect.poll(() => unconfirmed(laptop)).toEqual([[]])
  expect(await phone.read(NOTE)).toBe("- tea\n")
  expect(await unsealed(laptop)).not.toMatch(/Mallory|spy/)
})

test("a search reads notes from their summaries, which obey a forget from the moment that the phone knows of it", async () => {
  const long = `${"A line of a long log\n".repeat(2000)}Mallory again\n`
  const [laptop, first] = await apart({ [NOTE]: "- Tea\n- Mallory called\n", "log.md": long })
  await first.close()
  const phone = await reopen(laptop.options)
  expect(Object.fromEntries(await phone.readAll([NOTE, "log.md", "absent.md"]))).toEqual({
    [NOTE]: "- Tea\n- Mallory called\n",
    "log.md": long,
  })
  expect(cached(phone)).not.toContain(NOTE)
  expect(cached(phone)).not.toContain("log.md")

  const reads: Promise<Map<string, string>>[] = []
  phone.subscribe(({ isErasure }) => isErasure && reads.push(phone.readAll([NOTE, "log.md"])))
  await laptop.soul("forget", ["mallory"], { confirm: true })
  await laptop.meet(phone)
  await expect.poll(() => unconfirmed(laptop)).toEqual([[]])
  expect(reads).not.toEqual([])
  for (const texts of await Promise.all(reads)) {
    expect(texts.get(NOTE)).toContain("Tea")
    expect([...texts.values()].join()).not.toContain("Mallory")
  }
  expect(await unsealed(laptop)).not.toContain("Mallory")
  expect(JSON.stringify([...Reflect.get(phone, "catalog").summaries])).not.toContain("Mallory")
})

test("a long text's copy follows each change, and goes with its file", async () => {
  const long = "A line of a long log\n".repeat(2000)
  const [laptop, phone] = await apart({ "log.md": long })
  await phone.append("log.md", "Mallory")
  expect((await phone.readAll(["log.md"])).get("log.md")).toBe(`${long}Mallory\n`)
  expect(await stored(laptop.options, "texts")).toHaveLength(1)
  await phone.remove("log.md")
  expect([await phone.readAll(["log.md"]), await stored(laptop.options, "texts")]).toEqual([new Map(), []])
})
