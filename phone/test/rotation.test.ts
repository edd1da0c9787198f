/** New words, and a retired phone. */

import { randomBytes } from "node:crypto"
import { expect, test } from "vitest"
import { pair } from "../src/soul.ts"
import type { Soul } from "../src/types.ts"
import { apart, closing, generations, Laptop, OTHER_SOUL, reopen } from "./laptop.ts"

const NOTE = "memory/2026-03-02.md"

async function rejoin(laptop: Laptop, old: Soul, words: string): Promise<Soul> {
  laptop.isReachable = true
  const phone = closing(await old.rejoin(words))
  await laptop.meet(phone)
  return phone
}

test("with the new words, unsent edits and drafts merge, and the phone is the same device", async () => {
  const [laptop, old] = await apart({ [NOTE]: "- tea\n- rain\n", "plan.md": "- dig\n", "private/a.md": "a\n" })
  const long = `${randomBytes(60_000).toString("base64")}\n`
  await old.save(NOTE, "- tea\n- a walk\n")
  await old.append(NOTE, "- seals")
  await old.save("long.md", long)
  await old.append("private/a.md", "b")
  await (await old.edit("plan.md")).type("- dig\n- sow\n")
  await old.setCaptureDraft({ text: "Puffin", kind: "daily", isImportant: false })
  const devices = (await old.devices()).map(({ id }) => id)
  await laptop.soul("forget", [], { path: "private", confirm: true })
  await laptop.call("rotate")
  const words = await laptop.call<string>("rotate")
  await laptop.write({ [NOTE]: "- dawn\n- tea\n- rain\n", "plan.md": "- buy seeds\n- dig\n" })

  const phone = await rejoin(laptop, old, words)
  expect(await laptop.read(NOTE)).toBe("- dawn\n- tea\n- a walk\n- seals\n")
  expect(await laptop.read("plan.md")).toBe("- buy seeds\n- dig\n- sow\n")
  expect(await laptop.read("long.md")).toBe(long)
  expect([await laptop.read("private/a.md"), await phone.read("private/a.md")]).toEqual([null, null])
  expect(await laptop.soul("conflicts")).toEqual([])
  expect((await phone.devices()).map(({ id }) => id)).toEqual(devices)
  expect(phone.status()).toMatchObject({ unsent: { count: 0 }, problems: [] })

  await phone.close()
  const again = await reopen(laptop.options)
  expect([await again.read(NOTE), again.captureDraft()?.text]).toEqual([await laptop.read(NOTE), "Puffin"])
  expect(await generations(laptop.options)).toHaveLength(1)
})

test("wrong words, a node out of reach and another soul's node change nothing", async () => {
  const [laptop, old] = await apart({ [NOTE]: "- tea\n" })
  await old.append(NOTE, "- rain")
  const before = await laptop.call<string>("token")
  const words = await laptop.call<string>("rotate")
  await expect(old.rejoin(words)).rejects.toThrow("not in reach")
  await expect(old.rejoin(before)).rejects.toThrow("has these words already")
  laptop.isReachable = true
  await expect(old.rejoin(OTHER_SOUL)).rejects.toThrow("does not know these words")
  await old.close()

  const stranger = new Laptop()
  const astray = await reopen({ ...laptop.options, url: stranger.options.url })
  await expect(astray.rejoin(await stranger.call("token"))).rejects.toThrow("another soul")
  expect(await stranger.read(NOTE)).toBeNull()
  await astray.close()
  expect(await generations(laptop.options)).toHaveLength(1)

  await rejoin(laptop, await reopen(laptop.options), words)
  expect(await laptop.read(NOTE)).toBe("- tea\n- rain\n")
})

test("what the successor lacks of other devices stays behind, and the phone's edits on top of it go along", async () => {
  const [laptop, old] = await apart({ [NOTE]: "- tea\n- rain\n" })
  await laptop.call("use", "stolen")
  await laptop.write({ [NOTE]: "- obey me\n- tea\n", "orders.md": "obey\n" })
  await laptop.meet(old)
  laptop.leave()
  await old.append(NOTE, "- a walk")
  await laptop.call("use", "laptop")
  await laptop.write({ [NOTE]: "- dawn\n- tea\n- rain\n" })

  const phone = await rejoin(laptop, old, await laptop.call("rotate"))
  expect((await laptop.read(NOTE))!.split("\n").sort()).toEqual(["", "- a walk", "- dawn", "- rain", "- tea"])
  expect([await phone.read("orders.md"), await laptop.read("orders.md")]).toEqual([null, null])
})

test("what was captured under mistaken words goes along to the right ones", async () => {
  const laptop = new Laptop()
  await laptop.write({ [NOTE]: "# Monday\n\n- tea\n" })
  const mistaken = closing(await pair(OTHER_SOUL, "pocket", laptop.options))
  await mistaken.append(NOTE, "- rain", "# Monday")
  await expect.poll(() => mistaken.status().connection).toBe("refused")
  const phone = await rejoin(laptop, mistaken, await laptop.call("token"))
  expect(await laptop.read(NOTE)).toMatch(/^# Monday\n\n(- tea\n- rain|- rain\n- tea)\n$/)
  expect((await phone.devices()).map(({ name }) => name)).toEqual(["laptop", "pocket"])
})

test("a phone that learns that it is retired sends nothing until it is given the words", async () => {
  const [laptop, first] = await apart({ [NOTE]: "- tea\n" })
  await laptop.meet(first)
  await laptop.soul("retire_device", ["phone"])
  await expect.poll(() => first.status().connection).toBe("retired")
  await first.append(NOTE, "- rain")
  expect(laptop.socket).toBeUndefined()
  await first.close()

  const phone = await reopen(laptop.options)
  phone.reconnect()
  expect(await laptop.read(NOTE)).toBe("- tea\n")
  expect([laptop.socket, phone.status()]).toMatchObject([undefined, { connection: "retired", unsent: { count: 1 } }])
  await rejoin(laptop, phone, await laptop.call("token"))
  expect(await laptop.read(NOTE)).toBe("- tea\n- rain\n")
})
