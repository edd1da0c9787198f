/** A phone that syncs with a laptop, and knows of a server. The server rotates, so the laptop is the lost device. */

import { expect, test } from "vitest"
import { PATIENCE_MS } from "../src/roll-call.ts"
import { UnreachableError } from "../src/soul.ts"
import type { Soul } from "../src/types.ts"
import { closing, Laptop, reopen } from "./laptop.ts"

const [NOTE, BEFORE, SECRET] = ["plan.md", "- dig\n", "- not for the thief\n"]

async function household(server: Partial<Laptop> = {}): Promise<[Laptop, Laptop, Soul]> {
  const laptop = new Laptop()
  await laptop.write({ [NOTE]: BEFORE })
  const other = Object.assign(new Laptop("server", laptop), server)
  for (const each of [laptop, other]) await each.call("publish", `https://${new URL(each.options.url).host}`)
  await other.call("sync_with", "laptop")
  return [laptop, other, await laptop.pairPhone()]
}

const becomes = (phone: Soul, connection: string) => expect.poll(() => phone.status().connection).toBe(connection)

/** Gives how long that took. */
async function send(phone: Soul, line: string): Promise<number> {
  await phone.append(NOTE, line)
  const beganMs = performance.now()
  await becomes(phone, "synced")
  return performance.now() - beganMs
}

test.each([true, false])("no edit goes to the lost node (the phone has reached the other: %s)", async (isReachable) => {
  const [laptop, server, old] = await household({ isReachable })
  await send(old, "- sow\n")
  const words = await server.call<string>("rotate")
  server.isReachable = true
  await old.append(NOTE, SECRET)
  await becomes(old, "refused")
  expect(await laptop.read(NOTE)).toBe(`${BEFORE}- sow\n`)

  // The lost node now refuses the phone, which must not take that for a further rotation.
  const phone = closing(await old.rejoin(words))
  await becomes(phone, "synced")
  await send(phone, "- reap\n")
  expect(await server.read(NOTE)).toBe(`${BEFORE}- sow\n${SECRET}- reap\n`)
})

test("nor does an edit that was made offline, even if the thief has retired the other node", async () => {
  const [laptop, server, first] = await household()
  await send(first, "- sow\n")
  await laptop.soul("retire_device", ["server"])
  await laptop.meet(first)
  laptop.leave()
  server.leave()
  await first.append(NOTE, SECRET)
  await first.close()
  await server.call("rotate")
  laptop.isReachable = server.isReachable = true
  await becomes(await reopen(laptop.options), "refused")
  expect(await laptop.read(NOTE)).not.toContain(SECRET)
})

test("nor does a message, or the text of a request", async () => {
  const [laptop, server, phone] = await household()
  await phone.ask("ListChanges", { path: NOTE, limit: 1 })
  await server.call("rotate")
  const moving = expect(phone.ask("MoveFile", { path: NOTE, to: "secret.md" })).rejects.toThrow(UnreachableError)
  await phone.outbox.send({ text: SECRET, attachments: [] })
  await moving
  expect(phone.status().connection).toBe("refused")
  expect(phone.outbox.messages()).toMatchObject([{ state: "waiting" }])
  expect(await laptop.soul("files")).toEqual(["SEED.md", NOTE])
})

test("what one tab has learned holds for another, when the rotated node is gone", async () => {
  const [laptop, server, phone] = await household()
  await send(phone, "- sow\n")
  laptop.leave()
  server.leave()
  const tab = await reopen(laptop.options)
  await becomes(tab, "offline")
  await server.call("rotate")
  server.isReachable = true
  phone.reconnect()
  await becomes(phone, "refused")
  server.leave()
  await tab.append(NOTE, SECRET)
  laptop.isReachable = true
  tab.reconnect()
  await becomes(tab, "refused")
  expect(await laptop.read(NOTE)).not.toContain(SECRET)
})

test("a node that is silent is waited for once, and is still asked", async () => {
  const [laptop, server, phone] = await household({ isSilent: true })
  await send(phone, "- sow\n")
  expect(await send(phone, "- water\n")).toBeLessThan(PATIENCE_MS)
  expect(await laptop.read(NOTE)).toBe(`${BEFORE}- sow\n- water\n`)

  await server.call("rotate")
  server.isSilent = false
  phone.reconnect()
  await phone.append(NOTE, SECRET)
  await becomes(phone, "refused")
  expect(await laptop.read(NOTE)).not.toContain(SECRET)
})

test("the owner can go on without a node that refuses for another reason", async () => {
  const [laptop, server, first] = await household()
  const words = await laptop.call<string>("token")
  await send(first, "- weed\n")
  await server.call("rotate")
  await first.append(NOTE, "- sow\n")
  await becomes(first, "refused")
  await expect(first.rejoin(words)).rejects.toThrow("server refuses")
  await becomes(await first.rejoin(words), "synced")
  await first.close()
  await send(await reopen(laptop.options), "- water\n")
  expect(await laptop.read(NOTE)).toBe(`${BEFORE}- weed\n- sow\n- water\n`)
})
