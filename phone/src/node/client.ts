/**
 * Requests to a node (SPEC.md, "Requests"). Each has a connection to itself, so none waits for another, and hanging up
 * cancels it. A connection that has answered is kept for a moment, for the next.
 */

import { decode, encode } from "@msgpack/msgpack"
import { type Bytes, bigEndian, concat, fromBigEndian, pieces } from "../bytes.ts"
import { UnreachableError, UserError } from "../errors.ts"
import { Channel } from "../protocol/channel.ts"
import type { Ask, NodeEvent } from "./requests.ts"

const VERSION = 2
const LENGTH_BYTES = 4
const PIECE_BYTES = 64 << 10
const OPENING_MS_MAX = 10_000
const IDLE_MS = 10_000

type Reply = [error: string | null, value: unknown, remaining?: number]

export class NodeClient {
  private readonly open = new Set<Line>()
  private readonly idle = new Map<Line, ReturnType<typeof setTimeout>>()

  constructor(
    private readonly url: () => string,
    private readonly key: () => Promise<CryptoKey>,
  ) {}

  readonly ask: Ask = async (name, fields, signal) => {
    const [line, answer] = await this.using(signal, (line) => line.ask(name, fields))
    this.idle.set(
      line,
      setTimeout(() => this.drop(line), IDLE_MS),
    )
    return answer as never
  }

  /** Calls `listener` once with no events, and then with each batch. It ends only by throwing. */
  async follow(listener: (events: NodeEvent[]) => void, signal?: AbortSignal): Promise<void> {
    await this.using(signal, async (line) => {
      listener((await line.ask("soulchain.rpc.wire:Subscribe", {})) as NodeEvent[])
      for (;;) listener((await line.answer()) as NodeEvent[])
    })
  }

  /** Every request under way fails as unreachable. */
  hangUp(): void {
    for (const line of this.open) this.drop(line)
  }

  private async using<T>(signal: AbortSignal | undefined, work: (line: Line) => Promise<T>): Promise<[Line, T]> {
    signal?.throwIfAborted()
    const kept = [...this.idle.keys()].find((each) => each.isOpen)
    const line = kept ?? new Line(this.url())
    this.wake(line)
    this.open.add(line)
    const cancel = () => this.drop(line)
    signal?.addEventListener("abort", cancel)
    try {
      if (!kept) await line.greet(await this.key())
      return [line, await work(line)]
    } catch (error) {
      this.drop(line)
      throw signal?.aborted ? signal.reason : error
    } finally {
      signal?.removeEventListener("abort", cancel)
    }
  }

  private wake(line: Line): void {
    clearTimeout(this.idle.get(line))
    this.idle.delete(line)
  }

  private drop(line: Line): void {
    this.wake(line)
    this.open.delete(line)
    line.close()
  }
}

class Line {
  private readonly socket: WebSocket
  private channel!: Channel
  private readonly sealed: Bytes[] = []
  private plain: Bytes[] = []
  private plainBytes = 0
  private isClosed = false
  private hear = () => {}

  constructor(url: string) {
    this.socket = new WebSocket(url)
    this.socket.binaryType = "arraybuffer"
    this.socket.onopen = () => this.hear()
    this.socket.onclose = () => this.close()
    this.socket.onmessage = ({ data }) => {
      this.sealed.push(new Uint8Array(data))
      this.hear()
    }
  }

  get isOpen(): boolean {
    return !this.isClosed && this.socket.readyState === WebSocket.OPEN
  }

  async greet(key: CryptoKey): Promise<void> {
    const timer = setTimeout(() => this.close(), OPENING_MS_MAX)
    try {
      this.channel = await Channel.begin(key)
      await this.until(() => this.isOpen)
      await this.flush()
      while (!this.channel.isOpen) await this.unseal()
      await this.ask("soulchain.rpc.wire:Hello", { version: VERSION })
    } finally {
      clearTimeout(timer)
    }
  }

  async ask(name: string, fields: object): Promise<unknown> {
    const message = encode([name, fields], { ignoreUndefined: true })
    for (const piece of pieces(concat(bigEndian(message.length, LENGTH_BYTES), message), PIECE_BYTES)) {
      this.channel.send(piece)
      await this.flush()
    }
    return this.answer()
  }

  async answer(): Promise<unknown> {
    for (;;) {
      const [error, value, remaining] = decode(await this.read(fromBigEndian(await this.read(LENGTH_BYTES)))) as Reply
      if (error !== null) throw new UserError(error)
      if (remaining === undefined) return value
    }
  }

  close(): void {
    if (this.isClosed) return
    this.isClosed = true
    this.socket.close()
    this.hear()
  }

  private async flush(): Promise<void> {
    const data = await this.channel.drain()
    if (!this.isOpen) throw new UnreachableError()
    this.socket.send(data)
  }

  private async read(count: number): Promise<Bytes> {
    while (this.plainBytes < count) await this.unseal()
    const all = concat(...this.plain)
    this.plain = [all.subarray(count)]
    this.plainBytes -= count
    return all.subarray(0, count)
  }

  private async unseal(): Promise<void> {
    await this.until(() => this.sealed.length > 0)
    for (const message of await this.channel.receive(concat(...this.sealed.splice(0)))) {
      this.plain.push(message)
      this.plainBytes += message.length
    }
  }

  private async until(isMet: () => boolean): Promise<void> {
    while (!isMet()) {
      if (this.isClosed) throw new UnreachableError()
      await new Promise<void>((resolve) => {
        this.hear = resolve
      })
    }
  }
}
