/** Finding a phrase of which only the length and a keyed hash are known (protocol/TABLES.md, "Forget"). */

import { hmac } from "@noble/hashes/hmac.js"
import { sha256 } from "@noble/hashes/sha2.js"
import { type Bytes, concat, type Hex, hex, utf8 } from "../bytes.ts"
import { SPACE, strip } from "../crdt/strings.ts"

const JSON_ESCAPES = /(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+/g
const SPACES = new RegExp(`[${SPACE}]+`, "gu")
const SIEVE_HASHES = 24

/** The same for any case, Unicode form and spacing. */
export function normalForm(text: string): Bytes {
  return utf8(strip(caseFold(text.normalize("NFKC")).normalize("NFKC")).replace(SPACES, " "))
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
  ) {
    this.tables = concat(...Array.from({ length: SIEVE_HASHES }, (_, n) => hmac(sha256, salt, Uint8Array.of(0xff, n))))
  }

  equals(bytes: Bytes): boolean {
    return bytes.length === this.length && hex(hmac(sha256, this.salt, bytes)) === this.digest
  }

  /** How often a text holds it, also where JSON has spelled it with escapes. */
  countIn(text: string): number {
    const spellings = new Set([text, text.replace(JSON_ESCAPES, (run) => JSON.parse(`"${run}"`))])
    return Math.max(...[...spellings].map((spelling) => this.countWindows(normalForm(spelling))))
  }

  private countWindows(normal: Bytes): number {
    const { tables, length } = this
    let count = 0
    for (let at = 0; at + length <= normal.length; at++) {
      const [first, middle, last] = [normal[at]!, normal[at + (length >> 1)]!, normal[at + length - 1]!]
      const mayMatch = (tables[first]! ^ tables[256 + middle]! ^ tables[512 + last]!) === this.sieve
      if (mayMatch && this.equals(normal.subarray(at, at + length))) count++
    }
    return count
  }
}
