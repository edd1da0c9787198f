/** The soul on a desktop, where the page is no device: it knows the list of files, and asks the node for the rest. */

import { compare } from "../crdt/strings.ts"
import { syntaxOf } from "../crdt/tree/kind.ts"
import { UserError } from "../errors.ts"
import type { Ask } from "../node/requests.ts"
import { MAIN } from "../paths.ts"
import type { CaptureDraft, Change, Conflict, Device, Draft, FileInfo, Soul, Status } from "../types.ts"
import { NodeDraft } from "./draft.ts"
import type { Host } from "./host.ts"
import { DesktopOutbox } from "./outbox.ts"
import type { DesktopAsk, FileNews, ListedFile, NodeStatus, SkippedFile } from "./requests.ts"
import { Slot, scrubbed } from "./slot.ts"
import { pause } from "./waiting.ts"

const RETRY_MS = 1000
const STATUS_PAUSE_MS = 500
const OF_DEVICES = ["connected", "disconnected", "synced", "stored", "problem", "notice"]

const FROZEN = "The soul is frozen. To thaw it, open All devices under Settings."
const GUARDED = "This file is guarded. Change it in the folder, and then approve the change."
const STRUCTURED = "This is a structured file, which the app only reads. Change it in the folder."
const BINARY = "This file is not text. Change it in the folder."
const SKIPPED = "This file is not on this computer. Fetch it first."
const NO_DEVICE = 'This page is no device of its own. For this computer, run "soulchain join" or "soulchain leave".'

export class DesktopSoul implements Soul {
  /** The node's own account, as of the latest change. */
  report: NodeStatus | null = null
  readonly ask: Ask
  readonly outbox: DesktopOutbox
  private readonly request: DesktopAsk
  private readonly entries = new Map<string, ListedFile>()
  private readonly moves = new Map<string, string>()
  private skipped: SkippedFile[] = []
  private listed: FileInfo[] | null = null
  private cursor = ""
  private forgets: string[] | null = null
  private isFrozen = false
  private isReachable = false
  private reachedMs: number | null = null
  private readonly drafts = new Set<NodeDraft>()
  private readonly capture: Slot
  private readonly field: Slot
  private readonly listeners = new Set<(change: Change) => void>()
  private readonly closing = new AbortController()
  private reporting: "idle" | "busy" | "outdated" = "idle"

  private constructor(private readonly host: Host) {
    this.request = host.ask
    this.ask = host.ask as Ask
    this.capture = new Slot(host.ask, "capture")
    this.field = new Slot(host.ask, "message")
    this.outbox = new DesktopOutbox(this.ask, this.field)
  }

  /** A node must be running. If it stops later, the soul waits for the next. */
  static async open(host: Host): Promise<DesktopSoul> {
    const soul = new DesktopSoul(host)
    await soul.arrive()
    void soul.keepUp(() => soul.followFiles())
    void soul.keepUp(() => soul.followDevices())
    return soul
  }

  /** Whether closing the tab now would lose nothing. */
  get isSafe(): boolean {
    return this.capture.isSafe && this.outbox.isSafe && [...this.drafts].every(({ isSafe }) => isSafe)
  }

  files(): FileInfo[] {
    this.listed ??= [
      ...[...this.entries.values()].map(({ path, size_bytes, time_ms, device, is_text, conflicts }) => ({
        ...{ path, device, conflicts },
        ...{ sizeBytes: size_bytes, timeMs: time_ms, isText: is_text },
      })),
      ...this.skipped.flatMap(({ path, size_bytes, state }) =>
        state === "leaving" || this.entries.has(path)
          ? []
          : { path, sizeBytes: size_bytes, timeMs: 0, device: "", isText: false, conflicts: 0, absence: state },
      ),
    ].sort((one, other) => compare(one.path, other.path))
    return this.listed
  }

  /** Follows one move after another. */
  movedTo(path: string): string | null {
    const passed = new Set([path])
    for (const each of passed) if (this.moves.has(each)) passed.add(this.moves.get(each)!)
    const end = [...passed].at(-1)!
    return end !== path && this.entries.has(end) ? end : null
  }

  async read(path: string): Promise<string | null> {
    return (await this.readAll([path])).get(path) ?? null
  }

  async readAll(paths: string[]): Promise<Map<string, string>> {
    return new Map(Object.entries(await this.request("ReadTexts", { paths })))
  }

  async download(path: string): Promise<Blob | null> {
    const [content] = await this.request("ReadFile", { path })
    return content && new Blob([content])
  }

  async fetch(path: string): Promise<void> {
    await this.request("Fetch", { path, is_snapshot: false, timeout_s: 0 })
    await this.listSkipped()
    this.tell([path])
  }

  whyReadOnly(path: string): string | null {
    const entry = this.entries.get(path)
    if (!entry && this.skipped.some((file) => file.path === path)) return SKIPPED
    if (entry?.is_guarded) return GUARDED
    if (this.isFrozen) return FROZEN
    if (syntaxOf(path)) return STRUCTURED
    return entry?.is_text === false ? BINARY : null
  }

  async edit(path: string): Promise<Draft> {
    const waiting = [...this.drafts].find((each) => each.path === path && !each.isOpen && !each.isSaved)
    if (!waiting) this.checkWritable(path)
    const draft = waiting ?? (await NodeDraft.begin(this.request, path, () => void this.tidy()))
    draft.isOpen = true
    this.drafts.add(draft)
    return draft
  }

  async save(path: string, text: string): Promise<void> {
    this.checkWritable(path)
    const draft = await this.request("BeginDraft", { path })
    try {
      await this.request("CommitDraft", { draft: { ...draft, text: text.toWellFormed() } })
    } finally {
      await this.request("DropDraft", { id: draft.id }) // the caller still has the text
    }
  }

  async append(path: string, lines: string, heading = ""): Promise<void> {
    this.checkWritable(path)
    await this.request("AppendText", { path, lines: lines.toWellFormed(), heading })
  }

  async remove(path: string): Promise<() => Promise<void>> {
    if (this.entries.get(path)?.is_guarded) throw new UserError(GUARDED)
    const [content, version] = await this.request("ReadFile", { path })
    await this.request("WriteFile", { path, content: null, base_name: version })
    const [, deleted] = await this.request("ReadFile", { path })
    const forgets = this.forgets?.join()
    return async () => {
      if (forgets !== this.forgets?.join()) throw new UserError("Something has been forgotten since. Use its history.")
      await this.request("WriteFile", { path, content, base_name: deleted })
    }
  }

  captureDraft(): CaptureDraft | null {
    const { text, details } = this.capture
    return details ? { ...JSON.parse(details), text } : null
  }

  setCaptureDraft(draft: CaptureDraft | null): Promise<void> {
    return this.capture.set(draft?.text ?? "", draft ? JSON.stringify({ ...draft, text: undefined }) : "")
  }

  async conflicts(): Promise<Conflict[]> {
    return (await this.request("ListConflicts", {})).map(({ id, path, where, versions }) => ({
      ...{ id, path, where, isResolvable: !this.isFrozen },
      rivals: versions.map(({ device, time, text, size }) => ({ device, timeMs: +time, text, sizeBytes: size })),
    }))
  }

  async resolve({ id }: Conflict, choice: number | null): Promise<() => Promise<void>> {
    const number = choice === null ? null : choice + 1
    const resolution = await this.request("ResolveConflict", { conflict_id: id, number })
    return async () => void (await this.request("ReopenConflict", { resolution }))
  }

  async devices(): Promise<Device[]> {
    return (this.report?.devices ?? []).map(({ id, name, is_this_device, is_connected }) => ({
      ...{ id, name },
      ...{ isThis: is_this_device, isConnected: is_connected },
    }))
  }

  status(): Status {
    const { report } = this
    const waiting = [...this.drafts].filter(({ isOpen, isSaved }) => !isOpen && !isSaved)
    return {
      connection: !this.isReachable ? "offline" : report?.pending ? "syncing" : "synced",
      isDesktop: true,
      syncedMs: this.reachedMs,
      unsent: { count: 0, paths: [] },
      drafts: [...new Set(waiting.map(({ path }) => path))].sort(compare),
      hasConflicts: !!report?.conflicts.length,
      isFrozen: this.isFrozen,
      folders: report?.folders.length ? report.folders.map(({ name }) => name) : [MAIN],
      problems: report?.problems.map(({ path, message }) => (path ? `${path}: ${message}` : message)) ?? [],
    }
  }

  subscribe(listener: (change: Change) => void): () => void {
    this.listeners.add(listener)
    return () => this.listeners.delete(listener)
  }

  /** It tries every second anyway. */
  reconnect(): void {}

  rejoin(): Promise<Soul> {
    return Promise.reject(new UserError(NO_DEVICE))
  }

  unpair(): Promise<void> {
    return Promise.reject(new UserError(NO_DEVICE))
  }

  async close(): Promise<void> {
    this.closing.abort()
  }

  private checkWritable(path: string): void {
    const reason = this.whyReadOnly(path)
    if (reason) throw new UserError(reason)
  }

  /** Meet a node, for the first time or after a break. */
  private async arrive(): Promise<void> {
    const kept = await this.request("ListDrafts", {})
    const known = [...this.drafts].map(({ id }) => id)
    for (const each of kept.filter(({ id, path }) => path && !known.includes(id)))
      this.drafts.add(NodeDraft.recovered(this.request, each, () => void this.tidy()))
    for (const slot of [this.capture, this.field]) slot.load(kept)
    this.report = await this.request("GetStatus", {})
    await this.take(await this.request("FollowFiles", { cursor: "" }))
    for (const slot of [this.capture, this.field]) await slot.flush()
    for (const draft of this.drafts) if (draft.isOpen) await draft.save().catch(ignoreRefusal)
    this.isReachable = true
    await this.tidy()
  }

  private async keepUp(follow: () => Promise<void>): Promise<void> {
    while (!this.closing.signal.aborted) {
      await follow().catch((error) => this.closing.signal.aborted || ignoreRefusal(error))
      await pause(RETRY_MS)
    }
  }

  private async followFiles(): Promise<void> {
    try {
      if (!this.isReachable) await this.arrive()
      for (;;) {
        await this.take(await this.request("FollowFiles", { cursor: this.cursor }, this.closing.signal))
        void this.refreshReport()
        void this.tidy()
      }
    } finally {
      this.isReachable = false
      this.tell([])
    }
  }

  private followDevices(): Promise<void> {
    return this.host.follow((events) => {
      if (events.some(({ kind }) => OF_DEVICES.includes(kind))) void this.refreshReport()
    }, this.closing.signal)
  }

  private async take({ cursor, is_whole, files, gone, moved, forgets, is_frozen }: FileNews): Promise<void> {
    const known = this.forgets
    const hasNewRules = known !== null && forgets.join() !== known.join()
    const isErasure = hasNewRules || (known !== null && is_whole && !!forgets.length)
    if (isErasure) for (const draft of this.drafts) await draft.forget(this.movedTo(draft.path))
    for (const slot of [this.capture, this.field]) await slot.forget(forgets)
    const skipped = is_whole || this.skipped.length ? await this.listSkipped() : []
    const paths = new Set([...(is_whole ? this.entries.keys() : gone), ...skipped])
    for (const path of is_whole ? paths : gone) this.entries.delete(path)
    for (const entry of files) this.entries.set(entry.path, entry) && paths.add(entry.path)
    for (const path of paths) this.moves.delete(path)
    for (const [from, to] of Object.entries(moved)) this.moves.set(from, to)
    if (paths.size) this.listed = null
    ;[this.cursor, this.forgets, this.isFrozen, this.reachedMs] = [cursor, forgets, is_frozen, Date.now()]
    this.tell([...paths], isErasure, hasNewRules ? (typed) => scrubbed(this.request, typed, known) : undefined)
  }

  /** Gives the paths that have come or gone. */
  private async listSkipped(): Promise<string[]> {
    const before = new Set(this.skipped.map(({ path }) => path))
    this.skipped = (await this.request("ListSkipped", {})).files
    this.listed = null
    return [...this.skipped.flatMap(({ path }) => (before.delete(path) ? [] : path)), ...before]
  }

  /** Changes that come in a burst share one request. */
  private async refreshReport(): Promise<void> {
    const wasIdle = this.reporting === "idle"
    this.reporting = "outdated"
    while (wasIdle && this.reporting === "outdated") {
      this.reporting = "busy"
      this.report = (await this.request("GetStatus", {}).catch(ignoreRefusal)) ?? this.report
      this.tell([])
      await pause(STATUS_PAUSE_MS)
      if (this.report?.pending && this.isReachable) this.reporting = "outdated"
    }
    if (wasIdle) this.reporting = "idle"
  }

  /** Save the closed drafts that can be. */
  private async tidy(): Promise<void> {
    const closed = [...this.drafts].filter(({ isOpen }) => !isOpen)
    for (const draft of closed) {
      await draft.save().catch(ignoreRefusal) // it waits, and its editor tells why
      if (draft.isSaved && !draft.isOpen) this.drafts.delete(draft)
    }
    this.tell([])
  }

  private tell(paths: string[], isErasure = false, scrub?: Change["scrub"]): void {
    for (const listener of [...this.listeners]) listener({ paths, isErasure, scrub })
  }
}

function ignoreRefusal(error: unknown): undefined {
  if (!(error instanceof UserError)) throw error
}
