/** The vectors of crdt/vectors, which the Python code passes too, and the laws of the text writer. */

import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { fromBase64 } from "../src/bytes.ts"
import { Document } from "../src/crdt/document.ts"
import { applied, type Change, type Content, conflictId, writeStamp } from "../src/crdt/kind.ts"
import { Rows } from "../src/crdt/rows.ts"
import { compare } from "../src/crdt/strings.ts"
import { RecordError } from "../src/errors.ts"

const FOLDER = process.env.SOULCHAIN_VECTORS ?? new URL("../../crdt/vectors", import.meta.url).pathname

function cases(name: string) {
  const lines = readFileSync(`${FOLDER}/${name}.jsonl`, "utf8").trim().split("\n")
  return lines.map((line) => JSON.parse(line))
}

function shown(document: Document) {
  const spelled = (it: Content) => ("digest" in it ? [it.digest, it.size] : Buffer.from(it).toString("base64"))
  const { content, header } = document
  const conflicts = document
    .conflicts()
    .map(({ id, where, rivals }) => [id, where, rivals.map((rival) => [rival.stamp, spelled(rival.content)])])
  return [content && spelled(content), content !== null && header.isExecutable, conflicts]
}

test.each(["merges", "histories", "format-1"].flatMap(cases))("$path shows the same: $about", (vector) => {
  const rows = new Rows()
  const steps = vector.updates.map((update: string) => {
    rows.apply(fromBase64(update))
    return shown(new Document(vector.path, rows.all))
  })
  expect(steps.at(-1)).toEqual([vector.content, vector.is_executable, vector.conflicts])
  expect(steps.map((step: unknown) => conflictId([JSON.stringify(step)]))).toEqual(vector.digests)
})

test.each(cases("header"))("each choice and save has the same outcome: $about", (vector) => {
  const stamp = writeStamp(1_900_000_000_000, "00000000000000aa")
  const rows = new Rows()
  for (const update of vector.updates) rows.apply(fromBase64(update))
  const document = new Document(vector.path, rows.all)
  const after = (from: ReadonlySet<string>, change: Change) => new Document(vector.path, applied(from, change))
  expect(shown(document)).toEqual([vector.content, vector.is_executable, vector.conflicts])
  expect(new Set(document.texts())).toEqual(new Set(vector.texts))
  for (const [text, expected] of vector.saves) {
    expect(shown(after(rows.all, document.save(text, stamp))), text).toEqual(expected)
  }
  for (const [id, choice, expected] of vector.choices) {
    const conflict = document.conflicts().find((each) => each.id === id)!
    const change = document.resolve(conflict, choice, stamp)
    const resolved = after(rows.all, change)
    expect(shown(resolved), `${conflict.where}, choice ${choice}`).toEqual(expected)
    if (!document.isOfHeader(conflict)) continue
    const reverted = after(applied(rows.all, change), resolved.revert(document, writeStamp(2e12, "0".repeat(16))))
    expect(shown(reverted)[0]).toEqual(vector.content)
    expect(reverted.conflicts()).toContainEqual(conflict)
  }
})

test.each(cases("refused"))("an update is refused whole: $why", ({ before, update }) => {
  const rows = new Rows()
  for (const each of before) rows.apply(fromBase64(each))
  const state = rows.state()
  expect(() => rows.apply(fromBase64(update))).toThrow(RecordError)
  expect(rows.state()).toEqual(state)
})

test.each(cases("saves"))("saves write the same rows: case %#", (vector) => {
  const rows = new Rows()
  for (const [n, text] of vector.texts.entries()) {
    rows.write(new Document(vector.path, rows.all).save(text, writeStamp(n + 1, "00000000000000aa")))
  }
  expect([...rows.all].sort(compare)).toEqual(vector.rows)
})

test.each([
  [
    "move under the chosen one",
    "- Mira L.\n",
    "- Mira K.\n- Bo\n- Mira L.\n  - figs\n",
    "- Mira K.\n  - figs\n- Bo\n",
    [],
  ],
  ["are listed if a deletion is chosen", "", "- Mira K.\n  - figs\n- Bo\n", "  - figs\n- Bo\n", ["", "  - figs"]],
])("the lines under a dropped rival %s", (_, rival, edited, chosen, listed) => {
  const stamp = (n: number) => writeStamp(n, String(n).repeat(16))
  const show = (rows: ReadonlySet<string>) => new Document("note.md", rows)
  const base = applied(new Set(), show(new Set()).save("- Mira\n- Bo\n", stamp(1)))
  const ours = applied(base, show(base).save("- Mira K.\n- Bo\n", stamp(3)))
  const theirs = show(base).save(`${rival}- Bo\n`, stamp(rival ? 4 : 2))
  const merged = applied(ours, theirs)
  const rows = applied(merged, show(rival ? merged : ours).save(edited, stamp(5)))
  const after = show(applied(rows, show(rows).resolve(show(rows).conflicts()[0]!, 0, stamp(6))))
  const sides = after.conflicts().flatMap(({ rivals }) => rivals.map(({ content }) => content as Uint8Array))
  expect([after.text, sides.map((side) => Buffer.from(side).toString()).sort()]).toEqual([chosen, listed])
})

test("a line can be added behind a paragraph that is in no list", () => {
  const stamp = (n: number) => writeStamp(n, "00000000000000aa")
  const rows = new Set([`!v1${stamp(1)} kind`, `&2${stamp(1)}   /gone____;sentence0000;;E;`, "+sentence0000  Bo sang."])
  const saved = applied(rows, new Document("note.md", rows).save("Bo sang.\n- dig\n", stamp(2)))
  const { text, header } = new Document("note.md", saved)
  expect([text, header.versions.map(({ raw }) => raw)]).toEqual(["Bo sang.\n- dig\n", [null]])
})

test.each([1, 2, 3])("devices that edit at random converge, and lose no word: seed %i", (seed) => {
  let state = seed
  const below = (bound: number) => {
    state = (state * 48271) % (2 ** 31 - 1)
    return state % bound
  }
  const prose = "A long sentence opens it. Then comes one more. ".repeat(4)
  const devices = [new Rows(), new Rows(), new Rows()]
  const show = (rows: Rows) => new Document("note.md", rows.all)
  const words = (rows: Rows) =>
    show(rows)
      .texts()
      .join()
      .match(/word\d+/g) ?? ([] as string[])
  const kept = new Set<string>()
  for (let step = 1; step <= 80; step++) {
    const n = below(devices.length)
    const rows = devices[n]!
    if (!below(3)) rows.apply(devices[below(devices.length)]!.state())
    const [document, before, word] = [show(rows), words(rows), `word${step}`]
    const [conflict] = document.conflicts()
    const stamp = writeStamp(step, String(n).repeat(16))
    if (conflict && !below(3)) {
      rows.write(document.resolve(conflict, [null, 0, 1][below(3)]!, stamp))
      expect(
        show(rows)
          .conflicts()
          .map(({ id }) => id),
      ).not.toContain(conflict.id)
    } else {
      const lines = (document.text ?? "---\nmood: calm\n---\n# Note\n").split("\n")
      const at = below(lines.length)
      const grown = lines[at]!.replace(". ", ` ${word}. `)
      lines.splice(at, below(2), [`- ${word}`, `mood: ${word}`, "", `${prose}${word}`, grown][below(5)]!)
      rows.write(document.save(lines.join("\n"), stamp))
      expect(show(rows).text).toBe(lines.join("\n"))
      expect(show(rows).header.versions.map(({ raw }) => raw)).toEqual([null])
    }
    const after = words(rows)
    if (after.includes(word)) kept.add(word)
    for (const each of before) if (!after.includes(each)) kept.delete(each)
  }
  for (const rows of devices) for (const other of devices) rows.apply(other.state())
  for (const rows of devices) expect(shown(show(rows))).toEqual(shown(show(devices[0]!)))
  expect(words(devices[0]!)).toEqual(expect.arrayContaining([...kept]))
})
