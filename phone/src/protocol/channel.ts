/** Messages in encrypted frames over a stream of bytes, for the initiator (SPEC.md, "Channel"). Calls may not overlap. */

import { type Bytes, bigEndian, concat, EMPTY, fromBigEndian, pieces } from "../bytes.ts"
import { PeerError } from "../errors.ts"
import { type Cipher, Handshake } from "./noise.ts"

const HANDSHAKE_BYTES = 48
const FRAME_BYTES_MAX = 48_000
const AUTHENTICATOR_BYTES = 16
const MESSAGE_BYTES_MAX = 2 << 20

export class Channel {
  unsentBytes = 0
  private unsent: Bytes[] = []
  private ciphers?: { sending: Cipher; receiving: Cipher }
  private readonly frames = new Delimited(2)
  private readonly messages = new Delimited(4)

  private constructor(
    private readonly handshake: Handshake,
    private greeting: Bytes,
  ) {}

  static async begin(psk: CryptoKey, ephemeral?: CryptoKeyPair): Promise<Channel> {
    ephemeral ??= (await crypto.subtle.generateKey("X25519", false, ["deriveBits"])) as CryptoKeyPair
    const handshake = new Handshake(psk, ephemeral)
    return new Channel(handshake, framed(await handshake.begin()))
  }

  get isOpen(): boolean {
    return this.ciphers !== undefined
  }

  get handshakeHash(): Bytes {
    return this.handshake.hash
  }

  /** The messages that these bytes complete. */
  async receive(data: Bytes): Promise<Bytes[]> {
    this.frames.add(data)
    if (!this.ciphers) {
      const answer = this.frames.next(HANDSHAKE_BYTES, HANDSHAKE_BYTES)
      if (!answer) return []
      this.ciphers = await this.handshake.finish(answer)
    }
    for (const frame of this.frames.all(AUTHENTICATOR_BYTES, FRAME_BYTES_MAX)) {
      this.messages.add(await this.ciphers.receiving.decrypt(frame))
    }
    return [...this.messages.all(1, MESSAGE_BYTES_MAX)]
  }

  send(message: Bytes): void {
    this.unsent.push(concat(bigEndian(message.length, 4), message))
    this.unsentBytes += message.length
  }

  async drain(): Promise<Bytes> {
    const frames = [this.greeting]
    this.greeting = EMPTY
    if (this.ciphers) {
      this.unsentBytes = 0
      for (const plain of pieces(concat(...this.unsent.splice(0)), FRAME_BYTES_MAX - AUTHENTICATOR_BYTES)) {
        frames.push(framed(await this.ciphers.sending.encrypt(plain)))
      }
    }
    return concat(...frames)
  }
}

function framed(content: Bytes): Bytes {
  return concat(bigEndian(content.length, 2), content)
}

/** Cuts a stream into items that each stand behind their length. */
class Delimited {
  private buffer = EMPTY

  constructor(private readonly lengthBytes: number) {}

  add(data: Bytes): void {
    this.buffer = concat(this.buffer, data)
  }

  next(least: number, most: number): Bytes | null {
    const { buffer, lengthBytes } = this
    if (buffer.length < lengthBytes) return null
    const length = fromBigEndian(buffer.subarray(0, lengthBytes))
    // The peer chose this number, so refuse it before buffering the rest.
    if (length < least || length > most) throw new PeerError(`it sent a length of ${length}, not ${least} to ${most}`)
    const end = lengthBytes + length
    if (buffer.length < end) return null
    this.buffer = buffer.length > end ? buffer.subarray(end) : EMPTY
    return buffer.subarray(lengthBytes, end)
  }

  *all(least: number, most: number): Iterable<Bytes> {
    for (let item = this.next(least, most); item; item = this.next(least, most)) yield item
  }
}
