/** One row of a tree, as a JSON array (crdt/STRUCTURED.md, "Rows"). */

import { array, boolean, fields, integer, misfit, ShapeError, string } from "../../protocol/packing.ts"
import { STAMP_PATTERN, type Stamp } from "../kind.ts"

const FIELDS_MAX = 15
const DEPTH_MAX = 103
const STEP = String.raw`[\w-]*[{[|~:]/`
const ADDRESS = new RegExp(String.raw`^(?:${STEP}){0,${DEPTH_MAX}} [\w-]* ${STAMP_PATTERN}$`)

export const [VALUE, SPARE, OFFER, STYLE] = ["v", "s", "o", "y"]
export const REMARK = "#"

export type Position = number[]

export interface Row {
  /** The row's own string, which breaks ties. */
  line: string
  role: string
  parent: string
  id: string
  form: string
  sense: string
  stamp: Stamp
  position: Position
  before: string
  text: string
  close: string
  rank: number
  isQuiet: boolean
  tallies: [device: string, added: number][]
  whole: string
  was: Position[]
}

/** Null for a row that does not fit. */
export function readRow(line: string): Row | null {
  try {
    const [role, parent, id, form, sense, stamp, position, before, text, ...rest] = array(JSON.parse(line), FIELDS_MAX)
    const [close = "", rank = 0, isQuiet = false, tallies = null, whole = "", was = []] = rest
    const row = {
      line,
      role: oneOf("vsoy", role),
      parent: unicode(parent),
      id: unicode(id),
      form: oneOf("{[|~:=#", form),
      sense: unicode(sense),
      stamp: unicode(stamp),
      position: readPosition(position),
      before: unicode(before),
      text: unicode(text),
      close: unicode(close),
      rank: Number.isFinite(rank) ? (rank as number) : misfit("a number"),
      isQuiet: boolean(isQuiet),
      tallies: Object.entries(fields(tallies ?? {})).map(([device, n]): [string, number] => [device, integer(n)]),
      whole: unicode(whole),
      was: array(was).map(readPosition),
    }
    return ADDRESS.test(`${row.parent} ${row.id} ${row.stamp}`) ? row : null
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof ShapeError) return null
    throw error
  }
}

function readPosition(value: unknown): Position {
  return array(value).map((each) => integer(each, Number.MIN_SAFE_INTEGER))
}

function unicode(value: unknown): string {
  return string(value).isWellFormed() ? string(value) : misfit("free of lone surrogates")
}

function oneOf(letters: string, value: unknown): string {
  return [...letters].find((letter) => letter === value) ?? misfit(`one of ${letters}`)
}
