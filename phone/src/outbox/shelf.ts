/**
 * Where the message field and the unsent messages are kept, sealed with the drafts' key. Use it only in a turn.
 *
 * Each attachment is a row of its own, so a keystroke does not write it again. It goes with the last letter that has it.
 */

import { type Bytes, fromUtf8, type Hex, hex, random, utf8 } from "../bytes.ts"
import { RecordError } from "../errors.ts"
import { seal, unseal } from "../protocol/keys.ts"
import { type Database, put, remove } from "../replica/database.ts"
import { draftKey } from "../replica/draft-store.ts"
import type { Letter } from "../types.ts"
import type { Postmark } from "./postmark.ts"

const FILE = "file."
const NAME_BYTES = 8

export interface Kept extends Letter {
  /** The forget rules that its text has been through. */
  rules: Hex[]
}

export interface Posted extends Kept {
  postmark: Postmark
  /** Its place in the queue, whatever the clock does. */
  number: number
  /** The offers of it that no node has refused. After any of them a node may have it. */
  offers?: number
  /** A forget has taken lines of it, so the rest may not say what was meant, and is never sent. */
  isScrubbed?: boolean
}

type Row = Omit<Kept, "attachments"> & { attachments: [name: string, type: string][] }

export class Shelf {
  letters = new Map<string, Kept | Posted>()
  private names = new Map<Blob, string>()

  constructor(private readonly database: Database) {}

  async load(): Promise<void> {
    const held = new Map([...this.names].map(([file, name]) => [name, file]))
    const [letters, names] = [new Map<string, Kept>(), new Map<Blob, string>()]
    for (const id of await this.database.reader.getAllKeys("outbox")) {
      if (id.startsWith(FILE)) continue
      try {
        const row: Row = JSON.parse(fromUtf8(await this.read(id))!)
        const attachments = []
        for (const [name, type] of row.attachments) {
          const file = held.get(name) ?? new Blob([await this.read(name)], { type })
          names.set(file, name)
          attachments.push(file)
        }
        letters.set(id, { ...row, attachments })
      } catch (error) {
        if (!(error instanceof RecordError)) throw error // a damaged letter must not keep the soul from opening
      }
    }
    this.letters = letters
    this.names = names
  }

  /** All of these, or none. Null removes a letter. */
  async change(changes: Record<string, Kept | Posted | null>): Promise<void> {
    const key = await draftKey(this.database)
    const sealing = async (id: string, plain: Bytes) => put("outbox", id, await seal(key, plain, utf8(id)))
    const [letters, names] = [new Map(this.letters), new Map(this.names)]
    const writes = []
    for (const [id, letter] of Object.entries(changes)) {
      if (!letter) {
        letters.delete(id)
        writes.push(remove("outbox", id))
        continue
      }
      for (const file of letter.attachments.filter((each) => !names.has(each))) {
        names.set(file, FILE + hex(random(NAME_BYTES)))
        writes.push(await sealing(names.get(file)!, new Uint8Array(await file.arrayBuffer())))
      }
      const row: Row = { ...letter, attachments: letter.attachments.map((file) => [names.get(file)!, file.type]) }
      letters.set(id, letter)
      writes.push(await sealing(id, utf8(JSON.stringify(row))))
    }
    const used = new Set([...letters.values()].flatMap(({ attachments }) => attachments))
    for (const [file, name] of names) if (!used.has(file) && names.delete(file)) writes.push(remove("outbox", name))
    await this.database.write("strict", writes)
    this.letters = letters
    this.names = names
  }

  private async read(id: string): Promise<Bytes> {
    const sealed = (await this.database.reader.get("outbox", id)) ?? new Uint8Array()
    return unseal(await draftKey(this.database), sealed, utf8(id))
  }
}
