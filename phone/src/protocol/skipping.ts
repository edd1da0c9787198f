/** What a session needs of a device that skips some documents (SPEC.md, "Skipping"). */

import type { Hex } from "../bytes.ts"
import type { Position } from "./records.ts"

/** What a Hello says that its sender may skip. */
export const SKIPS = { nothing: 0, attachments: 1 } as const

export interface Facts {
  path: string
  timeMs: number
  /** Null if the document shows no file. */
  sizeBytes: number | null
  /** Of its largest attachment, in the past too. */
  largestBytes: number
}

/** As much of a record as decides whether it is live. */
export interface Stub {
  id: Hex
  position: Position
  covers: Position[]
}

export interface Outline {
  facts: Facts
  stubs: Stub[]
}

export interface Selector {
  /** Those of the stubs. */
  readonly ids: ReadonlySet<Hex>
  readonly tally: { documents: number; files: number }
  /** By tag, whether each shows a file: of the skipped documents that these records are of, or else the wanted. */
  missing(ids?: Iterable<Hex>): Map<Hex, boolean>
  /** Keep stubs of what is skipped. Returns the ids of the other records, where they are not held. */
  takeOutlines(outlines: Outline[]): Promise<Hex[]>
}
