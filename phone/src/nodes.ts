/**
 * The nodes that a phone may sync with: the one that served the app, and each that the roster says serves it too.
 *
 * A node that has had these words and then refuses them has rotated them. From then on no other is dialled,
 * because one that still accepts them may be the very device that was lost.
 */

import { type Bytes, fromUtf8, utf8 } from "./bytes.ts"
import { RecordError } from "./errors.ts"
import { type Keys, seal, unseal } from "./protocol/keys.ts"
import { type Database, put } from "./replica/database.ts"
import type { Device } from "./types.ts"

/** The status with which a node closes when it cannot read our handshake. */
export const REFUSED = 4001
const NODES_MAX = 16
const HEAD_START_MS = 300
const OPENING_MS_MAX = 10_000
const LABEL = utf8("nodes")

/** `stranger`: it refuses these words, and has never had them. `dismissed`: the owner has said to go on without it. */
type Standing = "accepted" | "rotated" | "stranger" | "dismissed"

export function syncUrl(origin: string): string {
  return `${origin.replace(/^http/, "ws")}/sync`
}

export function askUrl(sync: string): string {
  return new URL("ask", sync).href
}

export class Nodes {
  private standings = new Map<string, Standing>()
  private readonly unsaved = new Map<string, Standing>()

  /** `hasSigned` says whether a device has signed a record under these words. */
  constructor(
    readonly home: string,
    private readonly members: () => Device[],
    private readonly hasSigned: (device: Device) => boolean = () => false,
  ) {}

  /** Where to dial, the best first. */
  get urls(): string[] {
    return this.areWordsRotated ? this.with("rotated") : this.published
  }

  /** Whom to ask about a rotation. A thief can take a node off the roster, but not out of the phone's memory. */
  get known(): string[] {
    return [...new Set([...this.published, ...this.with("rotated"), ...this.with("accepted").slice(0, NODES_MAX)])]
  }

  get areWordsRotated(): boolean {
    return this.with("rotated").length > 0
  }

  /** The members that had other words when they were last dialled. */
  get refusing(): Device[] {
    return this.with("stranger").flatMap((url) => this.at(url))
  }

  /** What to call those that have had these words, and refuse them. */
  get rotatedNames(): string[] {
    return this.with("rotated").map((url) => this.at(url)[0]?.name ?? new URL(url).host)
  }

  noteAccepted(url: string): void {
    this.note(url, "accepted")
  }

  noteRefused(url: string): void {
    const standing = this.standings.get(url) ?? "stranger"
    const hasHadWords = standing !== "stranger" || this.at(url).some(this.hasSigned)
    if (standing !== "dismissed") this.note(url, hasHadWords ? "rotated" : "stranger")
  }

  dismissRotated(): void {
    for (const url of this.with("rotated")) this.note(url, "dismissed")
  }

  /** Call this and `save` in a turn. */
  async load({ reader }: Database, keys: Keys): Promise<void> {
    const sealed = (await reader.get("marks", "nodes")) as Bytes | undefined
    try {
      if (sealed) {
        const stored: [string, Standing][] = JSON.parse(fromUtf8(await unseal(keys.local, sealed, LABEL))!)
        this.standings = new Map([...stored, ...this.unsaved])
      } else if (!this.standings.size && (await reader.get("marks", "syncedMs"))) {
        this.noteAccepted(this.home) // the first release kept no standings, and synced with no other node
      }
    } catch (error) {
      if (!(error instanceof RecordError)) throw error
    }
  }

  /** Other tabs load it before they send anything more. */
  async save(database: Database, keys: Keys): Promise<void> {
    if (!this.unsaved.size) return
    this.unsaved.clear()
    const sealed = await seal(keys.local, utf8(JSON.stringify([...this.standings])), LABEL)
    await database.write("strict", [put("marks", "nodes", sealed)])
  }

  private get published(): string[] {
    const sites = this.members().flatMap(({ site }) => (site ? syncUrl(site.origin) : []))
    return [...new Set([this.home, ...sites])].slice(0, NODES_MAX)
  }

  private at(url: string): Device[] {
    return this.members().filter(({ site }) => site && syncUrl(site.origin) === url)
  }

  private note(url: string, standing: Standing): void {
    if (this.standings.get(url) !== standing) this.unsaved.set(url, standing)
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
    new Dialling([askUrl(syncUrl(origin))], (socket) => {
      if (socket) Object.assign(socket, { onclose: null }).close()
      resolve(socket !== null)
    })
  })
}
