/**
 * The phone's IndexedDB database. Apart from envelopes and keys that cannot be exported, all in it is sealed.
 *
 * Several tabs may have it open. They take turns under a Web Lock, and a revision tells each when another has written.
 */

import { type DBSchema, deleteDB, type IDBPDatabase, openDB, unwrap } from "idb"
import { type Bytes, type Hex, hex, random } from "../bytes.ts"
import { UserError } from "../errors.ts"
import type { Keys } from "../protocol/keys.ts"
import type { Envelope } from "../protocol/records.ts"

const SHELVES = ["keys", "marks", "documents", "records", "parts", "certificates"] as const
const REVISION_BYTES = 8
const FULL = "This phone's storage is full, so the change was not saved. Free some space, and try again."
const GONE = "This browser no longer holds the soul. Reload the app, and pair it again."

export interface Entry {
  id: Hex
  envelope: Envelope
  /** Made here, and not yet acknowledged by a node. */
  isUnsent: boolean
}

/** What is known of one document without opening its records. */
export interface Dossier {
  tag: Hex
  /** Of its live records. */
  entries: Entry[]
  /** Sealed with the local key. */
  summary: Bytes | null
  /** Whether records have come since the summary. */
  isStale: boolean
}

interface Schema extends DBSchema {
  keys: { key: "device"; value: Keys }
  marks: { key: "revision" | "syncedMs"; value: Hex | number }
  documents: { key: Hex; value: Dossier }
  records: { key: Hex; value: Bytes }
  parts: { key: Hex; value: Bytes }
  certificates: { key: Hex; value: Bytes }
}

type Shelf = (typeof SHELVES)[number]
type Write = (transaction: IDBTransaction) => void

export function put<S extends Shelf>(shelf: S, key: Schema[S]["key"], value: Schema[S]["value"]): Write {
  return (transaction) => transaction.objectStore(shelf).put(value, key)
}

export function remove(shelf: Shelf, key: Hex): Write {
  return (transaction) => transaction.objectStore(shelf).delete(key)
}

export class Database {
  private revision: unknown
  private isClosed = false

  private constructor(readonly reader: IDBPDatabase<Schema>) {
    reader.addEventListener("versionchange", () => this.close()) // another tab is unpairing
    reader.addEventListener("close", () => this.close()) // the browser has wiped the storage
  }

  static async open(name: string): Promise<Database> {
    const upgrade = (empty: IDBPDatabase<Schema>) => {
      for (const shelf of SHELVES) empty.createObjectStore(shelf)
    }
    return new Database(await openDB<Schema>(name, 1, { upgrade }))
  }

  /** Run a job while no other does, in any tab. It is told whether another tab has written since this one's last. */
  async exclusive<T>(job: (isOutdated: boolean) => Promise<T>): Promise<T> {
    return await navigator.locks.request(this.lock, async () => {
      if (this.isClosed) throw new UserError(GONE)
      const known = this.revision
      this.revision = await this.reader.get("marks", "revision")
      return job(known !== this.revision)
    })
  }

  /** Wait for the jobs that have been asked for. */
  async idle(): Promise<void> {
    await navigator.locks.request(this.lock, () => {})
  }

  /** All of these, or none. What can be worked out again need not wait for the disk. */
  async write(durability: IDBTransactionDurability, writes: Write[]): Promise<void> {
    const revision = hex(random(REVISION_BYTES))
    const transaction = this.reader.transaction(SHELVES, "readwrite", { durability })
    let thrown: unknown
    try {
      for (const write of [...writes, put("marks", "revision", revision)]) write(unwrap(transaction))
    } catch (error) {
      thrown = error
      transaction.abort() // or the writes so far would commit
    }
    await transaction.done.catch((error) => {
      const cause = thrown ?? transaction.error ?? error
      throw cause.name === "QuotaExceededError" ? new UserError(FULL) : cause
    })
    this.revision = revision
  }

  clear(): Promise<void> {
    return this.write(
      "strict",
      SHELVES.map((shelf) => (to) => to.objectStore(shelf).clear()),
    )
  }

  close(): void {
    this.isClosed = true
    this.reader.close()
  }

  destroy(): Promise<void> {
    this.close()
    return deleteDB(this.reader.name)
  }

  private get lock(): string {
    return `soulchain ${this.reader.name}`
  }
}
