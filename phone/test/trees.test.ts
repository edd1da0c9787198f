/** crdt/vectors/trees.jsonl, which the Python code passes too. */

import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { type Bytes, fromBase64 } from "../src/bytes.ts"
import { Document } from "../src/crdt/document.ts"
import { type Content, conflictId } from "../src/crdt/kind.ts"
import { Rows } from "../src/crdt/rows.ts"

const FOLDER = process.env.SOULCHAIN_VECTORS ?? new URL("../../crdt/vectors", import.meta.url).pathname
const LINES = readFileSync(`${FOLDER}/trees.jsonl`, "utf8").trim().split("\n")

function shown(document: Document) {
  const spelled = (content: Content) => Buffer.from(content as Bytes).toString("base64")
  const conflicts = document
    .conflicts()
    .map(({ id, where, rivals }) => [id, where, rivals.map(({ stamp, content }) => [stamp, spelled(content)])])
  return [document.content && spelled(document.content), false, conflicts]
}

test.each(LINES.map((line) => JSON.parse(line)))("$path shows the same: $about", (vector) => {
  const rows = new Rows()
  const steps = vector.updates.map((update: string) => {
    rows.apply(fromBase64(update))
    return shown(new Document(vector.path, rows.all))
  })
  expect(steps.at(-1)).toEqual([vector.content, vector.is_executable, vector.conflicts])
  expect(steps.map((step: unknown) => conflictId([JSON.stringify(step)]))).toEqual(vector.digests)
})
