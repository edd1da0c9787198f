/** The app reads the conversation as the node does: see tests/vectors/README.md. */

import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { inOrder, type Thread, threadsOf } from "../src/ui/chat/log.ts"
import { questionIn, timelineOf, visible } from "../src/ui/chat/timeline.ts"

const VECTORS: { case: string; files: Record<string, string[]>; threads: unknown }[] = JSON.parse(
  readFileSync(new URL("../../tests/vectors/conversation.json", import.meta.url), "utf8"),
)

function read(files: Record<string, string[]>, mark = "", lineEnd = "\n"): Thread[] {
  return inOrder(Object.entries(files).flatMap(([path, lines]) => threadsOf(path, mark + lines.join(lineEnd))))
}

function outline({ id, question, transcript, replies, ending }: Thread) {
  const ids = { question: question?.id ?? null, transcript: transcript?.id ?? null, ending: ending?.id ?? null }
  return { id, ...ids, replies: replies.map(({ id }) => id) }
}

test.each(VECTORS)("$case", ({ files, threads }) => {
  expect(read(files).map(outline)).toEqual(threads)
  expect(read(files, "\uFEFF", "\r\n").map(outline)).toEqual(threads)
})

test("what waits comes last, and a typed yes shows under its question", () => {
  const entries = [
    ["lost", "user"],
    ["first", "user"],
    ["second", "user"],
    ["may I", "approval", "first"],
    ["Yes!", "user"],
    ["done", "companion", "first"],
    ["no", "user"],
  ]
  const lines = entries.map(([id, role, reply_to], order) =>
    JSON.stringify({ id, role, reply_to, order, text: id, time: "2026-03-02T08:00:00Z", device: "d1" }),
  )
  const { settled, open } = timelineOf(read({ log: lines }))
  const ids = (threads: Thread[]) => threads.flatMap(({ id, replies }) => [id, ...replies.map((each) => each.id)])
  expect([ids(settled), ids(open)]).toEqual([
    ["lost", "first", "may I", "Yes!", "done"],
    ["second", "no"],
  ])
})

test("a task asks only while its log ends with the question, whose call shows as it is", () => {
  const call = { tool: "send", arguments: '{"to": "a\u202eb\n"}' }
  const lines = [
    { event: "started", id: "t", goal: "Write", device: "d1" },
    { event: "step", id: "s", step: { state: "asking", call } },
    { event: "outcome", id: "o", state: "running" },
  ].map((line) => `${JSON.stringify(line)}\n`)
  const asked = [1, 2, 3].map((count) => questionIn(lines.slice(0, count).join("")))
  expect(asked).toEqual([null, { id: "s", task: "t", goal: "Write", device: "d1", call }, null])
  expect(visible(call.arguments)).toBe(String.raw`{"to": "a\u202eb\u000a"}`)
})
