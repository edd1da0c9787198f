/** Short hashes, from which uids are made. Writers that hash alike give equal lines equal names. */

import { sha256, utf8 } from "../../bytes.ts"
import { isBlank } from "../strings.ts"
import { BLANK, nameOf } from "./edits.ts"

export function digest(text: string): string {
  const head = String.fromCharCode(...sha256(utf8(text)).subarray(0, 6))
  return btoa(head).replaceAll("+", "-").replaceAll("/", "_")
}

/** Never that of a line. */
export function sentenceDigest(sentence: string): string {
  return digest(`\n${sentence}`)
}

export function nameFor(key: string, count: number): string {
  const hashed = digest(`${key}\n${count}`)
  return key[0] === BLANK ? BLANK + hashed.slice(1) : hashed
}

export function lineKey(outlineKey: string, line: string, isSplit: boolean): string {
  return (isBlank(line) ? BLANK : isSplit ? "/" : "+") + outlineKey
}

export function sentenceKey(line: string, sentence: string): string {
  return ` ${nameOf(line)}${sentence}`
}
