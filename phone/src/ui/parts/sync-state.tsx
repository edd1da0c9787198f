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
  const { soul, status } = useSession()
  const { connection, unsent, isDesktop } = status
  // One that is just being handed over is no news.
  const messages = soul.outbox
    .messages()
    .filter(({ state, refusal }) => state !== "taken" && (refusal || status.isFrozen || connection !== "synced"))
  const held = [
    messages.length && counted(messages.length, "message"),
    unsent.count && counted(unsent.paths.length || unsent.count, "file"),
  ].filter(Boolean)
  const state = connection === "synced" && unsent.count ? "syncing" : connection
  const { word, Icon } = (isDesktop ? ON_A_DESKTOP : STATES)[state]
  return (
    <span role="status" class={`sync ${held.length ? "unsent" : state}`}>
      <Icon aria-hidden />
      {held.length ? `${word} · ${held.join(" and ")} not sent` : word}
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
