/**
 * The paired phone: a replica, its link to a node, and those who listen.
 *
 * All work happens in *turns*, one at a time across all tabs. A turn begins by catching up with what another tab wrote,
 * and ends by telling the listeners what has changed.
 */

import type { Hex } from "./bytes.ts"
import { compare, sortedBy } from "./crdt/strings.ts"
import { UnreachableError, UserError } from "./errors.ts"
import { Link } from "./link.ts"
import { NodeClient } from "./node/client.ts"
import type { Ask } from "./node/requests.ts"
import { askUrl, Nodes } from "./nodes.ts"
import { PhoneOutbox } from "./outbox/outbox.ts"
import { folderOf, pathIn } from "./paths.ts"
import { deviceId, type Keys, requestsKey } from "./protocol/keys.ts"
import { Catalog } from "./replica/catalog.ts"
import { type Database, put } from "./replica/database.ts"
import { DraftStore } from "./replica/draft-store.ts"
import { Drafts } from "./replica/drafts.ts"
import { Files } from "./replica/files.ts"
import { IGNORE_FILE } from "./replica/ignore.ts"
import { Replica } from "./replica/replica.ts"
import { members, reinstate, setLeaving } from "./replica/roster.ts"
import { FORGETS } from "./replica/rules.ts"
import { rulesSince, scrub } from "./replica/scrub.ts"
import { Selection } from "./replica/selection.ts"
import { Store } from "./replica/store.ts"
import { download, migrate, rekeyed } from "./rotation.ts"
import type { CaptureDraft, Change, Conflict, Device, Draft, FileInfo, Soul, Status } from "./types.ts"

const READS_PER_TURN = 64
const FAREWELL_MS_MAX = 5000
const SKIPPING_COMPUTER =
  'The computer skips some files, so their changes do not reach this phone. "soulchain skipped" there lists them.'
const SAME_WORDS = 'This phone has these words already. Run "soulchain token" on the computer to see the new ones.'

const lacksWords = (name: string) =>
  `${name} refused this phone's words when it was last tried. If you have rotated them, one of the two lacks the new ones.`
const refusesWords = (name: string) =>
  `This phone has these words already, and ${name} refuses them. Run "soulchain token" there to see the new ones. ` +
  "Only if it no longer belongs to this soul, join with the same words once more."

export class Phone implements Soul {
  readonly outbox: PhoneOutbox
  private readonly store: Store
  private readonly selection: Selection
  private readonly replica: Replica
  private readonly catalog: Catalog
  private readonly folder: Files
  private readonly drafts: Drafts
  private readonly nodes: Nodes
  private readonly link: Link
  private readonly node: NodeClient
  /** Each is called after every turn. */
  private readonly waiters = new Set<() => void>()
  private readonly listeners = new Set<(change: Change) => void>()
  private readonly lifetime = new AbortController()
  private syncedMs: number | null = null
  private problem = ""
  private toldStatus = ""
  private warnedOf = ""
  private readonly toldRules: Hex[] = []
  private isLoaded = false
  private isAwake = false
  private isWiped = false

  private constructor(
    private readonly database: Database,
    keys: Keys,
    private readonly url: string,
  ) {
    this.store = new Store(database)
    this.replica = new Replica(this.store, keys)
    this.catalog = new Catalog(this.replica)
    this.selection = new Selection(database, this.store, keys)
    this.selection.isForgotten = ({ path, timeMs }) =>
      [...this.catalog.book.rules.values()].some((rule) => timeMs <= rule.timeMs && rule.takesWhole(path))
    this.folder = new Files(this.replica, this.catalog, this.selection)
    this.drafts = new Drafts({
      store: new DraftStore(database),
      files: this.folder,
      catalog: this.catalog,
      device: keys.deviceKey,
      turn: (job) => this.turn(job),
      write: (job) => this.write(job),
    })
    this.nodes = new Nodes(
      url,
      () => this.catalog.members,
      ({ id }) => this.store.authors.some((key) => deviceId(key) === id),
    )
    this.link = new Link(this.nodes, keys, this.store, this.selection, () => this.wake())
    this.node = new NodeClient(
      () => askUrl(this.link.url),
      () => requestsKey(keys),
    )
    this.outbox = new PhoneOutbox({
      database,
      catalog: this.catalog,
      device: deviceId(keys.deviceKey),
      ask: this.ask,
      turn: (job) => this.turn(job),
      isInReach: () => this.isInReach,
      isInStep: () => this.link.state === "synced" && !this.catalog.due.size,
      wake: () => this.wake(),
    })
    database.onLost = () => {
      this.isWiped = true
      this.lifetime.abort()
      this.link.close()
      this.announce()
    }
  }

  static async start(database: Database, keys: Keys, url: string): Promise<Phone> {
    const phone = new Phone(database, keys, url)
    await phone.turn(async () => {
      do await phone.catalog.refresh()
      while (phone.catalog.due.size)
      if (!phone.catalog.isRetired) await reinstate(phone.replica) // after an unpairing that was cut short
      await phone.drafts.recover()
      await phone.catalog.refresh()
    })
    for (const event of ["online", "visibilitychange"]) {
      globalThis.addEventListener?.(event, () => phone.reconnect(), { signal: phone.lifetime.signal })
    }
    phone.reconnect()
    return phone
  }

  files(): FileInfo[] {
    const files = [...this.catalog.summaries.values()].flatMap(({ file }) => file ?? [])
    return sortedBy([...files, ...this.selection.files()], ({ path }) => path)
  }

  read(path: string): Promise<string | null> {
    return this.turn(() => this.folder.read(path))
  }

  async readAll(paths: string[]): Promise<Map<string, string>> {
    const texts = new Map<string, string>()
    // What is forgotten between two turns must not leave with the result of the first.
    const queue: string[] = []
    const stop = this.subscribe(({ paths, isErasure }) => {
      if (isErasure) queue.push(...paths.filter((path) => texts.delete(path)))
    })
    try {
      await this.turn(async () => {
        const wanted = new Set(paths)
        for (const [path, text] of await this.catalog.texts(wanted)) texts.set(path, text)
        for (const path of wanted) if (!texts.has(path)) queue.push(path)
      })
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

  async fetch(path: string): Promise<void> {
    await this.turn(() => this.selection.want(path))
    this.wake()
  }

  whyReadOnly(path: string): string | null {
    return this.folder.whyReadOnly(path)
  }

  edit(path: string): Promise<Draft> {
    return this.turn(() => this.drafts.edit(path))
  }

  save(path: string, text: string): Promise<void> {
    return this.write(async (files) => files.save(await files.base(path), text))
  }

  append(path: string, lines: string, heading?: string): Promise<void> {
    return this.write((files) => files.append(path, lines, heading))
  }

  async remove(path: string): Promise<() => Promise<void>> {
    const undo = await this.write((files) => files.remove(path))
    return () => this.write(undo)
  }

  movedTo(path: string): string | null {
    return this.catalog.movedTo(path)
  }

  captureDraft(): CaptureDraft | null {
    return this.drafts.capture
  }

  setCaptureDraft(draft: CaptureDraft | null): Promise<void> {
    return this.drafts.setCapture(draft)
  }

  conflicts(): Promise<Conflict[]> {
    return this.turn(async () => {
      const paths = [...this.catalog.summaries.values()].flatMap((each) => (each.hasConflicts ? each.path : []))
      return (await Promise.all(paths.sort(compare).map((path) => this.folder.conflicts(path)))).flat()
    })
  }

  async resolve({ path, id }: Conflict, choice: number | null): Promise<() => Promise<void>> {
    const undo = await this.write((files) => files.resolve(path, id, choice))
    return () => this.write(undo)
  }

  readonly ask: Ask = async (name, fields, signal) => {
    // The request that is repeated for each piece of an answer holds no text.
    if (name !== "AwaitReply" && (await this.deliver())) await this.link.callRoll()
    if (!(await this.deliver())) throw new UnreachableError()
    return this.node.ask(name, fields, signal)
  }

  devices(): Promise<Device[]> {
    return this.turn(() => members(this.replica, this.link.peerDevice))
  }

  status(): Status {
    const { summaries, due, folders, isFrozen, isRetired, members } = this.catalog
    const own = members.find(({ isThis }) => isThis)
    const unsent = [...this.store.unsent.values()]
      .flatMap((tag) => summaries.get(tag) ?? [])
      .filter((it) => !it.isTable)
    const paths = [...new Set(unsent.map(({ path }) => path))].filter(Boolean).sort(compare)
    const faults = [...summaries.values()].map(({ path, fault }) => (fault && path ? `${path}: ${fault}` : fault))
    const relayed = this.link.peerSkippedFiles ? SKIPPING_COMPUTER : ""
    const stale = this.link.hasDelivered ? this.nodes.refusing.map(({ name }) => lacksWords(name)) : []
    const connection = this.link.state === "synced" && due.size ? "syncing" : this.link.state
    return {
      connection: this.isWiped ? "wiped" : isRetired ? "retired" : connection,
      syncedMs: this.syncedMs,
      unsent: { count: unsent.length, paths },
      drafts: this.drafts.waiting(),
      hasConflicts: [...summaries.values()].some(({ hasConflicts }) => hasConflicts),
      isFrozen,
      isRefusedBySome: stale.length > 0,
      hasNamesake: members.some((each) => each !== own && each.name === own?.name && !each.site),
      folders,
      problems: [...new Set([this.problem, this.link.problem, ...stale, relayed, ...faults, ...this.strays()])].filter(
        Boolean,
      ),
    }
  }

  subscribe(listener: (change: Change) => void): () => void {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  reconnect(): void {
    if (!this.lifetime.signal.aborted && !this.catalog.isRetired) this.link.connect()
  }

  async rejoin(words: string): Promise<Soul> {
    const keys = await rekeyed(this.replica.keys, words)
    if (keys.soulKey === this.replica.keys.soulKey) {
      if (this.catalog.isRetired) await this.write(() => reinstate(this.replica))
      else this.insistOnWords()
      this.reconnect()
      return this
    }
    const next = await this.database.nextGeneration()
    const successor = new Replica(new Store(next), keys)
    const selection = new Selection(next, successor.store, keys)
    selection.kept = new Set([...this.catalog.summaries.values()].map(({ path }) => path))
    this.link.close()
    try {
      await download(successor, selection, new Nodes(this.url, () => this.catalog.members))
      await this.turn(async () => {
        await migrate(this.replica, successor, selection)
        await this.drafts.copyTo(next)
        await this.outbox.copyTo(next)
        await next.write("strict", [put("keys", "device", keys)])
        void this.database.destroy() // within the turn, so that no tab writes to it again
      })
    } catch (error) {
      await next.destroy()
      this.reconnect()
      throw error
    }
    await this.close()
    return Phone.start(next, keys, this.url)
  }

  async unpair(): Promise<void> {
    const leave = async () => {
      if (this.drafts.capture) {
        const next = await this.database.nextGeneration()
        await this.drafts.copyCaptureTo(next).finally(() => next.close())
      }
      await this.database.destroy()
    }
    if (!this.database.isClosed) {
      await this.sayFarewell()
      await this.turn(leave)
    }
    await this.close()
  }

  async close(): Promise<void> {
    this.lifetime.abort()
    this.link.close()
    this.followLink()
    this.listeners.clear()
    await this.database.idle()
    this.store.unload()
    this.replica.cache.clear()
    this.catalog.summaries.clear()
    this.selection.documents.clear()
    this.database.close()
  }

  /** A node may refuse the words because it now serves another soul. Only the owner can tell that from a rotation. */
  private insistOnWords(): void {
    const names = this.nodes.rotatedNames.join(" and ")
    if (!names) throw new UserError(SAME_WORDS)
    const isWarned = this.warnedOf === names
    this.warnedOf = isWarned ? "" : names
    if (!isWarned) throw new UserError(refusesWords(names))
    this.nodes.dismissRotated()
    this.link.close()
  }

  private get isInReach(): boolean {
    return !this.catalog.isRetired && !["offline", "refused"].includes(this.link.state)
  }

  /** Wait until a node has every edit that was made here. False if none is in reach. */
  private async deliver(): Promise<boolean> {
    while (!this.link.hasDelivered && this.isInReach) await new Promise<void>((resolve) => this.waiters.add(resolve))
    return this.link.hasDelivered
  }

  /** Or every later forget would wait for this phone. Neither a full storage nor a slow node prevents an unpairing. */
  private async sayFarewell(): Promise<void> {
    if (!this.isInReach) return
    const told = this.write(() => setLeaving(this.replica)).then(() => this.deliver())
    await Promise.race([told.catch(console.warn), new Promise((resolve) => setTimeout(resolve, FAREWELL_MS_MAX))])
  }

  /** The link notices a node that has gone silent, which a request that waits for its answer would not. */
  private followLink(): void {
    if (!this.isInReach) this.node.hangUp()
    for (const waiter of this.waiters) waiter()
    this.waiters.clear()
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

  private async write<T>(job: (files: Files) => Promise<T>): Promise<T> {
    const result = await this.turn(async () => {
      const result = await job(this.folder)
      // The edit is durable. To report a failure now would have the user make it twice.
      await this.catalog.refresh().catch((error) => this.report(error))
      return result
    })
    this.wake()
    return result
  }

  private async load(): Promise<void> {
    this.isLoaded = false
    await this.store.load()
    await this.selection.load()
    await this.catalog.load()
    await this.drafts.load()
    await this.outbox.load()
    await this.nodes.load(this.database, this.replica.keys)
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
      if (!this.catalog.isRetired) await this.link.exchange()
      await this.nodes.save(this.database, this.replica.keys)
      await this.catalog.refresh()
      if (this.catalog.isRetired) this.link.close()
      await this.drafts.tidy()
      await this.outbox.tidy()
      await this.selection.tidy()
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

  /** What was written here while a rule of .soulignore was on its way. */
  private strays(): string[] {
    const { summaries, folders } = this.catalog
    const device = deviceId(this.replica.keys.deviceKey)
    const files = [...summaries.values()].flatMap(({ file }) => file ?? [])
    const rulesOf = (folder: string) => files.find(({ path }) => path === pathIn(folder, IGNORE_FILE))
    const sinceMs = new Map(folders.map((folder) => [folder, rulesOf(folder)?.timeMs]))
    const isLater = ({ path, timeMs }: FileInfo) => timeMs > (sinceMs.get(folderOf(path)) ?? timeMs)
    return files
      .filter((file) => file.device === device && isLater(file) && this.catalog.isIgnored(file.path))
      .map(({ path }) => `${path}: No computer shows this change, because .soulignore leaves the path out.`)
  }

  private report(error: unknown): void {
    if (this.isWiped) return
    this.problem = error instanceof UserError ? error.message : `Something went wrong, so reload the app: ${error}`
    this.announce()
  }

  private announce(): void {
    this.followLink()
    const ofStubs = this.selection.news.splice(0).map((path) => ({ tag: "", path, isErasure: false }))
    const news = [...this.catalog.news.splice(0), ...ofStubs]
    const erased = new Set(news.flatMap(({ tag, isErasure }) => (isErasure ? [tag] : [])))
    const hasErasure = [this.drafts.takeErasure(), this.outbox.takeErasure(), erased.size > 0].includes(true)
    // While in step, the time of the last sync moves on with each ping, which is no news.
    const status = JSON.stringify({ ...this.status(), syncedMs: this.syncedMs !== null, sent: this.outbox.messages() })
    const rules = rulesSince(this.catalog.book, this.toldRules)
    if (!news.length && !hasErasure && !rules.length && status === this.toldStatus) return
    this.toldRules.push(...rules.map(({ id }) => id))
    this.toldStatus = status
    for (const isErasure of hasErasure ? [true, false] : [false]) {
      const paths = news.flatMap((each) => (each.path && erased.has(each.tag) === isErasure ? [each.path] : []))
      const change: Change = { paths: [...new Set(paths)], isErasure }
      if (rules.length) change.scrub = async (typed) => scrub(typed, "", rules)
      // Apart, so that a listener's error neither fails a save nor keeps the others from hearing.
      for (const listener of this.listeners) queueMicrotask(() => listener(change))
    }
  }
}
