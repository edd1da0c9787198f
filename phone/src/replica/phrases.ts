/** Finding a phrase of which only the length and a keyed hash are known (protocol/TABLES.md, "Forget"). */

import { hmac } from "@noble/hashes/hmac.js"
import { sha256 } from "@noble/hashes/sha2.js"
import { type Bytes, concat, type Hex, hex, utf8 } from "../bytes.ts"
import { SPACE, strip } from "../crdt/strings.ts"

const JSON_ESCAPES = /(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+/g
const SPACES = new RegExp(`[${SPACE}]+`, "gu")
const UNICODE_ESCAPES = /(?:\\u[0-9a-fA-F]{4})+/g
const SIEVE_HASHES = 24
const WORD_CHARACTER = /[\p{L}\p{M}\p{N}]/u
/** Scripts that do not set their words apart, and the marks that end an emoji. */
const UNSPACED = [
  [0xe00, 0x109f],
  [0x1100, 0x11ff],
  [0x1780, 0x17ff],
  [0x1950, 0x19ff],
  [0x1a20, 0x1aaf],
  [0x1b00, 0x1b7f],
  [0x20e3, 0x20e3],
  [0x2e80, 0xa4cf],
  [0xa960, 0xa9ff],
  [0xaa60, 0xaadf],
  [0xac00, 0xd7ff],
  [0xf900, 0xfaff],
  [0xfe00, 0xfe0f],
  [0x1aff0, 0x1b2ff],
  [0x20000, 0xe01ef],
] as const
const CHARACTER_BYTES_MAX = 4
const TYPED_AS = [
  [/i\u0307|ı/g, "i"],
  [/[‘’ʼ]/g, "'"],
  [/[“”„]/g, '"'],
  [/[\u2010\u2013]/g, "-"],
  [/[\u00ad\u200b\u2060]/g, ""],
] as const

/** The same for any case, Unicode form and spacing. The loose one is also the same whatever keyboard typed it. */
export function normalForm(text: string, isLoose: boolean): Bytes {
  let folded = caseFold(text.normalize("NFKC")).normalize("NFKC")
  if (isLoose) for (const [variants, plain] of TYPED_AS) folded = folded.replace(variants, plain)
  return utf8(strip(folded).replace(SPACES, " "))
}

/** JavaScript has no case folding. A trip through both cases equals it, but for the dotless i, sigma and Cherokee. */
function caseFold(text: string): string {
  return text
    .replace(/[^ı]+/g, (run) => run.toLowerCase().toUpperCase().toLowerCase())
    .replaceAll("ς", "σ")
    .replace(/\p{Script=Cherokee}+/gu, (run) => run.toUpperCase())
}

export class Phrase {
  private readonly tables: Bytes

  constructor(
    private readonly salt: Bytes,
    readonly length: number,
    private readonly digest: Hex,
    private readonly sieve: number,
    private readonly isWholeWords: boolean,
    readonly isLoose: boolean,
  ) {
    this.tables = concat(...Array.from({ length: SIEVE_HASHES }, (_, n) => hmac(sha256, salt, Uint8Array.of(0xff, n))))
  }

  hash(bytes: Bytes): Bytes {
    return hmac(sha256, this.salt, bytes)
  }

  equals(bytes: Bytes): boolean {
    return bytes.length === this.length && hex(this.hash(bytes)) === this.digest
  }

  /** How often a text holds it, also where JSON has spelled it with escapes. */
  countIn(text: string): number {
    const without = (escapes: RegExp) => text.replace(escapes, (run) => JSON.parse(`"${run}"`))
    const spellings = new Set([this.isWholeWords ? without(UNICODE_ESCAPES) : text, without(JSON_ESCAPES)])
    return Math.max(...[...spellings].map((spelling) => this.countWindows(normalForm(spelling, this.isLoose))))
  }

  private countWindows(normal: Bytes): number {
    const { tables, length } = this
    let count = 0
    for (let at = 0; at + length <= normal.length; at++) {
      const [first, middle, last] = [normal[at]!, normal[at + (length >> 1)]!, normal[at + length - 1]!]
      const mayMatch = (tables[first]! ^ tables[256 + middle]! ^ tables[512 + last]!) === this.sieve
      if (!mayMatch || !this.equals(normal.subarray(at, at + length))) continue
      if (!this.isWholeWords || !(isInsideWord(normal, at) || isInsideWord(normal, at + length))) count++
    }
    return count
  }
}

function isInsideWord(normal: Bytes, at: number): boolean {
  const characters = (from: number, to: number) => [...new TextDecoder().decode(normal.subarray(Math.max(0, from), to))]
  const sides = [characters(at - CHARACTER_BYTES_MAX, at).at(-1), characters(at, at + CHARACTER_BYTES_MAX)[0]]
  return sides.every((character = " ") => {
    const point = character.codePointAt(0)!
    return WORD_CHARACTER.test(character) && !UNSPACED.some(([first, last]) => first <= point && point <= last)
  })
}
