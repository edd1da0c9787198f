/**
 * The 16 words from which every shared key derives (SPEC.md, "Token").
 *
 * Words that fail the checksum are never accepted. The checksum is long enough to find one slip by search.
 */

import { sha256 } from "@noble/hashes/sha2.js"
import { wordlist } from "@scure/bip39/wordlists/english.js"
import { UserError } from "../errors.ts"

export const WORD_COUNT = 16
const VERSION = 2
const HEAD_BYTES = 18
const TOKEN_BYTES = 22
const WORD_BITS = 11
const PREFIX_LETTERS = 4
const LABEL = new TextEncoder().encode("soulchain token")

/** `repaired` is the whole token with the slip corrected. Offer it; do not use it unasked. */
export type TokenCheck = { isValid: true } | { isValid: false; message: string; repaired?: string[] }

export function splitWords(text: string): string[] {
  return (
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/\p{L}+/gu) ?? []
  )
}

/** The token words that begin with these letters. */
export function completeWord(letters: string): string[] {
  const [prefix] = splitWords(letters)
  return prefix ? wordlist.filter((word) => word.startsWith(prefix)) : []
}

/** The search for a slip hashes up to 33,000 candidates, so call this on submit and not on each key. */
export function checkToken(text: string): TokenCheck {
  const typed = splitWords(text)
  const numbers = typed.map(numberOf)
  const head = headOf(numbers)
  if (isKnown(head)) return { isValid: true }
  if (head) {
    return { isValid: false, message: `This token has version ${head[0]}, from a later release. Upgrade soulchain.` }
  }
  for (const [candidate, explain] of repairs(typed, numbers)) {
    if (!isKnown(headOf(candidate))) continue
    const repaired = candidate.map((number) => wordlist[number]!)
    return { isValid: false, message: explain(repaired), repaired }
  }
  return { isValid: false, message: `${complaint(typed, numbers)} Run "soulchain token" on another device to see it.` }
}

export interface Token {
  version: number
  secret: Uint8Array<ArrayBuffer>
}

export function readToken(text: string): Token {
  const check = checkToken(text)
  if (!check.isValid) throw new UserError(check.message)
  const head = headOf(splitWords(text).map(numberOf))!
  return { version: head[0]!, secret: head.slice(1) }
}

function isKnown(head: Uint8Array | null): boolean {
  return head !== null && head[0]! >= 1 && head[0]! <= VERSION
}

/** -1 if it is no token word. */
function numberOf(typed: string): number {
  return typed.length < PREFIX_LETTERS ? wordlist.indexOf(typed) : wordlist.findIndex((word) => word.startsWith(typed))
}

/** The version and the secret, if the checksum fits. */
function headOf(numbers: number[]): Uint8Array | null {
  if (numbers.length !== WORD_COUNT || numbers.includes(-1)) return null
  const token = new Uint8Array(TOKEN_BYTES)
  for (let bit = 0; bit < WORD_COUNT * WORD_BITS; bit++) {
    const value = (numbers[Math.floor(bit / WORD_BITS)]! >> (WORD_BITS - 1 - (bit % WORD_BITS))) & 1
    token[bit >> 3]! |= value << (7 - (bit % 8))
  }
  const head = token.subarray(0, HEAD_BYTES)
  const checksum = sha256.create().update(LABEL).update(head).digest()
  return token.subarray(HEAD_BYTES).every((byte, at) => byte === checksum[at]) ? head : null
}

function* repairs(typed: string[], numbers: number[]): Iterable<[number[], (repaired: string[]) => string]> {
  for (let at = 0; at < Math.max(typed.length, WORD_COUNT); at++) {
    const named = `Word ${at + 1}, "${typed[at]}",`
    if (typed.length === WORD_COUNT + 1) {
      yield [numbers.toSpliced(at, 1), () => `${named} is one too many.`]
    } else if (typed.length === WORD_COUNT - 1) {
      for (const number of wordlist.keys()) {
        yield [
          numbers.toSpliced(at, 0, number),
          (words) => `Word ${at + 1} is missing, and is probably "${words[at]}".`,
        ]
      }
    } else if (typed.length === WORD_COUNT) {
      for (let other = at + 1; other < WORD_COUNT; other++) {
        const swapped = numbers.with(at, numbers[other]!).with(other, numbers[at]!)
        yield [swapped, () => `Words ${at + 1} and ${other + 1}, "${typed[at]}" and "${typed[other]}", are swapped.`]
      }
      for (const number of wordlist.keys()) {
        yield [numbers.with(at, number), (words) => `${named} does not fit: did you mean "${words[at]}"?`]
      }
    }
  }
}

function complaint(typed: string[], numbers: number[]): string {
  const unknown = numbers.indexOf(-1)
  if (typed.length !== WORD_COUNT) return `A token has ${WORD_COUNT} words, and this has ${typed.length}.`
  if (unknown >= 0) return `Word ${unknown + 1}, "${typed[unknown]}", is not a token word.`
  return "These words are not a token: more than one is wrong."
}
