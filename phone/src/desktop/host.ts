/** The tab's way to `soulchain app`, and through it to the node. soulchain/frontends/app/access.py explains the keys. */

import { createContext } from "preact"
import { useContext } from "preact/hooks"
import { type Bytes, hex, sha256, unhex } from "../bytes.ts"
import { UnreachableError, UserError } from "../errors.ts"
import { NodeClient } from "../node/client.ts"
import type { Ask } from "../node/requests.ts"
import type { DesktopAsk } from "./requests.ts"

const LINK = /^#open=([0-9a-f]{64})$/
const TAB_KEY = "key"
export const AGAIN = 'Run "soulchain app", or use its launcher.'
const STOPPED = "This computer's node has stopped, or the app has ended. Devices can start the node."

export interface Host {
  ask: DesktopAsk
  follow: NodeClient["follow"]
}

export const HostContext = createContext<Host | null>(null)

export function useHost(): Host {
  return useContext(HostContext)!
}

/** Trades the link in the address, if there is one. The key lasts as long as the tab, so a reload works. */
export async function enter(): Promise<Host> {
  const link = LINK.exec(location.hash)?.[1]
  if (link) {
    history.replaceState(null, "", "/")
    const key = await hostFor(unhex(link)).ask("TradeLink", {}).catch(explainSpentLink)
    if (key) sessionStorage.setItem(TAB_KEY, hex(key))
  }
  const key = sessionStorage.getItem(TAB_KEY)
  if (!key) throw new UserError(`This tab was not opened with a link of its own. ${AGAIN}`)
  return hostFor(unhex(key))
}

/** Keeps the app's process alive, and resolves if it ends all the same. */
export async function stay(host: Host): Promise<void> {
  // A browser does not put a tab to sleep that holds a lock.
  await navigator.locks.request("open", { mode: "shared" }, async () => {
    do await host.ask("Stay", {}).catch(() => {})
    while (await host.ask("GetPlace", {}).catch(() => null))
  })
}

function explainSpentLink(error: unknown): null {
  if (sessionStorage.getItem(TAB_KEY)) return null
  throw error instanceof UnreachableError ? new UserError(`This link has been used, or is too old. ${AGAIN}`) : error
}

function hostFor(key: Bytes): Host {
  const client = new NodeClient(
    () => `ws://${location.host}/ask/${hex(sha256(key))}`,
    () => crypto.subtle.importKey("raw", key, "HKDF", false, ["deriveBits", "deriveKey"]),
  )
  const ask: Ask = (name, fields, signal) =>
    client.ask(name, fields, signal).catch((error) => {
      throw error instanceof UnreachableError ? Object.assign(error, { message: STOPPED }) : error
    })
  return { ask: ask as DesktopAsk, follow: client.follow.bind(client) }
}
