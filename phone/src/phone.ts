/**
 * The paired phone: a replica, its link to a node, and those who listen.
 *
 * All work happens in *turns*, one at a time across all tabs. A turn begins by catching up with what another tab wrote,
 * and ends by telling the listeners what has changed.
 */

import { compare, sortedBy } from "./crdt/strings.ts"
import { UserError } from "./errors.ts"
import { Link } from "./link.ts"
import { deviceId, type Keys } from "./protocol/keys.ts"
import { Catalog } from "./replica/catalog.ts"
import type { Database } from "./replica/database.ts"
import { Editor } from "./replica/editor.ts"
import { Files } from "./replica/files.ts"
import { Replica } from "./replica/replica.ts"
import { members } from "./replica/roster.ts"
import { FORGETS } from "./replica/rules.ts"
import { Store } from "./replica/store.ts"
import type { Change, Conflict, Device, Draft, FileInfo, Soul, Status } from "./soul.ts"

const READS_PER_TURN = 64

export class Phone implements Soul {
  private readonly store: Store
  private readonly replica: Replica
  private readonly catalog: Catalog
  private readonly folder: Files
  private readonly link: Link
  private readonly listeners = new Set<(change: Change) => void>()
  private readonly editors = new Set<WeakRef<Editor>>()
  private readonly lifetime = new AbortController()
  private syncedMs: number | null = null
  private problem = ""
  private toldStatus = ""
  private isLoaded = false
  private isAwake = false

  private constructor(
    private readonly database: Database,
    keys: Keys,
    url: string,
  ) {
    this.store = new Store(database)
    this.replica = new Replica(this.store, keys)
    this.catalog = new Catalog(this.replica)
    this.folder = new Files(this.replica, this.catalog)
    this.link = new Link(url, keys, this.store, () => this.wake())
  }

  static async start(database: Database, keys: Keys, url: string): Promise<Phone> {
    const phone = new Phone(database, keys, url)
    await phone.turn(async () => {
      do await phone.catalog.review()
      while (phone.catalog.due.size)
    })
    for (const event of ["online", "visibilitychange"]) {
      globalThis.addEventListener?.(event, () => phone.reconnect(), { signal: phone.lifetime.signal })
    }
    phone.reconnect()
    return phone
  }

  files(): FileInfo[] {
    const files = [...this.catalog.summaries.values()].flatMap(({ file }) => file ?? [])
    return sortedBy(files, ({ path }) => path)
  }

  read(path: string): Promise<string | null> {
    return this.turn(() => this.folder.read(path))
  }

  async readAll(paths: string[]): Promise<Map<string, string>> {
    const texts = new Map<string, string>()
    // What is forgotten between two turns must not leave with the result of the first.
    const queue = [...new Set(paths)]
    const stop = this.subscribe(({ paths, isErasure }) => {
      if (isErasure) queue.push(...paths.filter((path) => texts.delete(path)))
    })
    try {
      while (queue.length) {
        const keep = async (path: string) => {
          const text = await this.folder.read(path)
          if (text !== null) texts.set(path, text)
        }
        await this.turn(() => Promise.all(queue.splice(0, READS_PER_TURN).map(keep)))
      }
    } finally {
      stop()
    }
    return texts
  }

  download(path: string): Promise<Blob | null> {
    return this.turn(() => this.folder.download(path))
  }

  whyReadOnly(path: string): string | null {
    return this.folder.whyReadOnly(path)
  }

  edit(path: string): Promise<Draft> {
    return this.turn(async () => {
      const base = await this.folder.base(path)
      this.announce() // so that an earlier erasure does not revoke this editor
      const editor = new Editor(base, this.catalog.knows, (job) => this.write(job))
      this.editors.add(new WeakRef(editor))
      return editor
    })
  }

  save(path: string, text: string): Promise<void> {
    return this.write(async (files) => files.save(await files.base(path), text))
  }

  append(path: string, lines: string, heading?: string): Promise<void> {
    return this.write((files) => files.append(path, lines, heading))
  }

  conflicts(): Promise<Conflict[]> {
    return this.turn(async () => {
      const contested = this.files().filter(({ conflicts }) => conflicts)
      return (await Promise.all(contested.map(({ path }) => this.folder.conflicts(path)))).flat()
    })
  }

  resolve({ path, id }: Conflict, choice: number | null): Promise<void> {
    return this.write((files) => files.resolve(path, id, choice))
  }

  devices(): Promise<Device[]> {
    return this.turn(() => members(this.replica, this.link.peerDevice))
  }

  status(): Status {
    const { summaries, due, isFrozen } = this.catalog
    const unsent = [...this.store.unsent.values()]
      .flatMap((tag) => summaries.get(tag) ?? [])
      .filter((it) => !it.isTable)
    const paths = [...new Set(unsent.map(({ path }) => path))].filter(Boolean).sort(compare)
    const faults = [...summaries.values()].map(({ path, fault }) => (fault && path ? `${path}: ${fault}` : fault))
    return {
      connection: this.link.state === "synced" && due.size ? "syncing" : this.link.state,
      syncedMs: this.syncedMs,
      unsent: { count: unsent.length, paths },
      isFrozen,
      problems: [...new Set([this.problem, this.link.problem, ...faults])].filter(Boolean),
    }
  }

  subscribe(listener: (change: Change) => void): () => void {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  reconnect(): void {
    if (!this.lifetime.signal.aborted) this.link.connect()
  }

  close(): Promise<void> {
    return this.end(async () => this.database.close())
  }

  unpair(): Promise<void> {
    return this.end(() => this.database.destroy())
  }

  private async end(release: () => Promise<void>): Promise<void> {
    this.lifetime.abort()
    this.link.close()
    this.listeners.clear()
    await this.database.idle()
    this.store.unload()
    this.replica.cache.clear()
    this.catalog.summaries.clear()
    await release()
  }

  private turn<T>(job: () => Promise<T>): Promise<T> {
    return this.database.exclusive(async (isOutdated) => {
      try {
        if (isOutdated || !this.isLoaded) await this.load()
        return await job()
      } finally {
        this.announce()
      }
    })
  }

  private async write(job: (files: Files) => Promise<unknown>): Promise<void> {
    await this.turn(async () => {
      await job(this.folder)
      // The edit is durable. To report a failure now would have the user make it twice.
      await this.catalog.review().catch((error) => this.report(error))
    })
    this.wake()
  }

  private async load(): Promise<void> {
    this.isLoaded = false
    await this.store.load()
    await this.catalog.load()
    this.syncedMs = ((await this.database.reader.get("marks", "syncedMs")) as number | undefined) ?? null
    this.isLoaded = true
    this.announce()
    this.wake()
  }

  /** Ask for a turn of the work that nobody waits for. */
  private wake(): void {
    if (this.isAwake || this.lifetime.signal.aborted) return
    this.isAwake = true
    const work = async () => {
      this.isAwake = false
      await this.link.exchange()
      await this.catalog.review()
      if (this.catalog.due.size) this.wake()
      else if (this.link.state === "synced") await this.rest()
      this.problem = ""
    }
    this.turn(work).catch((error) => {
      this.isAwake = false
      this.report(error)
    })
  }

  /** In step with a node, the phone holds no more than the live records, so it can tell what it has forgotten. */
  private async rest(): Promise<void> {
    await this.store.sweep()
    const device = deviceId(this.replica.keys.deviceKey)
    const confirmations = new Map(this.catalog.confirmable().map((id) => [`${id}.${device}`, "done"]))
    if (confirmations.size) {
      await this.replica.put(FORGETS, confirmations, this.catalog.knows)
      this.wake()
    } else {
      this.syncedMs = Date.now()
      await this.database.reader.put("marks", this.syncedMs, "syncedMs")
    }
  }

  private report(error: unknown): void {
    this.problem = error instanceof UserError ? error.message : `Something went wrong, so reload the app: ${error}`
    this.announce()
  }

  private announce(): void {
    const news = this.catalog.news.splice(0)
    const erased = new Set(news.flatMap(({ tag, isErasure }) => (isErasure ? [tag] : [])))
    for (const reference of this.editors) {
      const editor = reference.deref()
      if (!editor) this.editors.delete(reference)
      else if (erased.has(editor.tag)) editor.revoke()
    }
    // While in step, the time of the last sync moves on with each ping, which is no news.
    const status = JSON.stringify({ ...this.status(), syncedMs: this.syncedMs !== null })
    if (!news.length && status === this.toldStatus) return
    this.toldStatus = status
    for (const isErasure of erased.size ? [true, false] : [false]) {
      const paths = news.flatMap((each) => (each.path && erased.has(each.tag) === isErasure ? [each.path] : []))
      // Apart, so that a listener's error neither fails a save nor keeps the others from hearing.
      for (const listener of this.listeners) queueMicrotask(() => listener({ paths: [...new Set(paths)], isErasure }))
    }
  }
}
