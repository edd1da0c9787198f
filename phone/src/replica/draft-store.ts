/**
 * Text that has been typed and is in no record yet, sealed. Use it only inside `Database.exclusive`.
 *
 * Its key is the phone's own and cannot be exported, so a draft outlasts a change of the soul's words.
 */

import { fromUtf8, type Hex, utf8 } from "../bytes.ts"
import { RecordError } from "../errors.ts"
import { seal, unseal } from "../protocol/keys.ts"
import type { Position } from "../protocol/records.ts"
import type { CaptureDraft } from "../types.ts"
import { type Database, put, remove } from "./database.ts"

export interface StoredCapture extends CaptureDraft {
  /** The forget rules that were known when it was stored. */
  rules: Hex[]
}

export interface StoredEdit {
  path: string
  text: string
  /** The text that it was made from. */
  saved: string
  /** The version that has that text, unless a forget has come since. */
  version: Position[] | null
  /** Where its next save is recorded. Once that record exists, this draft is in it. */
  next: Position
  rules: Hex[]
}

export type Stored = StoredCapture | StoredEdit

/** It is made when it is first needed. */
export async function draftKey(database: Database): Promise<CryptoKey> {
  const known = await database.reader.get("draftKey", "key")
  if (known) return known
  const key = await crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, false, ["encrypt", "decrypt"])
  await database.write("strict", [put("draftKey", "key", key)])
  return key
}

export class DraftStore {
  readonly all = new Map<string, Stored>()
  private key?: CryptoKey

  constructor(private readonly database: Database) {}

  async load(): Promise<void> {
    const { reader } = this.database
    const [ids, values] = await Promise.all([reader.getAllKeys("drafts"), reader.getAll("drafts")])
    this.key = await reader.get("draftKey", "key")
    this.all.clear()
    for (const [n, id] of this.key ? ids.entries() : []) {
      try {
        this.all.set(id, JSON.parse(fromUtf8(await unseal(this.key!, values[n]!, utf8(id)))!))
      } catch (error) {
        if (!(error instanceof RecordError)) throw error // a damaged draft must not keep the soul from opening
      }
    }
  }

  async put(id: string, draft: Stored): Promise<void> {
    this.key ??= await draftKey(this.database)
    const sealed = await seal(this.key, utf8(JSON.stringify(draft)), utf8(id))
    await this.database.write("strict", [put("drafts", id, sealed)])
    this.all.set(id, draft)
  }

  async remove(id: string): Promise<void> {
    if (this.all.has(id)) await this.database.write("strict", [remove("drafts", id)])
    this.all.delete(id)
  }
}
