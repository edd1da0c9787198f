import { expect, test } from "vitest"
import { UnreachableError } from "../src/soul.ts"
import { apart } from "./laptop.ts"

const CHANGES = { path: "plan.md", limit: 5 }

test("a node that is asked has the phone's edits", async () => {
  const [laptop, phone] = await apart({ "plan.md": "- dig\n" })
  await laptop.meet(phone)
  await phone.append("plan.md", "- sow\n")
  const changes = await phone.ask("ListChanges", CHANGES)
  expect(changes.map(({ device, action }) => [device, action])).toEqual([
    ["phone", "edited"],
    ["laptop", "created"],
  ])
  expect(changes[0]!.time).toBeInstanceOf(Date)
})

test("a refusal gives the node's reason, and the next request works", async () => {
  const [laptop, phone] = await apart({ "plan.md": "- dig\n" })
  await laptop.meet(phone)
  await expect(phone.ask("Decide", { approval: "gone", is_approved: true })).rejects.toThrow("no longer waits")
  const both = await Promise.all([phone.ask("ListChanges", CHANGES), phone.ask("ListChanges", CHANGES)])
  expect(both.map(({ length }) => length)).toEqual([1, 1])
})

test("with no node in reach, a request fails at once", async () => {
  const [, phone] = await apart({ "plan.md": "- dig\n" })
  await expect(phone.ask("ListChanges", CHANGES)).rejects.toThrow(UnreachableError)
})
