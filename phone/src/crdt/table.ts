/** A document with no file: strings by key (FORMAT.md, "Table"). A value beats a concurrent removal of its key. */

import type { Bytes } from "../bytes.ts"
import type { Rows } from "./rows.ts"

const STRING = String.raw`"(?:[ !#-\[\]-~]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"`
const ROW = new RegExp(`^(${STRING}):(${STRING})$`)

export function readTable(rows: Rows): Map<string, string> {
  return new Map(entries(rows).map(({ key, value }) => [key, value]))
}

/** Set keys, and return the update. */
export function writeTable(rows: Rows, values: ReadonlyMap<string, string>): Bytes {
  const removed = entries(rows).flatMap(({ row, key }) => (values.has(key) ? [row] : []))
  return rows.write({ removed, added: [...values].map(([key, value]) => `${quoted(key)}:${quoted(value)}`) })
}

/** Of several rows for one key, the greatest comes last. */
function entries(rows: Rows): { row: string; key: string; value: string }[] {
  return [...rows.all].sort().flatMap((row) => {
    const match = ROW.exec(row)
    return match ? [{ row, key: JSON.parse(match[1]!), value: JSON.parse(match[2]!) }] : []
  })
}

function quoted(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)
}
