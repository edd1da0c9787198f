/** The soul's devices, as a table that syncs (SPEC.md, "The device table"). It informs, and grants nothing. */

import type { Hex } from "../bytes.ts"
import { sortedBy } from "../crdt/strings.ts"
import { UserError } from "../errors.ts"
import { deviceId } from "../protocol/keys.ts"
import type { Device } from "../types.ts"
import type { Replica } from "./replica.ts"

const ROSTER = "/devices"
const NAME_LETTERS_MAX = 64

export function checkedName(given: string): string {
  const name = given.trim()
  if (!name || [...name].length > NAME_LETTERS_MAX || /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]/u.test(name)) {
    throw new UserError(`A device's name has 1 to ${NAME_LETTERS_MAX} printable characters. Choose another.`)
  }
  return name
}

export async function ownName(replica: Replica): Promise<string | undefined> {
  return (await replica.table(ROSTER)).get(`${replica.keys.deviceKey}.name`)
}

export function setOwnName(replica: Replica, name: string): Promise<void> {
  const own = replica.keys.deviceKey
  return replica.put(ROSTER, new Map(Object.entries({ [`${own}.name`]: name, [`${own}.joined`]: "yes" })))
}

export async function isRetired(replica: Replica): Promise<boolean> {
  const [table, own] = [await replica.table(ROSTER), replica.keys.deviceKey]
  return table.has(`${own}.retired`) && !table.has(`${own}.leaving`)
}

/** Make this phone a member again, if it was retired. */
export async function reinstate(replica: Replica): Promise<void> {
  const base = await replica.open(ROSTER)
  const starts = ["retired", "leaving"].map((field) => `"${replica.keys.deviceKey}.${field}":`)
  const removed = [...base.rows.all].filter((row) => starts.some((start) => row.startsWith(start)))
  if (removed.length) await replica.edit(base, { knows: [], make: () => base.rows.write({ added: [], removed }) })
}

/** Retire this phone, as a computer does that leaves. */
export function setLeaving(replica: Replica): Promise<void> {
  const own = replica.keys.deviceKey
  return replica.put(ROSTER, new Map(Object.entries({ [`${own}.retired`]: "yes", [`${own}.leaving`]: "yes" })))
}

export async function members(replica: Replica, connected: Hex | null): Promise<Device[]> {
  const table = await replica.table(ROSTER)
  const devices = [...table].flatMap(([row, name]) => {
    const key = /^([0-9a-f]{64})\.name$/.exec(row)?.[1]
    const isThis = key === replica.keys.deviceKey
    if (!key || (table.has(`${key}.retired`) && !isThis)) return []
    return {
      id: deviceId(key),
      name: [...name].slice(0, NAME_LETTERS_MAX).join(""),
      isThis,
      isConnected: key === connected,
      site: siteOf(table.get(`${key}.app`)),
    }
  })
  return sortedBy(devices, ({ name, id }) => [name, id])
}

function siteOf(value = ""): Device["site"] {
  const [origin = "", ...marks] = value.split(" ")
  const isOrigin = origin.startsWith("https://") && URL.canParse(origin) && new URL(origin).origin === origin
  return isOrigin ? { origin, hasOwnAuthority: marks.includes("authority") } : undefined
}
