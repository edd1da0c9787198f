/** Equal edits land once only if both writers make the same rows of them. `SOULCHAIN_SEEDS` sets how many to try. */

import { execFile } from "node:child_process"
import { promisify } from "node:util"
import { expect, test } from "vitest"
import { compare } from "../src/crdt/strings.ts"
import { diff, range } from "../src/crdt/text/diff.ts"
import { TextKind } from "../src/crdt/text/kind.ts"
import { PYTHON, PYTHONPATH, ROOT } from "./laptop.ts"

const sorted = (rows: string[]) => [...new Set(rows)].sort(compare)

test.each(range(0, Number(process.env.SOULCHAIN_SEEDS ?? 3)))("a laptop writes the same: seed %i", async (seed) => {
  const options = { env: { ...process.env, PYTHONPATH }, maxBuffer: 1 << 26 }
  const { stdout } = await promisify(execFile)(PYTHON, [`${ROOT}phone/test/writers.py`, `${seed}`], options)
  const { writes, diffs } = JSON.parse(stdout)
  for (const { path, rows, stamp, acts } of writes) {
    const kind = new TextKind(path, new Set(rows))
    for (const [act, ...expected] of acts) {
      const { added, removed } = typeof act === "string" ? kind.save(act, stamp) : kind.resolve(act[0], act[1], stamp)
      const made = [sorted(added), sorted(removed.filter((row) => rows.includes(row)))]
      expect(made, JSON.stringify([kind.render(), act])).toEqual(expected)
    }
  }
  for (const { old, now, hunks } of diffs) expect(diff(old, now)).toEqual(hunks)
})
