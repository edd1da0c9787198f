/** Whether this phone is in step, and how much exists only here. */

import { Check, CloudOff, RefreshCw, TriangleAlert } from "lucide-preact"
import { useSession } from "../hooks.ts"
import { counted } from "../model/formatting.ts"

const STATES = {
  offline: { word: "Offline", Icon: CloudOff },
  connecting: { word: "Connecting", Icon: RefreshCw },
  syncing: { word: "Syncing", Icon: RefreshCw },
  synced: { word: "In step", Icon: Check },
  refused: { word: "Refused", Icon: TriangleAlert },
  retired: { word: "Retired", Icon: TriangleAlert },
  wiped: { word: "Storage cleared", Icon: TriangleAlert },
}

const ON_A_DESKTOP = {
  ...STATES,
  offline: { word: "Node stopped", Icon: CloudOff },
  synced: { word: "Node running", Icon: Check },
}

export function SyncState() {
  const { connection, unsent, isDesktop } = useSession().status
  const state = connection === "synced" && unsent.count ? "syncing" : connection
  const { word, Icon } = (isDesktop ? ON_A_DESKTOP : STATES)[state]
  return (
    <span role="status" class={`sync ${unsent.count ? "unsent" : state}`}>
      <Icon aria-hidden />
      {unsent.count ? `${word} · ${counted(unsent.paths.length || unsent.count, "file")} not sent` : word}
    </span>
  )
}

/** It takes the place of the main button once the storage is gone, and waits, so that typed text can be copied first. */
export function Reload() {
  return (
    <button type="button" class="primary" onClick={() => location.reload()}>
      Reload
    </button>
  )
}
