/** MessagePack as SPEC.md narrows it, and readers that check the shape of what was decoded. */

import { Decoder, encode } from "@msgpack/msgpack"
import { type Bytes, type Hex, hex } from "../bytes.ts"

const MEMBERS_MAX = 131_072

export class ShapeError extends Error {}

/** Returns the value with its type, or throws `ShapeError`. */
export type Reader<T> = (value: unknown) => T

export function pack(value: unknown): Bytes {
  return encode(value, { ignoreUndefined: true }).slice()
}

export function unpack(packed: Bytes): unknown {
  const refuse = (what: string) => (): never => misfit(`free of ${what}`)
  const decoder = new FloatlessDecoder({
    maxArrayLength: MEMBERS_MAX,
    maxMapLength: MEMBERS_MAX,
    extensionCodec: { tryToEncode: () => null, decode: refuse("extension types") },
    mapKeyConverter: string,
  })
  try {
    return decoder.decode(packed)
  } catch (error) {
    throw new ShapeError(`it is not MessagePack: ${error}`)
  }
}

/** JavaScript cannot tell 1.0 from 1 afterwards. No field is a float, so each becomes NaN, which no reader takes. */
class FloatlessDecoder extends Decoder {}
for (const name of ["readF32", "readF64"]) {
  const read = Reflect.get(Decoder.prototype, name)
  Reflect.set(FloatlessDecoder.prototype, name, function (this: Decoder) {
    read.call(this)
    return Number.NaN
  })
}

export function misfit(wanted: string): never {
  throw new ShapeError(`a value is not ${wanted}`)
}

export function integer(value: unknown, least = 0, most = Number.MAX_SAFE_INTEGER): number {
  const fits = typeof value === "number" && Number.isInteger(value) && least <= value && value <= most
  return fits ? value : misfit(`an integer from ${least} to ${most}`)
}

export function string(value: unknown): string {
  return typeof value === "string" ? value : misfit("a string")
}

export function boolean(value: unknown): boolean {
  return typeof value === "boolean" ? value : misfit("true or false")
}

/** A copy: IndexedDB would store all of the buffer behind a view, with other records that may be forgotten later. */
export function binary(value: unknown): Bytes {
  return value instanceof Uint8Array ? new Uint8Array(value) : misfit("bytes")
}

export function hexOf(size: number): Reader<Hex> {
  return (value) => (value instanceof Uint8Array && value.length === size ? hex(value) : misfit(`${size} bytes`))
}

export function array(value: unknown, most = MEMBERS_MAX): unknown[] {
  return Array.isArray(value) && value.length <= most ? value : misfit(`an array of at most ${most}`)
}

export function fields(value: unknown): { [key: string]: unknown } {
  return value?.constructor === Object ? (value as { [key: string]: unknown }) : misfit("a map")
}
