/**
 * Keys, seals and signatures (SPEC.md, "Keys").
 *
 * Every secret that outlives `deriveKeys` is a `CryptoKey` that cannot be exported. The soul seed signs one certificate
 * and is dropped, so what the phone stores cannot be turned back into the words.
 */

import { ed25519 } from "@noble/curves/ed25519.js"
import { type Bytes, concat, EMPTY, fromBase64, type Hex, hex, random, unhex, utf8 } from "../bytes.ts"
import { RecordError } from "../errors.ts"
import type { Token } from "./token.ts"

export const SEAL_OVERHEAD_BYTES = 28
const NONCE_BYTES = 12
const KEY_BYTES = 32
const TAG_BYTES = 16
const CERTIFICATE_BYTES = 96
const AES = { name: "AES-GCM", length: 256 }
const HMAC = { name: "HMAC", hash: "SHA-256", length: 256 }
const ED25519_PKCS8_PREFIX = unhex("302e020100300506032b657004220420") // RFC 8410: WebCrypto takes no bare seed

const { subtle } = crypto

export interface Keys {
  content: CryptoKey
  parts: CryptoKey
  naming: CryptoKey
  local: CryptoKey
  handshake: CryptoKey
  signer: CryptoKey
  soulKey: Hex
  deviceKey: Hex
  certificate: Bytes
  /** Absent from what the first release stored. */
  tokenVersion?: number
}

export function mayPredateFormat2({ tokenVersion = 1 }: Keys): boolean {
  return tokenVersion === 1
}

export async function deriveKeys({ version, secret }: Token, device?: CryptoKeyPair): Promise<Keys> {
  device ??= await subtle.generateKey("Ed25519", false, ["sign", "verify"])
  const root = await keyMaterial(secret)
  const soul = await pairFromSeed(await deriveBytes(root, "soul"))
  const access = await keyMaterial(await deriveBytes(root, "access"))
  const deviceKey = await publicBytes(device)
  return {
    content: await keyMaterial(await deriveBytes(root, "content")),
    parts: await deriveSealKey(root, "parts"),
    naming: await subtle.deriveKey(hkdf("naming"), root, HMAC, false, ["sign"]),
    local: await deriveSealKey(root, "local"),
    handshake: await keyMaterial(await deriveBytes(access, "handshake")),
    signer: device.privateKey,
    soulKey: hex(await publicBytes(soul)),
    deviceKey: hex(deviceKey),
    certificate: concat(deviceKey, await sign(soul.privateKey, concat(utf8("soulchain device"), deviceKey))),
    tokenVersion: version,
  }
}

export async function pairFromSeed(seed: Bytes): Promise<CryptoKeyPair> {
  const privateKey = await subtle.importKey("pkcs8", concat(ED25519_PKCS8_PREFIX, seed), "Ed25519", true, ["sign"])
  const { x } = await subtle.exportKey("jwk", privateKey)
  return { privateKey, publicKey: await subtle.importKey("raw", fromBase64(x!), "Ed25519", true, ["verify"]) }
}

export function deviceId(deviceKey: Hex): string {
  return deviceKey.slice(0, 16)
}

export async function tagOf(keys: Keys, path: string): Promise<Hex> {
  return hex(new Uint8Array(await subtle.sign("HMAC", keys.naming, utf8(path)), 0, TAG_BYTES))
}

export async function requestsKey(keys: Keys): Promise<CryptoKey> {
  return keyMaterial(await deriveBytes(keys.content, "requests"))
}

export function documentKey(keys: Keys, tag: Hex): Promise<CryptoKey> {
  return deriveSealKey(keys.content, "document", unhex(tag))
}

export async function seal(key: CryptoKey, plain: Bytes, associated = EMPTY, iv = random(NONCE_BYTES)): Promise<Bytes> {
  return concat(
    iv,
    new Uint8Array(await subtle.encrypt({ name: AES.name, iv, additionalData: associated }, key, plain)),
  )
}

export async function unseal(key: CryptoKey, sealed: Bytes, associated = EMPTY): Promise<Bytes> {
  const cipher = { name: AES.name, iv: sealed.subarray(0, NONCE_BYTES), additionalData: associated }
  try {
    return new Uint8Array(await subtle.decrypt(cipher, key, sealed.subarray(NONCE_BYTES)))
  } catch {
    throw new RecordError("its seal does not open")
  }
}

export async function sign(key: CryptoKey, message: Bytes): Promise<Bytes> {
  return new Uint8Array(await subtle.sign("Ed25519", key, message))
}

export async function isSigned(key: Hex, message: Bytes, signature: Bytes): Promise<boolean> {
  // Browsers differ on points of small order, and all devices must refuse the same records.
  if (![unhex(key), signature.subarray(0, KEY_BYTES)].every(isSoundPoint)) return false
  const verifier = await subtle.importKey("raw", unhex(key), "Ed25519", false, ["verify"])
  return subtle.verify("Ed25519", verifier, signature, message)
}

/** The device key in a certificate, if this soul issued it. */
export async function certifiedDevice(soulKey: Hex, certificate: Bytes): Promise<Hex | null> {
  if (certificate.length !== CERTIFICATE_BYTES) return null
  const key = certificate.subarray(0, KEY_BYTES)
  const claim = concat(utf8("soulchain device"), key)
  return (await isSigned(soulKey, claim, certificate.subarray(KEY_BYTES))) ? hex(key) : null
}

export function keyMaterial(secret: Bytes): Promise<CryptoKey> {
  return subtle.importKey("raw", secret, "HKDF", false, ["deriveBits", "deriveKey"])
}

export async function publicBytes(pair: CryptoKeyPair): Promise<Bytes> {
  return new Uint8Array(await subtle.exportKey("raw", pair.publicKey))
}

function isSoundPoint(encoded: Bytes): boolean {
  try {
    return !ed25519.Point.fromBytes(encoded).isSmallOrder()
  } catch {
    return false
  }
}

function hkdf(label: string, context = EMPTY): HkdfParams {
  return { name: "HKDF", hash: "SHA-256", salt: utf8("soulchain 1"), info: concat(utf8(label), context) }
}

async function deriveBytes(secret: CryptoKey, label: string): Promise<Bytes> {
  return new Uint8Array(await subtle.deriveBits(hkdf(label), secret, 8 * KEY_BYTES))
}

function deriveSealKey(secret: CryptoKey, label: string, context = EMPTY): Promise<CryptoKey> {
  return subtle.deriveKey(hkdf(label, context), secret, AES, false, ["encrypt", "decrypt"])
}
