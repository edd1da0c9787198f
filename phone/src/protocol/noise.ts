/** The initiator's side of Noise_NNpsk0_25519_AESGCM_SHA256, with empty payloads. Names follow the Noise spec. */

import { type Bytes, bigEndian, concat, EMPTY, pieces, sha256, utf8 } from "../bytes.ts"
import { PeerError } from "../errors.ts"
import { keyMaterial, publicBytes } from "./keys.ts"

const PROTOCOL_NAME = "Noise_NNpsk0_25519_AESGCM_SHA256" // exactly 32 bytes, so it is the first hash as it stands
const PROLOGUE = "soulchain 1"
const KEY_BYTES = 32

const { subtle } = crypto

export class Cipher {
  private nonce = 0

  private constructor(private readonly key: CryptoKey) {}

  static async of(key: Bytes): Promise<Cipher> {
    return new Cipher(await subtle.importKey("raw", key, "AES-GCM", false, ["encrypt", "decrypt"]))
  }

  async encrypt(plain: Bytes, associated = EMPTY): Promise<Bytes> {
    return new Uint8Array(await subtle.encrypt(this.next(associated), this.key, plain))
  }

  async decrypt(sealed: Bytes, associated = EMPTY): Promise<Bytes> {
    try {
      return new Uint8Array(await subtle.decrypt(this.next(associated), this.key, sealed))
    } catch {
      throw new PeerError("it sent a frame that does not decrypt")
    }
  }

  private next(additionalData: Bytes): AesGcmParams {
    return { name: "AES-GCM", iv: bigEndian(this.nonce++, 12), additionalData }
  }
}

export class Handshake {
  hash = utf8(PROTOCOL_NAME)
  private chainingKey = utf8(PROTOCOL_NAME)

  constructor(
    private readonly psk: CryptoKey,
    private readonly ephemeral: CryptoKeyPair,
  ) {}

  /** -> psk, e */
  async begin(): Promise<Bytes> {
    this.mixHash(utf8(PROLOGUE))
    const [chainingKey, hashed] = await this.hkdf(this.psk)
    this.chainingKey = chainingKey
    this.mixHash(hashed)
    const ours = await publicBytes(this.ephemeral)
    this.mixHash(ours)
    const payload = await (await this.mixKey(ours)).encrypt(EMPTY, this.hash)
    this.mixHash(payload)
    return concat(ours, payload)
  }

  /** <- e, ee */
  async finish(answer: Bytes): Promise<{ sending: Cipher; receiving: Cipher }> {
    const [theirs, payload] = [answer.subarray(0, KEY_BYTES), answer.subarray(KEY_BYTES)]
    this.mixHash(theirs)
    await this.mixKey(theirs)
    await (await this.mixKey(await this.agree(theirs))).decrypt(payload, this.hash)
    this.mixHash(payload)
    const [sending, receiving] = await this.hkdf(await keyMaterial(EMPTY))
    return { sending: await Cipher.of(sending), receiving: await Cipher.of(receiving) }
  }

  private async agree(theirs: Bytes): Promise<Bytes> {
    try {
      const key = await subtle.importKey("raw", theirs, "X25519", true, [])
      return new Uint8Array(await subtle.deriveBits({ name: "X25519", public: key }, this.ephemeral.privateKey, 256))
    } catch {
      throw new PeerError("its ephemeral key is unusable")
    }
  }

  private mixHash(data: Bytes): void {
    this.hash = sha256(concat(this.hash, data))
  }

  private async mixKey(material: Bytes): Promise<Cipher> {
    const [chainingKey, key] = await this.hkdf(await keyMaterial(material))
    this.chainingKey = chainingKey
    return Cipher.of(key)
  }

  /** Noise's HKDF is RFC 5869's with no info, which lets the PSK stay a key that cannot be exported. */
  private async hkdf(material: CryptoKey): Promise<[Bytes, Bytes]> {
    const parameters = { name: "HKDF", hash: "SHA-256", salt: this.chainingKey, info: EMPTY }
    const output = new Uint8Array(await subtle.deriveBits(parameters, material, 2 * 8 * KEY_BYTES))
    return [...pieces(output, KEY_BYTES)] as [Bytes, Bytes]
  }
}
