/**
 * A pasted text may be an old copy of the file, and its writer need not have seen what other devices did since.
 *
 * So it counts as an edit of the version that it fits best. Whichever way the guess goes, the caller gets the other.
 */

import type { Hex } from "../bytes.ts"
import { merge, surplus, union } from "../lines.ts"
import type { Guess } from "../types.ts"
import { DocumentHandle, type OpenRecord } from "./handle.ts"

const VERSIONS_MAX = 64

export interface Paste {
  /** The editor's text before the paste, and after it. */
  before: string
  after: string
  /** The file's records, up to the version that was opened. */
  history: OpenRecord[]
}

export async function judgePaste(file: DocumentHandle, device: Hex, paste: Paste): Promise<[string, Guess | null]> {
  const { before, after, history } = paste
  const distance = (text: string) => surplus(text, after).length + surplus(after, text).length
  let origin = before
  for await (const text of textsBeforeArrivals(file, device, history)) {
    const isRelated = surplus(text, after).length < surplus(text, "").length
    if (isRelated && distance(text) < distance(before) && distance(text) <= distance(origin)) origin = text
  }
  const merged = merge(origin, after, before)
  // A removal that is the only change is meant.
  if (merged !== after && origin !== after) return [merged, { outcome: "merged", otherwise: after }]
  const isReplacing = surplus(before, after).length > 0
  return [after, isReplacing ? { outcome: "replaced", otherwise: union(after, before) } : null]
}

/** The file as it was before each of the latest changes from other devices, oldest first. */
async function* textsBeforeArrivals(file: DocumentHandle, device: Hex, history: OpenRecord[]): AsyncIterable<string> {
  const isArrival = ({ envelope, body }: OpenRecord) => (body.author ?? envelope.author) !== device
  const arrivals = new Set(history.filter(isArrival).slice(-VERSIONS_MAX))
  const past = new DocumentHandle(file.tag, file.path, file.updateOf)
  for (const record of history) {
    if (arrivals.has(record)) yield past.document.text ?? ""
    await past.feed([record])
  }
}
