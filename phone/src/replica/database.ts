/**
 * The phone's IndexedDB database. Apart from envelopes and keys that cannot be exported, all in it is sealed.
 *
 * Several tabs may have it open. They take turns under a Web Lock, and a revision tells each when another has written.
 *
 * To replace its content whole, the next *generation* is built beside it. That counts from the write of its keys on.
 */

import { type DBSchema, deleteDB, type IDBPDatabase, openDB, unwrap, wrap } from "idb"
import { type Bytes, type Hex, hex, random } from "../bytes.ts"
import { sortedBy } from "../crdt/strings.ts"
import { UserError } from "../errors.ts"
import type { Keys } from "../protocol/keys.ts"
import type { Envelope } from "../protocol/records.ts"

const VERSION = 4 // each later one has only added stores
const SOUL_STORES = ["marks", "documents", "texts", "records", "parts", "certificates"] as const
const STORES = ["keys", "drafts", "draftKey", "outbox", ...SOUL_STORES] as const
const REVISION_BYTES = 8
const FULL = "This phone's storage is full, so the change was not saved. Free some space, and try again."
const GONE = "This browser no longer holds the soul. Reload the app, and if it asks, pair it again."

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
  drafts: { key: string; value: Bytes }
  draftKey: { key: "key"; value: CryptoKey }
  outbox: { key: string; value: Bytes }
  marks: { key: "revision" | "syncedMs" | "skipped" | "nodes"; value: Hex | number | Bytes }
  documents: { key: Hex; value: Dossier }
  /** The texts that are too long for their summaries, sealed as those are. */
  texts: { key: Hex; value: Bytes }
  records: { key: Hex; value: Bytes }
  parts: { key: Hex; value: Bytes }
  certificates: { key: Hex; value: Bytes }
}

type StoreName = (typeof STORES)[number]
export type Write = (transaction: IDBTransaction) => void

export function put<S extends StoreName>(storeName: S, key: Schema[S]["key"], value: Schema[S]["value"]): Write {
  return (transaction) => transaction.objectStore(storeName).put(value, key)
}

export function remove(storeName: StoreName, key: Hex): Write {
  return (transaction) => transaction.objectStore(storeName).delete(key)
}

export class Database {
  isClosed = false
  /** Called if it is taken away, and not closed from here. */
  onLost = () => {}
  private revision: unknown

  private constructor(
    readonly reader: IDBPDatabase<Schema>,
    private readonly family: string,
  ) {
    reader.addEventListener("versionchange", () => this.lose()) // another tab is replacing it
    reader.addEventListener("close", () => this.lose()) // the browser has wiped the storage
    // A read that a wipe cuts short fails for its caller. idb would report it once more, as an uncaught error.
    for (const failure of ["error", "abort"]) {
      reader.addEventListener(failure, ({ target }) => {
        const transaction = target instanceof IDBRequest ? target.transaction : (target as IDBTransaction)
        if (transaction) wrap(transaction).done.catch(() => {})
      })
    }
  }

  /** The latest generation that is paired, or else the latest. The others are left from an interruption, and go. */
  static async open(family: string): Promise<Database> {
    return await navigator.locks.request(lockOf(family), async () => {
      const names = (await indexedDB.databases()).flatMap(({ name = "" }) =>
        name.split("/")[0] === family ? name : [],
      )
      const all = await Promise.all(sortedBy(names, generationOf).map((name) => Database.connect(name, family)))
      const keyCounts = await Promise.all(all.map(({ reader }) => reader.count("keys")))
      const current = all.findLast((_, n) => keyCounts[n]) ?? all.at(-1) ?? (await Database.connect(family, family))
      await Promise.all(all.filter((other) => other !== current).map((other) => other.destroy()))
      return current
    })
  }

  private static async connect(name: string, family: string): Promise<Database> {
    const upgrade = (older: IDBPDatabase<Schema>) => {
      for (const storeName of STORES)
        if (!older.objectStoreNames.contains(storeName)) older.createObjectStore(storeName)
    }
    return new Database(await openDB<Schema>(name, VERSION, { upgrade }), family)
  }

  /** An empty one that no other tab knows, so it needs no turns. */
  nextGeneration(): Promise<Database> {
    const name = [this.family, generationOf(this.reader.name) + 1, hex(random(REVISION_BYTES))].join("/")
    return Database.connect(name, this.family)
  }

  /** Run a job while no other does, in any tab. It is told whether another tab has written since this one's last. */
  async exclusive<T>(job: (isOutdated: boolean) => Promise<T>): Promise<T> {
    return await navigator.locks.request(lockOf(this.family), async () => {
      if (this.isClosed) throw new UserError(GONE)
      const known = this.revision
      this.revision = await this.reader.get("marks", "revision")
      return job(known !== this.revision)
    })
  }

  /** Wait for the jobs that have been asked for. */
  async idle(): Promise<void> {
    await navigator.locks.request(lockOf(this.family), () => {})
  }

  /** All of these, or none. What can be worked out again need not wait for the disk. */
  async write(durability: IDBTransactionDurability, writes: Write[]): Promise<void> {
    const revision = hex(random(REVISION_BYTES))
    const transaction = this.reader.transaction(STORES, "readwrite", { durability })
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

  /** All but the drafts and the outbox. */
  clearSoul(): Promise<void> {
    return this.write(
      "strict",
      SOUL_STORES.map((storeName) => (to) => to.objectStore(storeName).clear()),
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

  private lose(): void {
    this.close()
    this.onLost()
  }
}

function lockOf(family: string): string {
  return `soulchain ${family}`
}

function generationOf(name: string): number {
  return Number(name.split("/")[1] ?? 0)
}
