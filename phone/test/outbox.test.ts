import { afterEach, expect, test, vi } from "vitest"
import type { Soul } from "../src/types.ts"
import { apart, closing, type Laptop, objectStores, reopen } from "./laptop.ts"

const FILES = { "plan.md": "- dig\n" }
const PICTURE = new Blob(["GIF89a and so on"], { type: "image/gif" })

afterEach(() => {
  vi.unstubAllEnvs()
  vi.useRealTimers()
})

const letter = (text: string, ...attachments: Blob[]) => ({ text, attachments })
const states = (phone: Soul) => phone.outbox.messages().map(({ state }) => state)
const untilTaken = (phone: Soul) => expect.poll(() => new Set(states(phone))).toEqual(new Set(["taken"]))

async function said(laptop: Laptop): Promise<{ text: string; device: string; time: string; media: string[] }[]> {
  return laptop.soul("conversation")
}

const texts = async (laptop: Laptop) => (await said(laptop)).map(({ text }) => text)

/** The node gets the next long request, and goes out of reach before anything of its answer leaves. */
function loseNextAnswer(laptop: Laptop): void {
  const call = laptop.call.bind(laptop)
  const spy = vi.spyOn(laptop, "call").mockImplementation(async (name, ...rest) => {
    if (name !== "ask" || String(rest[1]).length < 1000) return call(name, ...rest)
    spy.mockRestore()
    laptop.leave()
    await call(name, ...rest)
    return ""
  })
}

test("messages wait sealed, outlast the app, and arrive in order as the phone's", async () => {
  const [laptop, phone] = await apart(FILES)
  await phone.outbox.send(letter("A heron on the roof", PICTURE))
  await phone.outbox.send(letter("It has gone"))
  await phone.outbox.setDraft(letter("And the heron's", PICTURE.slice(0, 6, "image/gif")))
  await phone.close()
  const rows = [...(await objectStores(laptop.options)).outbox!.values()]
  expect(rows).toHaveLength(5)
  expect(Buffer.concat(rows).toString("latin1")).not.toMatch(/heron|GIF89a/)

  const again = await reopen(laptop.options)
  expect(states(again)).toEqual(["waiting", "waiting"])
  expect(again.outbox.draft().text).toBe("And the heron's")
  expect(await again.outbox.draft().attachments[0]!.text()).toBe("GIF89a")
  await laptop.meet(again)
  await untilTaken(again)
  const [first, second] = await said(laptop)
  expect([first, second]).toMatchObject([
    { text: "A heron on the roof", device: "phone" },
    { text: "It has gone", device: "phone" },
  ])
  expect(await laptop.read(first!.media[0]!)).toBe(await PICTURE.text())
  expect((await objectStores(laptop.options)).outbox!.size).toBe(2)
})

test.each([
  ["Pacific/Auckland", "2026-03-02T11:30:00Z", "2026-03-03T00:30:00+13:00"],
  ["America/Los_Angeles", "2026-03-03T06:30:00Z", "2026-03-02T22:30:00-08:00"],
])("a message from %s is filed under the day on which it was written there", async (zone, utc, local) => {
  const [laptop, phone] = await apart(FILES)
  vi.stubEnv("TZ", zone)
  vi.setSystemTime(utc)
  await phone.outbox.send(letter("Late"))
  vi.useRealTimers()
  vi.stubEnv("TZ", "Asia/Kathmandu")
  await laptop.meet(phone)
  await untilTaken(phone)
  expect(JSON.parse((await laptop.read(`conversations/${local.slice(0, 10)}.jsonl`))!).time).toBe(local)
})

test("two tabs send it once", async () => {
  const [laptop, phone] = await apart(FILES)
  await phone.outbox.send(letter("Once"))
  const tab = await reopen(laptop.options)
  expect(states(tab)).toEqual(["waiting"])
  // Both keep dialling, so either may be the one that sends it. The other just stops listing it.
  for (const each of [phone, tab]) {
    await laptop.meet(each)
    await expect.poll(() => states(each).filter((state) => state !== "taken")).toEqual([])
    await each.close()
  }
  expect(await texts(laptop)).toEqual(["Once"])
})

test.each(["laptop", "desktop"])("after a lost answer, the retry at the %s shows once", async (second) => {
  const [laptop, phone] = await apart(FILES)
  await laptop.call("use", "desktop")
  await laptop.call("use", "laptop")
  await laptop.meet(phone)
  const text = "Once only. ".repeat(100).trim()
  loseNextAnswer(laptop)
  await phone.outbox.send(letter(text))
  await expect.poll(() => texts(laptop)).toEqual([text])
  expect(states(phone)).toEqual(["offered"])
  await expect(phone.outbox.takeBack(phone.outbox.messages()[0]!.id)).rejects.toThrow("may have this message")

  await laptop.call("use", second)
  await phone.close()
  const again = await reopen(laptop.options)
  await laptop.meet(again)
  await untilTaken(again)
  await laptop.call("use", "laptop")
  await laptop.meet(again)
  expect(await texts(laptop)).toEqual([text])
})

test("a refusal after a lost answer leaves it open whether a node has the message", async () => {
  const [laptop, phone] = await apart(FILES)
  await laptop.meet(phone)
  const film = letter("A film. ".repeat(200).trim(), new Blob(["x"], { type: "video/mp4" }))
  loseNextAnswer(laptop)
  await phone.outbox.send(film)
  await expect.poll(() => phone.status().connection).toBe("offline")
  await laptop.meet(phone)
  await expect.poll(() => phone.outbox.messages()[0]!.refusal).toContain("cannot carry")
  expect(states(phone)).toEqual(["offered"])

  await phone.outbox.takeBack(phone.outbox.messages()[0]!.id)
  expect([phone.outbox.draft(), states(phone)]).toEqual([film, []])
})

test("one that is taken back joins the draft, and is never sent", async () => {
  const [laptop, phone] = await apart(FILES)
  await phone.outbox.send(letter("In haste", PICTURE))
  await phone.outbox.send(letter("Kept"))
  await phone.outbox.setDraft(letter("More"))
  await phone.outbox.takeBack(phone.outbox.messages()[0]!.id)
  expect(phone.outbox.draft()).toEqual(letter("In haste\nMore", PICTURE))
  await laptop.meet(phone)
  await untilTaken(phone)
  expect(await texts(laptop)).toEqual(["Kept"])
})

test("a refused one stays with its reason, and holds up no other", async () => {
  const [laptop, phone] = await apart(FILES)
  await phone.outbox.send(letter("A film", new Blob(["x"], { type: "video/mp4" })))
  await phone.outbox.send(letter("Words"))
  await laptop.meet(phone)
  await expect.poll(() => states(phone)).toEqual(["taken", "waiting"])
  expect(phone.outbox.messages()[1]).toMatchObject({ text: "A film", refusal: expect.stringContaining("cannot carry") })
  expect(await texts(laptop)).toEqual(["Words"])
})

test("a frozen soul's message goes after the thaw", async () => {
  const [laptop, phone] = await apart(FILES)
  await laptop.soul("freeze")
  await phone.outbox.send(letter("Anyone?"))
  await laptop.meet(phone)
  expect([states(phone), await texts(laptop)]).toEqual([["waiting"], []])
  await laptop.soul("thaw")
  await expect.poll(() => texts(laptop)).toEqual(["Anyone?"])
})

test("a forget reaches the draft and what waits, before anything is sent", async () => {
  const [laptop, phone] = await apart({ "plan.md": "- a surprise party\n" })
  await phone.outbox.send(letter("About the surprise party:\nbring cake"))
  await phone.outbox.send(letter("Rain again"))
  await phone.outbox.setDraft(letter("Gulls\nThe surprise party is off"))
  await laptop.soul("forget", ["surprise party"], { confirm: true })
  const erasures: boolean[] = []
  phone.subscribe(({ isErasure }) => erasures.push(isErasure))
  await laptop.meet(phone)
  await expect.poll(() => texts(laptop)).toEqual(["Rain again"])
  expect(erasures).toContain(true)

  await phone.close()
  const { outbox } = await reopen(laptop.options)
  expect(outbox.draft().text).toBe("Gulls")
  expect(outbox.messages().at(-1)).toMatchObject({ text: "bring cake", refusal: expect.stringContaining("forgotten") })
})

test("a rotation keeps both", async () => {
  const [laptop, phone] = await apart(FILES)
  await phone.outbox.send(letter("From before", PICTURE))
  await phone.outbox.setDraft(letter("Half a"))
  const words = await laptop.call<string>("rotate")
  laptop.isReachable = true
  const next = closing(await phone.rejoin(words))
  await expect.poll(() => said(laptop)).toMatchObject([{ text: "From before", device: "phone" }])
  expect(await laptop.read((await said(laptop))[0]!.media[0]!)).toBe(await PICTURE.text())
  expect(next.outbox.draft().text).toBe("Half a")
})

test("a message past a limit is refused at once, and stays in the field", async () => {
  const [, phone] = await apart(FILES)
  const long = letter("x".repeat(100_001))
  await phone.outbox.setDraft(long)
  await expect(phone.outbox.send(long)).rejects.toThrow("at most 100,000")
  expect([phone.outbox.draft(), states(phone)]).toEqual([long, []])
})
