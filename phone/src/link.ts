/**
 * One WebSocket to one node at a time, dialled again for as long as the soul is open (SPEC.md, "Liveness").
 *
 * Socket events only note what has happened. The session is driven in `exchange`, which the owner calls in its turns.
 * It stands still while the phone has an edit that no roll call has followed, since a session may send any that is stored.
 */

import { type Bytes, concat, type Hex, hex, pieces, random } from "./bytes.ts"
import { PeerError, UserError } from "./errors.ts"
import { Dialling, type Nodes, REFUSED } from "./nodes.ts"
import { Channel } from "./protocol/channel.ts"
import { type Keys, requestsKey } from "./protocol/keys.ts"
import { Session } from "./protocol/session.ts"
import type { Selection } from "./replica/selection.ts"
import type { Store } from "./replica/store.ts"
import { RollCall } from "./roll-call.ts"
import type { Connection } from "./types.ts"

const RUN_BYTES = 16
const TICK_MS = 1000
const HELLO_TIMEOUT_MS = 10_000
const PING_AFTER_MS = 10_000
const PONG_TIMEOUT_MS = 15_000
const ROLL_CALL_EVERY_MS = 60_000
const RETRY_MS_MIN = 500
const RETRY_MS_MAX = 30_000
const SOCKET_MESSAGE_BYTES = 64 << 10
const UNREAD_BYTES_MAX = 32 << 20

/** One attempt to connect, and all that ends with it. */
class Call {
  session?: Session
  readonly unread: Bytes[] = []
  unreadBytes = 0
  /** The records made here that the session knows of. */
  readonly pushed = new Set<Hex>()
  /** The skipped records that it has asked for. */
  readonly asked = new Set<Hex>()
  /** The records made here that a roll call has followed. */
  cleared = new Set<Hex>()
  isClearing = false
  rollCalledMs = -Infinity
  readonly beganMs = performance.now()
  heardMs = this.beganMs
  pongedMs = this.beganMs
  pingedMs: number | null = null

  constructor(
    readonly socket: WebSocket,
    readonly url: string,
  ) {}
}

export class Link {
  /** Why the last connection ended, if the user should know. */
  problem = ""
  private call: Call | null = null
  private dialling: Dialling | null = null
  /** The nodes that have not failed in this round of attempts. */
  private untried: string[] = []
  private wasRefused = false
  private failure: "offline" | "refused" | null = null
  private retryMs = RETRY_MS_MIN
  private timer?: ReturnType<typeof setTimeout>
  private readonly run = hex(random(RUN_BYTES))
  private readonly rollCall: RollCall

  /** `wake` asks for a call of `exchange`. */
  constructor(
    private readonly nodes: Nodes,
    private readonly keys: Keys,
    private readonly store: Store,
    private readonly selection: Selection,
    private readonly wake: () => void,
  ) {
    const onAnswer = () => {
      this.heedRotation()
      wake()
    }
    this.rollCall = new RollCall(nodes, () => requestsKey(keys), onAnswer)
  }

  get state(): Connection {
    const session = this.call?.session
    if (session?.state !== "open") return this.failure ?? "connecting"
    return session.isSynced && !this.store.unsent.size ? "synced" : "syncing"
  }

  /** Whether a node is in reach, and has every edit that was made here. */
  get hasDelivered(): boolean {
    return this.call?.session?.state === "open" && !this.store.unsent.size
  }

  /** Of the node that is connected. */
  get url(): string {
    return this.call?.url ?? this.nodes.home
  }

  get peerDevice(): Hex | null {
    return this.call?.session?.peerDevice ?? null
  }

  get peerSkippedFiles(): number {
    return this.call?.session?.peerSkippedFiles ?? 0
  }

  /** Dial now, unless a connection stands. A network that has only just come back may fail once, so retry soon. */
  connect(): void {
    this.retryMs = RETRY_MS_MIN
    if (!globalThis.document?.hidden) this.rollCall.reset() // a page that is being left has no time to wait
    if (!this.call && !this.dialling) this.beginRound()
  }

  close(): void {
    this.hangUp()
    this.failure = "offline"
  }

  /** Hang up if another node in reach has rotated the words. */
  async callRoll(): Promise<void> {
    if (this.call) this.call.rollCalledMs = performance.now()
    await this.rollCall.take()
    this.heedRotation()
  }

  /** Take in what has arrived, and send what is due. Call it inside `Database.exclusive`. */
  async exchange(): Promise<void> {
    this.heedRotation()
    const { call, keys, store, run } = this
    if (call?.socket.readyState !== WebSocket.OPEN) return
    if (this.rollCall.isNeeded && [...store.unsent.keys()].some((id) => !call.cleared.has(id))) {
      if (!call.isClearing) void this.clear(call)
      return
    }
    try {
      call.session ??= new Session(
        { keys, archive: store, run, clockMs: Date.now(), selector: this.selection },
        await Channel.begin(keys.handshake),
      )
      await this.advance(call, call.session)
    } catch (error) {
      const cause = error instanceof PeerError ? `The computer was cut off: ${error.message}.` : `Sync failed: ${error}`
      this.problem = error instanceof UserError ? error.message : cause
      this.drop(call)
    }
  }

  private async clear(call: Call): Promise<void> {
    const unsent = new Set(this.store.unsent.keys())
    call.isClearing = true
    await this.callRoll()
    Object.assign(call, { cleared: unsent, isClearing: false })
    this.wake()
  }

  private heedRotation(): void {
    if (this.call && this.nodes.areWordsRotated && !this.nodes.urls.includes(this.call.url)) this.giveUp()
  }

  private async advance(call: Call, session: Session): Promise<void> {
    // Before the session is open this sends nothing, and reconciliation finds these records instead.
    const fresh = [...this.store.unsent.keys()].filter((id) => !call.pushed.has(id))
    for (const id of fresh) call.pushed.add(id)
    session.push(fresh)
    if (call.unread.length) {
      call.unreadBytes = 0
      await session.receive(concat(...call.unread.splice(0)))
      // On a slow link the peer's ping waits behind the data that we are reading, so answer it in advance.
      if (call.heardMs >= call.pongedMs + PING_AFTER_MS) {
        call.pongedMs = call.heardMs
        session.signal("Pong")
      }
    }
    if (session.state === "open") this.nodes.noteAccepted(call.url)
    this.heedRotation()
    await this.selection.tidy()
    const wanted = this.selection.wanted().filter((id) => !call.asked.has(id))
    for (const id of wanted) call.asked.add(id)
    session.askFor(wanted)
    for (let data = await session.drain(); data.length && this.call === call; data = await session.drain()) {
      for (const piece of pieces(data, SOCKET_MESSAGE_BYTES)) call.socket.send(piece)
    }
    if (session.hasDelivered) await this.store.markSent()
    if (session.isSynced) {
      this.retryMs = RETRY_MS_MIN
      this.problem = ""
    }
  }

  private beginRound(): void {
    this.untried = this.nodes.urls
    this.wasRefused = false
    this.dial()
  }

  private dial(): void {
    this.hangUp()
    this.dialling = new Dialling(this.untried, (socket, url) => {
      this.dialling = null
      if (!socket) return this.giveUp()
      const call = new Call(socket, url)
      this.call = call
      socket.binaryType = "arraybuffer"
      socket.onmessage = ({ data }) => this.hear(call, data)
      socket.onclose = ({ code }) => this.drop(call, code === REFUSED)
      this.timer = setInterval(() => this.tick(call), TICK_MS)
      this.wake()
    })
  }

  private hangUp(): void {
    clearTimeout(this.timer)
    this.dialling?.stop()
    if (this.call) Object.assign(this.call.socket, { onopen: null, onmessage: null, onclose: null }).close()
    this.call = this.dialling = null
  }

  private hear(call: Call, data: unknown): void {
    if (!(data instanceof ArrayBuffer) || call.unreadBytes + data.byteLength > UNREAD_BYTES_MAX) {
      this.drop(call)
      return
    }
    call.unread.push(new Uint8Array(data))
    call.unreadBytes += data.byteLength
    call.heardMs = performance.now()
    call.pingedMs = null
    this.wake()
  }

  private tick(call: Call): void {
    const nowMs = performance.now()
    if (call.session?.state !== "open") {
      if (nowMs > call.beganMs + HELLO_TIMEOUT_MS) this.drop(call)
    } else if (call.pingedMs !== null) {
      if (nowMs > call.pingedMs + PONG_TIMEOUT_MS) this.drop(call)
    } else if (nowMs > call.heardMs + PING_AFTER_MS) {
      // If it was we who slept, the peer still gets its full time to answer.
      call.pingedMs = nowMs
      call.session.signal("Ping")
      this.wake()
    } else if (nowMs > call.rollCalledMs + ROLL_CALL_EVERY_MS) {
      void this.callRoll()
    }
  }

  private drop(call: Call, isRefused = false): void {
    if (this.call !== call) return
    if (isRefused) this.nodes.noteRefused(call.url)
    this.wasRefused ||= isRefused
    // A node that answers and is of no use must not win every round, and so keep the phone from the others.
    this.untried = this.untried.filter((url) => url !== call.url && this.nodes.urls.includes(url))
    if (call.session?.state === "open") this.failure = "offline"
    if (this.untried.length) this.dial()
    else this.giveUp()
    this.wake()
  }

  private giveUp(): void {
    this.close()
    if (this.wasRefused || this.nodes.areWordsRotated) this.failure = "refused"
    this.timer = setTimeout(() => this.beginRound(), this.retryMs * (0.5 + Math.random() / 2))
    this.retryMs = Math.min(2 * this.retryMs, RETRY_MS_MAX)
    this.wake()
  }
}
