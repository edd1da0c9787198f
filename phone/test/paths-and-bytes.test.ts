/** What the phone writes reaches a folder, and changes no byte that the user left alone. */

import { expect, test } from "vitest"
import { IgnoreRules } from "../src/replica/ignore.ts"
import { addToDailyNote, remember } from "../src/ui/model/notes.ts"
import { forField, fromField } from "../src/ui/model/returns.ts"
import { apart, Laptop } from "./laptop.ts"

const PATHS = `
  a.md memory/2026-03-02.md memories/emotional/x.md memories/semantic/y.txt deep/memory/z.md memory.md Memory/a.md
  #a.md !a.md a+b(c).md é/ü.md .soulignore
`
const PATTERNS = String.raw`
  memory memory/ /memory /memory/ memory/* memory/** **/memory memories/**/x.md memories/*/ emotional *.md * ** /* */
  /*.md mem*y memor? memory/20[0-9][0-9]-* [!m]* [^a].md #a.md \#a.md \!a.md a+b(c).md é a.md/ **/ memories/**/ [
`

test("the phone reads .soulignore as a computer does", async () => {
  const laptop = new Laptop()
  const [paths, patterns] = [PATHS.trim().split(/\s+/), PATTERNS.trim().split(/\s+/)]
  const sources = patterns.flatMap((it) => [`${it}  \r\n`, `*.md\n!${it}`, `${it}\n!x.md\n!/a.md`])
  const expected = await laptop.call<string[][]>("ignored", sources, paths)
  const found = sources.map((source) => paths.filter((path) => new IgnoreRules(source).has(path)))
  const bySource = (lists: string[][]) => Object.fromEntries(sources.map((source, n) => [source, lists[n]]))
  expect(bySource(found)).toEqual(bySource(expected))
})

test("a capture that no folder would get is refused, or reported where the rule came too late", async () => {
  const [laptop, phone] = await apart({ ".soulignore": "memories/emotional/\n" })
  await expect(remember(phone, "main", "glad", "emotional", 5)).rejects.toThrow(".soulignore leaves this path out")
  expect(phone.status().unsent.count).toBe(0)

  await laptop.write({ ".soulignore": "/memory\n" })
  await addToDailyNote(phone, "main", "tea", new Date("2026-03-02T12:00Z"))
  await laptop.meet(phone)
  expect(phone.status().problems).toEqual([expect.stringMatching(/^memory\/2026-03-02.md: .*\.soulignore/)])

  await phone.save(".soulignore", "")
  await expect.poll(() => laptop.read("memory/2026-03-02.md")).toContain("tea")
  expect(phone.status().problems).toEqual([])
})

test("lines that were not touched keep their bytes on their way through a text field", async () => {
  const files = {
    "lone.md": "top\n10%\r50%\rdone\nend\n",
    "dos.md": "top\r\na\rb\r\nend\r\n",
    "doubled.md": "top\r\na\r\r\nend\r\n",
    "mixed.md": "top\na\r\nb\nc\r\nend\r\n",
    "old-mac.md": "top\ra\r\rend\r",
  }
  const [laptop, phone] = await apart(files)
  for (const path of Object.keys(files)) {
    const draft = await phone.edit(path)
    await draft.save(fromField(`new\n${forField(draft.text).replace("end", "the end")}`, draft.text))
  }
  await laptop.meet(phone)
  for (const [path, content] of Object.entries(files)) {
    expect((await laptop.read(path))!.replace(/^new\r?\n/, ""), path).toBe(content.replace("end", "the end"))
  }
})

test("a field shows what was typed into it, wherever returns stand", () => {
  const texts = (length: number): string[] =>
    length ? texts(length - 1).flatMap((text) => [..."a\r\n"].map((letter) => text + letter)) : [""]
  for (const before of texts(4)) {
    const shown = forField(before)
    expect(fromField(shown, before)).toBe(before)
    for (let at = 0; at <= shown.length; at++) {
      const [left, right] = [shown.slice(0, at), shown.slice(at)]
      for (const typed of [`${left}\n${right}`, `${left}b${right}`, left + right.slice(1)]) {
        expect(forField(fromField(typed, before)), JSON.stringify([before, typed])).toBe(typed)
      }
    }
  }
})
