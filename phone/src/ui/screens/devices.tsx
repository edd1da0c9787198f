/** The state of the sync in full: what waits to be sent, conflicts, the soul's devices, and leaving. */

import { Laptop, Smartphone } from "lucide-preact"
import { useState } from "preact/hooks"
import type { Conflict, Device } from "../../soul.ts"
import { useAnswer, useAttempt, useSession } from "../hooks.ts"
import { ago, counted, size } from "../model/wording.ts"
import { Problem } from "../parts/controls.tsx"
import { FileList } from "../parts/file-list.tsx"
import { Sheet } from "../parts/sheet.tsx"

const ADVICE = {
  offline: "No node is in reach. All that you write is kept here, and is sent when you open the app near one.",
  connecting: "Looking for a node…",
  syncing: "Exchanging changes…",
  synced: "Changes arrive as they happen, for as long as the app is open.",
  refused:
    "The node does not accept this phone's words: they are another soul's, or were rotated. Unpair, and pair again.",
}

export function Devices({ onUnpaired }: { onUnpaired(): void }) {
  const { soul, files, status } = useSession()
  const devices = useAnswer(() => soul.devices(), [status]) ?? []
  const conflicts = useAnswer(() => soul.conflicts(), [files]) ?? []
  const [isLeaving, setLeaving] = useState(false)
  const unsent = files.filter(({ path }) => status.unsent.paths.includes(path))
  return (
    <>
      <header class="row">
        <h1>Devices</h1>
        {status.connection !== "synced" && status.syncedMs && <p class="quiet">In step {ago(status.syncedMs)}</p>}
      </header>
      <p class="quiet">{ADVICE[status.connection]}</p>
      {(status.connection === "offline" || status.connection === "refused") && (
        <button type="button" onClick={() => soul.reconnect()}>
          Try now
        </button>
      )}
      {status.problems.map((problem) => (
        <Problem key={problem}>{problem}</Problem>
      ))}
      {status.isFrozen && <p class="notice">The soul is frozen. Run "soulchain thaw" on a computer to write again.</p>}
      {!navigator.serviceWorker?.controller && (
        <p class="notice">This browser has not kept the app for offline use yet.</p>
      )}
      <ul class="card people">
        {devices.map(({ id, name, isThis, isConnected }) => (
          <li key={id}>
            <span class="avatar">{isThis ? <Smartphone aria-hidden /> : <Laptop aria-hidden />}</span>
            <span>
              <strong>{name}</strong>
              <code class="quiet">{id}</code>
            </span>
            {isThis && <span class="tag">this one</span>}
            {isConnected && <span class="tag good">connected</span>}
          </li>
        ))}
      </ul>
      <section>
        <h2>Conflicts</h2>
        {!conflicts.length && <p class="quiet">None. All edits have merged.</p>}
        {conflicts.map((conflict) => (
          <Rivals key={`${conflict.path}\n${conflict.id}`} conflict={conflict} devices={devices} />
        ))}
      </section>
      {unsent.length > 0 && (
        <section>
          <h2>Only on this phone</h2>
          <FileList files={unsent} />
        </section>
      )}
      <button type="button" class="danger" onClick={() => setLeaving(true)}>
        Unpair this phone
      </button>
      {isLeaving && <Leaving onClose={() => setLeaving(false)} onUnpaired={onUnpaired} />}
    </>
  )
}

function Rivals({ conflict, devices }: { conflict: Conflict; devices: Device[] }) {
  const { soul } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const nameOf = (device: string) => devices.find(({ id }) => id === device)?.name ?? device
  const keep = (label: string, choice: number | null) =>
    conflict.isResolvable && (
      <button type="button" disabled={isBusy} onClick={() => attempt(() => soul.resolve(conflict, choice))}>
        {label}
      </button>
    )
  return (
    <article class="card conflict">
      <h3>
        {conflict.path} <span class="quiet">{conflict.where}</span>
      </h3>
      {conflict.rivals.map(({ device, timeMs, text, sizeBytes }, at) => (
        <fieldset key={at} class="rival" aria-label={`From ${nameOf(device)}`}>
          <div>
            <p class="quiet">
              {nameOf(device)}, {ago(timeMs)}
            </p>
            <p class="verbatim">{text === null ? size(sizeBytes) : text.trim() || "(nothing)"}</p>
          </div>
          {keep("Keep", at)}
        </fieldset>
      ))}
      {keep("Leave the file as it is", null) || <p class="quiet">Run "soulchain conflicts" on a computer to choose.</p>}
      <Problem>{problem}</Problem>
    </article>
  )
}

function Leaving({ onClose, onUnpaired }: { onClose(): void; onUnpaired(): void }) {
  const { soul, status } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const unpair = (
    <button
      type="button"
      class="danger"
      disabled={isBusy}
      onClick={() => attempt(() => soul.unpair().then(onUnpaired))}
    >
      Unpair
    </button>
  )
  return (
    <Sheet title="Unpair this phone?" onClose={onClose} action={unpair}>
      <p>The soul and its keys leave this browser. Your other devices keep all that they have.</p>
      {status.unsent.count > 0 && (
        <Problem>
          Your edits to {counted(status.unsent.paths.length, "file")} are on no other device, and will be lost. Connect
          first, or copy their text.
        </Problem>
      )}
      <Problem>{problem}</Problem>
    </Sheet>
  )
}
