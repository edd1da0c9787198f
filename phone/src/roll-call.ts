/**
 * Asks every known node whether it still takes these words, so that the phone hears of a rotation before it hands text
 * to a node that may be the lost one. A question is only a handshake, and tells a node nothing of the soul.
 *
 * A node that was slow to fail is asked like the others, but not waited for until it has answered again.
 */

import type { Bytes } from "./bytes.ts"
import { askUrl, Dialling, type Nodes, REFUSED } from "./nodes.ts"
import { Channel } from "./protocol/channel.ts"

export const PATIENCE_MS = 3000
/** To wait this long for a failure is no delay that anyone notices. */
const PROMPT_MS = 300
const ANSWER_MS_MAX = 10_000

type Answer = "accepted" | "refused" | null

export class RollCall {
  /** Each ends with its answer or with our patience, and stays here until the question is over. */
  private readonly waits = new Map<string, Promise<void>>()
  private readonly silent = new Set<string>()

  /** `onAnswer` is called when `nodes` has noted one, however late. */
  constructor(
    private readonly nodes: Nodes,
    private readonly key: () => Promise<CryptoKey>,
    private readonly onAnswer: () => void,
  ) {}

  get isNeeded(): boolean {
    return this.nodes.known.length > 1
  }

  /** The connected node is asked too: Chromium delays all sockets of a page at which many more fail than open. */
  async take(): Promise<void> {
    if (!this.isNeeded) return
    const waits = this.nodes.known.map((url) => [url, this.waits.get(url) ?? this.ask(url)] as const)
    await Promise.all(waits.map(([url, wait]) => this.silent.has(url) || wait))
  }

  /** Give every node its full time again, because the phone may be somewhere else. */
  reset(): void {
    this.waits.clear()
    this.silent.clear()
  }

  private ask(url: string): Promise<void> {
    const beganMs = performance.now()
    const isCurrent = () => this.waits.get(url) === wait
    const wait = new Promise<void>((resolve) => {
      const timer = setTimeout(() => {
        if (isCurrent()) this.silent.add(url)
        resolve()
      }, PATIENCE_MS)
      void greet(url, this.key).then((answer) => {
        clearTimeout(timer)
        if (isCurrent()) {
          this.waits.delete(url)
          if (answer) this.silent.delete(url)
          else if (performance.now() > beganMs + PROMPT_MS) this.silent.add(url)
        }
        if (answer === "accepted") this.nodes.noteAccepted(url)
        if (answer === "refused") this.nodes.noteRefused(url)
        if (answer) this.onAnswer()
        resolve()
      })
    })
    this.waits.set(url, wait)
    return wait
  }
}

async function greet(url: string, key: () => Promise<CryptoKey>): Promise<Answer> {
  const channel = await Channel.begin(await key())
  const greeting = await channel.drain()
  const socket = await new Promise<WebSocket | null>((resolve) => new Dialling([askUrl(url)], resolve))
  if (!socket) return null
  return new Promise<Answer>((resolve) => {
    const timer = setTimeout(() => end(null), ANSWER_MS_MAX)
    function end(answer: Answer) {
      clearTimeout(timer)
      Object.assign(socket!, { onmessage: null, onclose: null }).close()
      resolve(answer)
    }
    async function hear(data: Bytes) {
      await channel.receive(data)
      if (channel.isOpen) end("accepted")
    }
    socket.binaryType = "arraybuffer"
    socket.onmessage = ({ data }) => hear(new Uint8Array(data)).catch(() => end(null))
    socket.onclose = ({ code }) => end(code === REFUSED ? "refused" : null)
    socket.send(greeting)
  })
}
