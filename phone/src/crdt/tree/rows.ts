/** The rows of a tree, each a JSON array (crdt/STRUCTURED.md, "Rows"). */

import { array, boolean, fields, integer, misfit, ShapeError, string } from "../../protocol/packing.ts"
import { STAMP_PATTERN, type Stamp } from "../kind.ts"

const PACK_POSITION_MAX = 128
const FIELDS_MAX = 18
const DEPTH_MAX = 103
const STEP = String.raw`[\w-]*[{[|~:]/`
const ADDRESS = new RegExp(String.raw`^(?:${STEP}){0,${DEPTH_MAX}} [\w-]* ${STAMP_PATTERN}$`)
const IDS = /^[\w -]*$/

export const [VALUE, SPARE, OFFER, STYLE, RIVAL] = ["v", "s", "o", "y", "r"] as const
export const [LEAF, REMARK] = ["=", "#"]

type Role = "v" | "s" | "o" | "y" | "r"
export type Position = number[]
export type Tallies = Map<string, number>

export interface Row {
  /** The row's own string, which breaks ties. */
  line: string
  role: Role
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
  tallies: Tallies
  whole: string
  was: Position[]
  steps: Tallies
  key: string
}

export interface Head {
  role: "p"
  line: string
  parent: string
  name: string
  stamp: Stamp
  position: Position
  ids: string[]
}

export interface Body {
  role: "m"
  line: string
  parent: string
  name: string
  stamp: Stamp
  sources: string[]
}

export interface Removal {
  role: "k"
  keys: string[]
}

/** Null for a row that does not fit, or that only writers read. */
export function readRow(line: string): Row | Head | Body | Removal | null {
  try {
    const values = array(JSON.parse(line), FIELDS_MAX)
    if (values[0] === "k") return { role: "k", keys: unicode(array(values, 2)[1]).split(" ") }
    return values[0] === "p" || values[0] === "m" ? readPackRow(line, values) : readSlotRow(line, values)
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof ShapeError) return null
    throw error
  }
}

function readSlotRow(line: string, values: unknown[]): Row | null {
  const [role, parent, id, form, sense, stamp, position, before, text, ...rest] = values
  const [close = "", rank = 0, isQuiet = false, tallies = null, whole = "", was = [], ...later] = rest
  const [former = "", steps = null, key = ""] = later
  unicode(former)
  const row = {
    line,
    role: oneOf("vsoyr", role) as Role,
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
    tallies: readTallies(tallies),
    whole: unicode(whole),
    was: array(was).map(readPosition),
    steps: readTallies(steps),
    key: unicode(key),
  }
  return ADDRESS.test(`${row.parent} ${row.id} ${row.stamp}`) ? row : null
}

function readPackRow(line: string, values: unknown[]): Head | Body | null {
  const [role, parent, name, stamp, ...rest] = values
  const row = { line, parent: unicode(parent), name: unicode(name), stamp: unicode(stamp) }
  if (!row.parent || !ADDRESS.test(`${row.parent} ${row.name} ${row.stamp}`)) return null
  if (role === "m") return { ...row, role, sources: array(array(rest, 1)[0]).map(unicode) }
  const [position, ids] = array(rest, 2)
  if (!IDS.test(string(ids))) return null
  const place = readPosition(array(position, PACK_POSITION_MAX))
  return { ...row, role: "p", position: place, ids: string(ids).split(" ").filter(Boolean) }
}

function readTallies(value: unknown): Tallies {
  return new Map(Object.entries(fields(value ?? {})).map(([name, n]) => [name, integer(n)]))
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
