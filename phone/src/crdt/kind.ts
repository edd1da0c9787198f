/** What all kinds of file share (crdt/FORMAT.md). A kind is a pure function of a set of rows, and never sees Yjs. */

import { type Bytes, type Hex, hex, sha256, utf8 } from "../bytes.ts"

/** 12 hex digits of time and 16 of the device, so that stamps sort as strings. */
export type Stamp = string
export const STAMP_PATTERN = "[0-9a-f]{28}"

/** Content that is kept outside the document. */
export interface Attachment {
  digest: Hex
  size: number
}

export type Content = Bytes | Attachment

export interface Rival {
  stamp: Stamp
  content: Content
}

export interface Conflict {
  id: string
  where: string
  /** Oldest first. */
  rivals: Rival[]
}

/** Rows to remove, and then rows to add. */
export interface Change {
  added: string[]
  removed: string[]
}

export interface Kind {
  render(): string
  conflicts(): Conflict[]
  /** Text that the rows keep for a concurrent edit, and that shows nowhere. */
  remains?(): string[]
}

export function writeStamp(timeMs: number, device: string): Stamp {
  return timeMs.toString(16).padStart(12, "0") + device
}

export function readStamp(stamp: Stamp): { timeMs: number; device: string } {
  return { timeMs: Number.parseInt(stamp.slice(0, 12), 16), device: stamp.slice(12) }
}

export function conflictId(strings: string[]): string {
  return hex(sha256(utf8(strings.join("\n")))).slice(0, 8)
}

export function join(...changes: Change[]): Change {
  return { added: changes.flatMap(({ added }) => added), removed: changes.flatMap(({ removed }) => removed) }
}

export function applied(rows: ReadonlySet<string>, { added, removed }: Change): Set<string> {
  const gone = new Set(removed)
  return new Set([...rows].filter((row) => !gone.has(row)).concat(added))
}

export function sizeOf(content: Content): number {
  return "digest" in content ? content.size : content.length
}
