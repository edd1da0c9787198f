/** From a kind's text to a file's bytes (FORMAT.md, "Style"). */

import { type Bytes, fromUtf8, utf8 } from "../bytes.ts"

const BYTE_ZERO = 0x10fe00 // the private-use characters from here stand for single bytes
const ESCAPE = /([\u{10fe00}-\u{10feff}])/u
const MARK = "\ufeff"

export interface Style {
  encoding: string
  /** So many lines end in LF, so many in CRLF, and so on; all others end the other way. */
  runs: number[]
}

export function encode(plain: string, { encoding, runs }: Style): Bytes {
  const text = endLines(plain, runs)
  if (encoding.startsWith("utf-16")) return utf16(MARK + text, encoding === "utf-16-le")
  if (encoding === "latin-1" && !/[\u0100-\uffff]/.test(text)) return Uint8Array.from(text, (it) => it.charCodeAt(0))
  return unescapeBytes(encoding === "utf-8-bom" ? MARK + text : text)
}

/** Raw content as text, if it is UTF-8 and not binary. */
export function textIn(content: Bytes): string | null {
  const text = fromUtf8(content)
  if (text === null || text.includes("\0") || text.startsWith("%PDF-")) return null
  return text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n")
}

/** Any bytes as a string without a line break, in which a UTF-8 text stays readable. */
export function escapeBytes(content: Bytes): string {
  const escaped = (byte: number) => String.fromCodePoint(BYTE_ZERO + byte)
  const text = fromUtf8(content)
  if (text !== null && !ESCAPE.test(text)) return text.replaceAll("\n", escaped(0x0a))
  const spelled = (byte: number) => (byte < 0x80 && byte !== 0x0a ? String.fromCharCode(byte) : escaped(byte))
  return Array.from(content, spelled).join("")
}

export function unescapeBytes(text: string): Bytes {
  if (!ESCAPE.test(text)) return utf8(text)
  const pieces = text.split(ESCAPE).map((it, n) => (n % 2 ? Uint8Array.of(it.codePointAt(0)! - BYTE_ZERO) : utf8(it)))
  return Uint8Array.from(pieces.flatMap((piece) => [...piece]))
}

function endLines(text: string, runs: number[]): string {
  if (!runs.length) return text
  let [run, left] = [0, runs[0]!]
  return text.replaceAll("\n", () => {
    while (!left) left = runs[++run] ?? Number.POSITIVE_INFINITY
    left--
    return run % 2 ? "\r\n" : "\n"
  })
}

function utf16(text: string, isLittleEndian: boolean): Bytes {
  const view = new DataView(new ArrayBuffer(2 * text.length))
  for (let at = 0; at < text.length; at++) view.setUint16(2 * at, text.charCodeAt(at), isLittleEndian)
  return new Uint8Array(view.buffer)
}
