/** The app reads a soul as the node does: see tests/vectors/README.md. */

import { readFileSync } from "node:fs"
import { afterEach, describe, expect, test, vi } from "vitest"
import type { Soul } from "../src/types.ts"
import { beatsOf, byDay } from "../src/ui/model/beats.ts"
import { clock, dayName } from "../src/ui/model/formatting.ts"
import { entitiesOf, find, LABEL_DROP, layOut } from "../src/ui/model/graph.ts"
import { addToDailyNote, dayOf, isDaily, shelfOf, titleOf } from "../src/ui/model/notes.ts"
import { PORTRAIT_PATHS, portraitOf } from "../src/ui/model/portrait.ts"
import { excerpt, foldFile, hasAll, marksOf, termsOf } from "../src/ui/model/search.ts"
import { wordingOf } from "../src/ui/model/wording.ts"

const ZONES = ["America/Los_Angeles", "UTC", "Asia/Kathmandu", "Pacific/Auckland"]

const vectors = (name: string) =>
  JSON.parse(readFileSync(new URL(`../../tests/vectors/${name}.json`, import.meta.url), "utf8"))

afterEach(() => {
  vi.unstubAllEnvs()
  vi.useRealTimers()
})

describe("the card", () => {
  for (const { case: name, files, card } of vectors("cards")) {
    test(name, () => {
      expect(PORTRAIT_PATHS).toEqual(expect.arrayContaining(Object.keys(files)))
      expect(portraitOf((path) => files[path])).toEqual(card)
      expect(portraitOf((path) => files[path] && `\uFEFF${files[path].replaceAll("\n", "\r\n")}`)).toEqual(card)
    })
  }
})

describe("the heartbeat", () => {
  test.each(ZONES)("a node's entry has its true time for a reader in %s", (zone) => {
    vi.stubEnv("TZ", zone)
    for (const { path, heading, time } of vectors("heartbeat").written) {
      const beats = beatsOf(path, `${heading}\n- Result: ATTENTION\n- Conflicts: 1\n`, Date.now())
      expect(beats).toMatchObject([
        { timeMs: Date.parse(time), kind: "soulchain (laptop)", result: "ATTENTION", text: "- Conflicts: 1" },
      ])
    }
  })

  for (const { case: name, zone, path, text, changed, shown } of vectors("heartbeat").read) {
    test(name, () => {
      vi.stubEnv("TZ", zone)
      const beats = byDay(beatsOf(path, text, Date.parse(changed))).flatMap(([, beats]) => beats)
      expect(beats.map(({ day, timeMs, kind }) => (timeMs ? `${day} ${clock(timeMs)} ${kind}` : day))).toEqual(shown)
    })
  }
})

test("what a path says", () => {
  for (const { path, ...said } of vectors("names")) {
    const [day = null, tier = ""] = [dayOf(path), shelfOf(path)]
    expect({ day, tier, isDaily: isDaily(path), title: titleOf(path) }, path).toEqual(said)
  }
})

test.each(ZONES)("in %s, a line for today's note shows under Today at every hour", async (zone) => {
  vi.stubEnv("TZ", zone)
  for (let hour = 0; hour < 24; hour++) {
    vi.setSystemTime(Date.UTC(2026, 2, 2, hour, 20))
    const append = vi.fn()
    const soul = { append, read: async () => null, files: () => [] } as unknown as Soul
    await addToDailyNote(soul, "main", "Seals")
    const [path, line] = append.mock.lastCall!
    expect([dayName(dayOf(path)!), line]).toEqual(["Today", `- ${clock(Date.now())} — Seals\n`])
  }
})

describe("a search", () => {
  const { notes, queries } = vectors("search")
  test.each(Object.keys(queries))("for %s", (query) => {
    const found = Object.keys(notes).filter((path) => hasAll(foldFile("", notes[path]), termsOf(query)))
    expect(found.sort()).toEqual(queries[query])
  })

  test("shows and marks what it found", () => {
    const marked = (path: string, query: string) =>
      marksOf(excerpt(notes[path], termsOf(query)), termsOf(query))
        .map(({ piece, isFound }) => (isFound ? piece.toUpperCase() : piece))
        .join("")
    expect(marked("tags.md", "rudder")).toBe("description: RUDDER trouble")
    expect(marked("joerg.md", "joerg")).toBe("JÖRG keeps bees.")
    expect(marked("door.md", '"tea room"')).toMatch(/^The TEA ROOM has a green door/)
    expect(marked("shop.md", "fish")).toBe("FISH & chips in Kraków.")
  })
})

test("the conversation and the graph are searched and shown as their words", () => {
  const lines = (...rows: object[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("")
  const log = lines({ id: "1f", role: "user", text: 'Say "tea"\nnow' }, { id: "2e", role: "delivered" })
  const graph = lines({ name: "Ada", observations: ["rows"] }, { from: "Ada", to: "Puffin", relationType: "feeds" })
  expect(wordingOf("conversations/2026-03-02.jsonl", `${log}{torn`)).toBe('Say "tea"\nnow\n{torn')
  expect(wordingOf("work://memory.jsonl", graph)).toBe("Ada · rows\nAda feeds Puffin")
  expect(wordingOf("other.jsonl", log)).toBe(log)
  expect(titleOf("conversations/2020-03-02.jsonl")).toBe("Chat · 2 March 2020")
})

test.each(["Pacific/Kiritimati", "Pacific/Pago_Pago"])("a day keeps its name after a journey to %s", (zone) => {
  vi.stubEnv("TZ", zone)
  expect(dayName("2020-03-02")).toBe("2 March 2020")
})

describe("the graph", () => {
  const names = Array.from({ length: 90 }, (_, n) => `Evening class ${n}`)
  const entities = entitiesOf(
    [
      ...["Steve", "Eve"].map((name) => ({ type: "entity", name })),
      { type: "entity", name: "Ada", observations: ["knows Eve"] },
      ...names.map((to) => ({ type: "relation", from: "Ada", to, relationType: "attends" })),
    ]
      .map((row) => JSON.stringify(row))
      .join("\n"),
  )

  test("a name comes before better connected matches", () => {
    const found = find(entities, termsOf("eve")).map(({ name }) => name)
    expect([...found.slice(0, 2), found.at(-1), found.length]).toEqual(["Eve", "Steve", "Ada", 93])
  })

  test.each([170, 360, 900])("no labels overlap at a width of %i", (width) => {
    const widthOf = (label: string) => 7 * label.length
    const { dots } = layOut(entities, { width, height: Math.min(1.1 * width, 440), widthOf })
    expect(dots.length).toBeGreaterThan(width / 60)
    for (const [at, one] of dots.entries()) {
      expect(Math.abs(one.x - width / 2) + widthOf(one.label) / 2).toBeLessThanOrEqual(width / 2)
      for (const other of dots.slice(at + 1)) {
        const isBeside = Math.abs(one.x - other.x) >= (widthOf(one.label) + widthOf(other.label)) / 2
        const isAbove = Math.abs(one.y - other.y) >= one.radius + other.radius + LABEL_DROP
        expect(isBeside || isAbove).toBe(true)
      }
    }
  })
})
