/** A text field turns each carriage return into a newline. These keep the file's own, on the way there and back. */

import { carryOver } from "../../lines.ts"

const LINE_END = /\r\n?|\n/g

export function forField(text: string): string {
  return text.replace(LINE_END, "\n")
}

/** `typed` is what the field made of `before`. Each line that is still there ends as it did. */
export function fromField(typed: string, before: string): string {
  if (!before.includes("\r")) return typed
  const lines = typed.split("\n")
  const ends = carryOver(before.split(LINE_END), before.match(LINE_END) ?? [], lines)
  let text = lines.at(-1)!
  for (let n = lines.length - 2, below = text; n >= 0; n--) {
    // A return and the newline of an empty line below it would read as one line end.
    below = lines[n] + (ends[n] === "\r" && below === "\n" ? "\n" : (ends[n] ?? "\n"))
    text = below + text
  }
  return text
}
