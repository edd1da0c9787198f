/**
 * The nodes that a phone may sync with: the one that served the app, and each that the roster says serves it too.
 *
 * A node that has accepted these words and then refuses them has rotated them. From then on no other is dialled,
 * because one that still accepts them may be the very device that was lost.
 */

import { type Bytes, fromUtf8, utf8 } from "./bytes.ts"
import { RecordError } from "./errors.ts"
import { type Keys, seal, unseal } from "./protocol/keys.ts"
import type { Database } from "./replica/database.ts"
import type { Device } from "./types.ts"

const NODES_MAX = 16
const HEAD_START_MS = 300
const OPENING_MS_MAX = 10_000
const LABEL = utf8("nodes")

/** `stranger`: it refuses these words, and has never accepted them. */
type Standing = "accepted" | "rotated" | "stranger"

export function syncUrl(origin: string): string {
  return `${origin.replace(/^http/, "ws")}/sync`
}

export class Nodes {
  private standings = new Map<string, Standing>()
  private isStored = true

  constructor(
    readonly home: string,
    private readonly members: () => Device[],
  ) {}

  /** Where to dial, the best first. */
  get urls(): string[] {
    const published = this.members().flatMap(({ site }) => (site ? syncUrl(site.origin) : []))
    return this.areWordsRotated ? this.with("rotated") : [...new Set([this.home, ...published])].slice(0, NODES_MAX)
  }

  get areWordsRotated(): boolean {
    return this.with("rotated").length > 0
  }

  /** The members that had other words when they were last dialled. */
  get refusing(): Device[] {
    return this.members().filter(({ site }) => site && this.standings.get(syncUrl(site.origin)) === "stranger")
  }

  noteAccepted(url: string): void {
    this.note(url, "accepted")
  }

  noteRefused(url: string): void {
    this.note(url, (this.standings.get(url) ?? "stranger") === "stranger" ? "stranger" : "rotated")
  }

  /** Call this and `save` in a turn. */
  async load({ reader }: Database, keys: Keys): Promise<void> {
    const sealed = (await reader.get("marks", "nodes")) as Bytes | undefined
    try {
      if (sealed) this.standings = new Map(JSON.parse(fromUtf8(await unseal(keys.local, sealed, LABEL))!))
      // The first release kept no standings, and synced with no other node.
      else if (await reader.get("marks", "syncedMs")) this.noteAccepted(this.home)
    } catch (error) {
      if (!(error instanceof RecordError)) throw error
    }
  }

  async save({ reader }: Database, keys: Keys): Promise<void> {
    if (this.isStored) return
    this.isStored = true
    const known = [...this.standings].filter(([, standing]) => standing !== "stranger")
    await reader.put("marks", await seal(keys.local, utf8(JSON.stringify(known)), LABEL), "nodes")
  }

  private note(url: string, standing: Standing): void {
    if (this.standings.get(url) !== standing) this.isStored = false
    this.standings.set(url, standing)
  }

  private with(standing: Standing): string[] {
    return [...this.standings].flatMap(([url, its]) => (its === standing ? url : []))
  }
}

/** Opens a socket to each address, giving each a head start on the next, and keeps the first that answers. */
export class Dialling {
  private readonly opening = new Set<WebSocket>()
  private readonly waiting: string[]
  private timer?: ReturnType<typeof setTimeout>

  /** `done` is called once, with no socket if none has opened. */
  constructor(
    urls: string[],
    private readonly done: (socket: WebSocket | null, url: string) => void,
  ) {
    this.waiting = [...urls]
    this.next()
  }

  stop(): void {
    clearTimeout(this.timer)
    for (const socket of this.opening) Object.assign(socket, { onopen: null, onclose: null }).close()
    this.opening.clear()
  }

  private next(): void {
    const url = this.waiting.shift()
    if (url) this.open(url)
    else this.finish(null, "")
  }

  private open(url: string): void {
    const socket = new WebSocket(url)
    this.opening.add(socket)
    socket.onopen = () => this.finish(socket, url)
    socket.onclose = () => {
      this.opening.delete(socket)
      if (this.waiting.length || !this.opening.size) this.next()
    }
    clearTimeout(this.timer)
    this.timer = setTimeout(() => this.next(), this.waiting.length ? HEAD_START_MS : OPENING_MS_MAX)
  }

  private finish(socket: WebSocket | null, url: string): void {
    if (socket) this.opening.delete(socket)
    this.stop()
    this.done(socket, url)
  }
}

/** Whether a socket to this node opens. A browser does not tell a page why one does not. */
export function answers(origin: string): Promise<boolean> {
  return new Promise((resolve) => {
    new Dialling([new URL("ask", syncUrl(origin)).href], (socket) => {
      if (socket) Object.assign(socket, { onclose: null }).close()
      resolve(socket !== null)
    })
  })
}
