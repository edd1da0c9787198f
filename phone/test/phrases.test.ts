/** The phone finds a phrase wherever a node does, and nowhere else. */

import { createHmac } from "node:crypto"
import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { normalForm } from "../src/replica/phrases.ts"
import { Rule } from "../src/replica/rules.ts"

const CASES: [string, string, boolean][] = JSON.parse(
  readFileSync(new URL("../../tests/sync/forgetting/phrases.json", import.meta.url), "utf8"),
)

function ruleFor(subject: string, options: object): Rule {
  const [salt, normal] = [Buffer.from("salt"), normalForm(subject, true)]
  const hash = (bytes: Uint8Array) => createHmac("sha256", salt).update(bytes).digest()
  const tables = Buffer.concat(Array.from({ length: 24 }, (_, n) => hash(Uint8Array.of(0xff, n))))
  const sieve = tables[normal[0]!]! ^ tables[256 + normal[normal.length >> 1]!]! ^ tables[512 + normal.at(-1)!]!
  const hashed = { salt: salt.toString("base64"), digest: hash(normal).toString("base64"), sieve }
  return new Rule(
    "0".repeat(16),
    JSON.stringify({ kind: "text", length: normal.length, ...hashed, loose: true, ...options }),
  )
}

test.each(CASES)("%s as whole words of %s: %s", (subject, text, isHeld) => {
  expect(ruleFor(subject, { whole_words: true }).countIn("a.md", text) > 0).toBe(isHeld)
  expect(ruleFor(subject, {}).countIn("a.md", text)).toBeGreaterThan(0)
})

const PROVENANCE: { gone: string[]; cases: [string, string, string, boolean][] } = JSON.parse(
  readFileSync(new URL("../../tests/sync/forgetting/provenance.json", import.meta.url), "utf8"),
)

test.each(PROVENANCE.cases)("a forget of %s in %s takes %s: %s", (subject, path, text, goes) => {
  const rule = ruleFor(subject, { provenance: true, gone: PROVENANCE.gone })
  expect((rule.takesWhole(path) ? null : rule.hideIn(path, text)) ?? "").toBe(goes ? "" : text)
})
