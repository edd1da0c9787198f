/** Bytes. Ids, tags, writers and keys are hex strings in memory, so that they can key a `Map`. */

import { sha256 as hash } from "@noble/hashes/sha2.js"
import { bytesToHex, concatBytes, hexToBytes } from "@noble/hashes/utils.js"

export type Bytes = Uint8Array<ArrayBuffer>
export type Hex = string

export const EMPTY: Bytes = new Uint8Array()
export const hex: (bytes: Uint8Array) => Hex = bytesToHex
export const unhex = hexToBytes as (text: Hex) => Bytes
export const concat = concatBytes as (...pieces: Uint8Array[]) => Bytes
export const sha256 = hash as (bytes: Uint8Array) => Bytes

const encoder = new TextEncoder()
const strictDecoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true })

export function utf8(text: string): Bytes {
  return encoder.encode(text)
}

/** Null unless the bytes are valid UTF-8. */
export function fromUtf8(bytes: Uint8Array): string | null {
  try {
    return strictDecoder.decode(bytes)
  } catch {
    return null
  }
}

export function random(size: number): Bytes {
  return crypto.getRandomValues(new Uint8Array(size))
}

export function bigEndian(value: number | bigint, size: number): Bytes {
  return unhex(value.toString(16).padStart(2 * size, "0"))
}

export function fromBigEndian(bytes: Uint8Array): number {
  return bytes.reduce((value, byte) => value * 256 + byte, 0)
}

export function fromBase64(text: string): Bytes {
  return Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (letter) => letter.charCodeAt(0))
}

export function* pieces(bytes: Bytes, size: number): Iterable<Bytes> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size)
}
