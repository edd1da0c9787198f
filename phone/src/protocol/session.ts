/**
 * The initiator's side of one connection: bytes in, bytes out (SPEC.md, "Session"). Calls may not overlap.
 *
 * No record or id is sent before the peer's hello has been checked. After any error the session is of no further use.
 */

import { type Bytes, concat, type Hex, utf8 } from "../bytes.ts"
import { PeerError, UserError } from "../errors.ts"
import type { Archive } from "./archive.ts"
import type { Channel } from "./channel.ts"
import { Inbox } from "./inbox.ts"
import { certifiedDevice, isSigned, type Keys, sign } from "./keys.ts"
import { MEMBERS_MAX, type Message, packMessage, parseMessage, type Range } from "./messages.ts"
import { Outbox } from "./outbox.ts"
import { Reconciler } from "./reconcile.ts"
import { FORMAT } from "./records.ts"
import { type Selector, SKIPS } from "./skipping.ts"

const DRAIN_BYTES = 128 << 10
const UNSENT_BYTES_MAX = 8 << 20
const NO_PROGRESS: Message<"Progress"> = { name: "Progress", taken: 0, waiting: 0, owed: 0, isReconciled: false }
const OLDER = "The computer runs an older release, and cannot sync. Upgrade soulchain there. Your edits are kept."
const LATER = "The computer runs a later release, and cannot sync. Reload the app to upgrade it. Your edits are kept."

export interface Host {
  keys: Keys
  archive: Archive
  run: Hex
  clockMs: number
  selector?: Selector
}

export class Session {
  state: "awaiting handshake" | "awaiting hello" | "open" = "awaiting handshake"
  /** Null for a keeper. */
  peerDevice: Hex | null = null
  /** How many files the peer has only stubs of, and so cannot pass on. */
  peerSkippedFiles = 0
  private readonly reconciler: Reconciler
  private readonly inbox: Inbox
  private readonly outbox: Outbox
  private told = NO_PROGRESS
  private heard = NO_PROGRESS
  private peerDeclined = 0
  private toldSkipped = { documents: 0, files: 0 }

  constructor(
    private readonly host: Host,
    private readonly channel: Channel,
  ) {
    this.reconciler = new Reconciler(host.archive.ids, host.selector?.ids)
    this.inbox = new Inbox(host.archive, host.keys.soulKey, host.selector)
    this.outbox = new Outbox(host.archive)
  }

  /** Whether the peer has made durable all that was here at the start, and all that was pushed since. */
  get hasDelivered(): boolean {
    return this.reconciler.isDone && this.heard.isReconciled && !this.outbox.owed && !this.peerDeclined
  }

  get isSynced(): boolean {
    return this.hasDelivered && !this.heard.owed && !this.inbox.waiting
  }

  async receive(data: Bytes): Promise<void> {
    const messages = await this.channel.receive(data)
    if (this.state === "awaiting handshake" && this.channel.isOpen) await this.sayHello()
    for (const message of messages.map(parseMessage)) {
      if (this.state !== "open") await this.takeHello(message)
      else if (message) await this.take(message)
      if (this.channel.unsentBytes > UNSENT_BYTES_MAX) throw new PeerError("it asks, and does not read the answers")
    }
    await this.inbox.commit()
    for (const part of this.inbox.nextFetches()) this.send({ name: "Fetch", part, offset: 0 })
  }

  /** Send records that were made here. They must be durable already. */
  push(ids: Iterable<Hex>): void {
    if (this.state === "open") this.outbox.push(ids)
  }

  /** Ask for records that were skipped. The peer may not hold them, and we are synced once that is clear. */
  askFor(ids: Hex[]): void {
    if (this.state !== "open" || !ids.length) return
    this.ask("Want", ids)
    this.send(this.outbox.probe())
  }

  signal(name: "Ping" | "Pong"): void {
    if (this.state === "open") this.send({ name })
  }

  /** The next bytes to send. Call it again after each other call, until it returns none. */
  async drain(): Promise<Bytes> {
    if (this.state === "open") {
      while (this.channel.unsentBytes < DRAIN_BYTES) {
        const message = await this.outbox.nextMessage()
        if (!message) break
        this.send(message)
      }
      const skipped = this.host.selector?.tally ?? this.toldSkipped
      if (JSON.stringify(skipped) !== JSON.stringify(this.toldSkipped)) this.send({ name: "Skipped", ...skipped })
      this.toldSkipped = skipped
      const { taken, waiting } = this.inbox
      const progress = { ...NO_PROGRESS, taken, waiting, owed: this.outbox.owed, isReconciled: this.reconciler.isDone }
      if (JSON.stringify(progress) !== JSON.stringify(this.told)) this.send(progress)
      this.told = progress
    }
    return this.channel.drain()
  }

  private async sayHello(): Promise<void> {
    const { keys, run, clockMs, selector } = this.host
    const skips = selector ? SKIPS.attachments : SKIPS.nothing
    const proof = await sign(keys.signer, this.claim("initiator"))
    this.send({ name: "Hello", run, clockMs, certificate: keys.certificate, proof, format: FORMAT, skips })
    this.state = "awaiting hello"
  }

  private async takeHello(hello: Message | null): Promise<void> {
    if (hello?.name !== "Hello") throw new PeerError("it did not begin with a hello")
    if (hello.certificate.length) {
      const device = await certifiedDevice(this.host.keys.soulKey, hello.certificate)
      if (!device || !(await isSigned(device, this.claim("responder"), hello.proof))) {
        throw new PeerError("it could not prove its device key")
      }
      if (hello.format !== FORMAT) throw new UserError(hello.format < FORMAT ? OLDER : LATER)
      this.peerDevice = device
    }
    if (hello.run === this.host.run) throw new PeerError("it is this very node")
    this.state = "open"
    this.tellMissing()
    this.send({ name: "Reconcile", ranges: this.reconciler.begin() })
  }

  private async take(message: Message): Promise<void> {
    switch (message.name) {
      case "Reconcile":
        return this.reconcile(message.ranges)
      case "Offer":
        return this.want(this.unchosen, this.inbox.takeOffer(message.ids))
      case "Outlines":
        if (!this.peerDevice) throw new PeerError("it is a keeper, and sent outlines")
        return this.want("Want", await this.inbox.takeOutlines(message.outlines))
      case "Skipped":
        this.peerSkippedFiles = message.files
        return
      case "Want":
      case "Inquire":
        this.tellMissing(message.ids)
        return this.outbox.push(message.ids.filter((id) => this.host.archive.ids.has(id)))
      case "Records":
        return this.inbox.takeRecords(message)
      case "Progress":
        this.heard = message
        return this.outbox.acknowledge(message)
      case "Declined":
        this.peerDeclined = message.count
        return
      case "Fetch":
        return this.outbox.fetch(message)
      case "Chunk":
        return this.inbox.takeChunk(message)
      case "Gone":
        return this.inbox.takeGone(message.part)
      case "Ping":
        return this.signal("Pong")
      case "Hello":
        throw new PeerError("it said hello twice")
    }
  }

  private reconcile(ranges: Range[]): void {
    const { theyLack, weLack, answer } = this.reconciler.take(ranges)
    this.outbox.push(theyLack)
    this.tellMissing(theyLack)
    this.want(this.unchosen, weLack)
    if (answer) this.send({ name: "Reconcile", ranges: answer })
  }

  /** Without this, a node would take what we send for the whole soul. */
  private tellMissing(ids?: Iterable<Hex>): void {
    const missing = this.peerDevice ? [...(this.host.selector?.missing(ids) ?? [])] : []
    for (let at = 0; at < missing.length; at += MEMBERS_MAX) {
      const some = missing.slice(at, at + MEMBERS_MAX)
      const tags = (isFile: boolean) => some.flatMap(([tag, each]) => (each === isFile ? tag : []))
      this.send({ name: "Missing", files: tags(true), others: tags(false) })
    }
  }

  /** How to ask for records of which we know only the ids. */
  private get unchosen(): "Want" | "Inquire" {
    return this.host.selector && this.peerDevice ? "Inquire" : "Want"
  }

  private ask(name: "Want" | "Inquire", ids: Hex[]): void {
    for (let at = 0; at < ids.length; at += MEMBERS_MAX) this.send({ name, ids: ids.slice(at, at + MEMBERS_MAX) })
  }

  private want(name: "Want" | "Inquire", ids: Hex[]): void {
    this.ask(name, ids)
    // Its next progress will say as much, but we are not synced until then either.
    this.heard = { ...this.heard, owed: Math.max(this.heard.owed, ids.length) }
  }

  /** The role is signed too, so that a proof cannot be reflected back at its maker. */
  private claim(by: "initiator" | "responder"): Bytes {
    return concat(utf8("soulchain hello"), Uint8Array.of(Number(by === "initiator")), this.channel.handshakeHash)
  }

  private send(message: Message): void {
    this.channel.send(packMessage(message))
  }
}
