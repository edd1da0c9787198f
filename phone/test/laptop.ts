/** The Python core in a child process, and a stand-in for `WebSocket` that carries the phone's bytes to it. */

import { type ChildProcessByStdio, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { existsSync } from "node:fs"
import { delimiter } from "node:path"
import { createInterface } from "node:readline"
import type { Readable, Writable } from "node:stream"
import { fileURLToPath } from "node:url"
import { openDB } from "idb"
import { expect, onTestFinished, vi } from "vitest"
import { type Options, open, pair } from "../src/soul.ts"
import type { Soul } from "../src/types.ts"

export const ROOT = fileURLToPath(new URL("../..", import.meta.url))
export const PYTHON = existsSync(`${ROOT}.venv/bin/python`) ? `${ROOT}.venv/bin/python` : "python3"
export const PYTHONPATH = [ROOT, `${ROOT}protocol`, `${ROOT}crdt`].join(delimiter)

export const OTHER_SOUL = "acid zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo zoo poverty snap slot"
const LOST = 1006
const REFUSED = 4001

const laptops = new Map<string, Laptop>()

class Socket {
  static readonly OPEN = 1
  readyState = 0
  onopen?: () => void
  onclose?: (event: { code: number }) => void
  onmessage?: (event: { data: ArrayBuffer }) => void
  private readonly laptop?: Laptop

  /** Set on a socket for requests. */
  private readonly line?: string

  constructor(url: string) {
    this.laptop = laptops.get(new URL("sync", url).href)
    if (url.endsWith("/ask")) this.line = randomUUID()
    setTimeout(async () => {
      if (this.readyState || this.laptop?.isSilent) return
      if (!this.laptop?.isReachable) return this.close()
      if (this.line) {
        await this.laptop.call("dial", this.line)
      } else {
        await this.laptop.call("connect")
        this.laptop.socket?.close()
        this.laptop.socket = this
      }
      this.readyState = Socket.OPEN
      this.onopen?.()
    })
  }

  async send(data: Uint8Array): Promise<void> {
    if (this.readyState !== Socket.OPEN) return
    if (!this.line) return this.laptop!.call("receive", base64(data))
    const said = await this.laptop!.call<string | null>("ask", this.line, base64(data))
    if (said === null) this.close(REFUSED)
    if (said) this.onmessage?.({ data: new Uint8Array(Buffer.from(said, "base64")).buffer })
  }

  close(code = LOST): void {
    if (this.laptop?.socket === this) this.laptop.socket = undefined
    this.readyState = 3
    this.onclose?.({ code })
  }
}

vi.stubGlobal("WebSocket", Socket)

export class Laptop {
  readonly options = { url: `wss://${randomUUID()}.invalid/sync`, database: randomUUID() }
  isReachable = true
  /** A socket to it neither opens nor fails, as on a network that drops its packets. */
  isSilent = false
  socket?: Socket
  private readonly child: ChildProcessByStdio<Writable, Readable, null>
  private readonly answers: AsyncIterator<string>

  /** Given another computer, this one belongs to the same soul. */
  constructor(
    readonly name = "laptop",
    other?: Laptop,
  ) {
    const options = { cwd: ROOT, env: { ...process.env, PYTHONPATH } }
    this.child =
      other?.child ?? spawn(PYTHON, ["phone/test/laptop.py"], { ...options, stdio: ["pipe", "pipe", "inherit"] })
    this.answers = other?.answers ?? createInterface(this.child.stdout)[Symbol.asyncIterator]()
    laptops.set(this.options.url, this)
    onTestFinished(() => {
      this.leave()
      this.child.stdin.end()
    })
  }

  async call<T>(name: string, ...args: unknown[]): Promise<T> {
    const { socket } = this
    this.child.stdin.write(`${JSON.stringify([this.name, name, args])}\n`)
    const { result, said, closedWith } = JSON.parse((await this.answers.next()).value)
    if (socket && socket === this.socket) {
      if (said) socket.onmessage?.({ data: new Uint8Array(Buffer.from(said, "base64")).buffer })
      if (closedWith) socket.close(closedWith)
    }
    return result
  }

  /** A method of `soulchain.Soul`. */
  soul<T>(method: string, positional: unknown[] = [], named = {}): Promise<T> {
    return this.call("soul", method, positional, named)
  }

  write(files: Record<string, string | Uint8Array>): Promise<void> {
    return this.call("write", Object.fromEntries(Object.entries(files).map(([path, it]) => [path, base64(it)])))
  }

  async bytes(path: string): Promise<Buffer | null> {
    const content = await this.call<string | null>("read", path)
    return content === null ? null : Buffer.from(content, "base64")
  }

  async read(path: string): Promise<string | null> {
    return (await this.bytes(path))?.toString() ?? null
  }

  async pairPhone(name = "phone"): Promise<Soul> {
    const phone = closing(await pair(await this.call("token"), name, this.options))
    await this.meet(phone)
    return phone
  }

  leave(): void {
    this.isReachable = false
    this.socket?.close()
  }

  /** Connect afresh, and wait until both are in step. */
  async meet(phone: Soul): Promise<void> {
    this.socket?.close()
    this.isReachable = true
    phone.reconnect()
    await expect.poll(() => phone.status().connection).toBe("synced")
  }
}

/** A laptop and a phone that have shared these files, and are now apart. */
export async function apart(files: Record<string, string | Uint8Array>): Promise<[Laptop, Soul]> {
  const laptop = new Laptop()
  await laptop.write(files)
  const phone = await laptop.pairPhone()
  laptop.leave()
  return [laptop, phone]
}

export async function reopen(options: Options): Promise<Soul> {
  return closing((await open(options))!)
}

/** All that one of the phone's object stores holds. */
export async function stored(options: Options, storeName: string) {
  const database = await openDB(options.database!)
  const values = await database.getAll(storeName)
  database.close()
  return values
}

/** The names of the phone's databases. */
export async function generations({ database }: Options): Promise<string[]> {
  return (await indexedDB.databases()).flatMap(({ name = "" }) => (name.startsWith(database!) ? name : []))
}

/** All that the phone's only database holds. */
export async function objectStores(options: Options) {
  const [name, ...others] = await generations(options)
  expect(others).toEqual([])
  const database = await openDB(name!)
  const entries = [...database.objectStoreNames].map(async (storeName) => {
    const [keys, values] = await Promise.all([database.getAllKeys(storeName), database.getAll(storeName)])
    return [storeName, new Map(keys.map((key, n) => [String(key), values[n]]))] as const
  })
  return Object.fromEntries(await Promise.all(entries).finally(() => database.close()))
}

export function closing(phone: Soul): Soul {
  onTestFinished(() => phone.close())
  return phone
}

function base64(content: string | Uint8Array): string {
  return Buffer.from(content).toString("base64")
}
