/** Zstandard frames that state their size (SPEC.md, "Frames"). The phone reads any, and writes only raw blocks. */

import { Decompress } from "fzstd"
import { type Bytes, bigEndian, concat, EMPTY, fromBigEndian, hex, pieces, unhex } from "../bytes.ts"
import { RecordError } from "../errors.ts"

const CONTENT_BYTES_MAX = 256 << 20
const EXPANSION_MAX = 16
const BLOCK_BYTES_MAX = 128 << 10
const MAGIC = "28b52ffd"
const SINGLE_SEGMENT = 0x20
const HAS_CHECKSUM = 0x04
const RUN_BLOCK = 1
const SIZE_IN_FOUR_BYTES = 0x80

export function frame(content: Bytes): Bytes {
  const blocks = content.length ? [...pieces(content, BLOCK_BYTES_MAX)] : [EMPTY]
  const header = (block: Bytes, n: number) => littleEndian((block.length << 3) | Number(n === blocks.length - 1), 3)
  return concat(
    unhex(MAGIC),
    Uint8Array.of(SIZE_IN_FOUR_BYTES | SINGLE_SEGMENT),
    littleEndian(content.length, 4),
    ...blocks.flatMap((block, n) => [header(block, n), block]),
  )
}

/** What format 1 wrote `isUnpadded`, and may expand by any factor. */
export function decompress(packed: Bytes, isUnpadded = false): Bytes {
  const most = isUnpadded ? CONTENT_BYTES_MAX : Math.min(CONTENT_BYTES_MAX, EXPANSION_MAX * packed.length)
  // The author chose this number, so refuse it before anything is allocated.
  const header = readHeader(packed)
  if (!header || header.size > most) {
    throw new RecordError(`its update of ${packed.length} bytes does not state a size within ${most} bytes`)
  }
  const { size, window, blocksAt } = header
  if (window > size) throw new RecordError("its update asks for a window larger than itself")
  // Block by block, since fzstd would otherwise pad or cut the content to the size that was stated.
  const content = new Uint8Array(size)
  let filled = 0
  const decompressor = new Decompress((block) => {
    content.set(block, filled)
    filled += block.length
  })
  try {
    decompressor.push(packed.subarray(0, frameEnd(packed, blocksAt)), true)
  } catch {
    throw new RecordError("its update does not decompress")
  }
  if (filled !== size) throw new RecordError("its update is shorter than it states")
  return content
}

/** RFC 8878, section 3.1.1.1. */
function readHeader(packed: Bytes): { size: number; window: number; blocksAt: number } | null {
  const descriptor = packed[4] ?? 0
  const isSingle = Boolean(descriptor & SINGLE_SEGMENT)
  const width = [Number(isSingle), 2, 4, 8][descriptor >> 6]!
  if (hex(packed.subarray(0, 4)) !== MAGIC || !width) return null
  const start = 5 + Number(!isSingle) + [0, 1, 2, 4][descriptor & 3]!
  const size = fromLittleEndian(packed, start, width) + (width === 2 ? 256 : 0)
  const [exponent, eighths] = [(packed[5] ?? 0) >> 3, (packed[5] ?? 0) & 7]
  return { size, window: isSingle ? size : 2 ** (7 + exponent) * (8 + eighths), blocksAt: start + width }
}

/** What follows is padding, in which fzstd would look for further frames. */
function frameEnd(packed: Bytes, blocksAt: number): number {
  let at = blocksAt
  for (let isLast = false; !isLast && at < packed.length; ) {
    const header = fromLittleEndian(packed, at, 3)
    at += 3 + (((header >> 1) & 3) === RUN_BLOCK ? 1 : header >> 3)
    isLast = Boolean(header & 1)
  }
  return at + (packed[4]! & HAS_CHECKSUM ? 4 : 0)
}

function fromLittleEndian(bytes: Bytes, start: number, width: number): number {
  return fromBigEndian(bytes.slice(start, start + width).reverse())
}

function littleEndian(value: number, size: number): Bytes {
  return bigEndian(value, size).reverse()
}
