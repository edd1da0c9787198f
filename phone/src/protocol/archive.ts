/** What a session needs of a store. Each write is durable when its promise resolves. */

import type { Bytes, Hex } from "../bytes.ts"
import type { Envelope, SealedRecord } from "./records.ts"

export interface Archive {
  /** The live set. */
  readonly ids: ReadonlySet<Hex>
  envelope(id: Hex): Envelope | undefined
  isCovered(envelope: Envelope): boolean
  certificate(author: Hex): Bytes | undefined
  hasPart(hash: Hex): boolean
  record(id: Hex): Promise<SealedRecord | undefined>
  part(hash: Hex): Promise<Bytes | undefined>
  addPart(hash: Hex, sealed: Bytes): Promise<void>
  add(records: SealedRecord[], certificates: ReadonlyMap<Hex, Bytes>): Promise<void>
}
