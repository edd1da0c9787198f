/** The state of the sync in full: what waits to be sent, conflicts, the soul's devices, and leaving. */

import { Laptop, Smartphone } from "lucide-preact"
import { useState } from "preact/hooks"
import type { Soul } from "../../types.ts"
import { useAnswer, useAttempt, useSession } from "../hooks.ts"
import { ago, counted } from "../model/formatting.ts"
import { Problem } from "../parts/controls.tsx"
import { FileList } from "../parts/file-list.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { Conflicts } from "./conflicts.tsx"
import { Rejoining } from "./pairing.tsx"

const ADVICE = {
  offline: "No node is in reach. All that you write is kept here, and is sent when you open the app near one.",
  connecting: "Looking for a node…",
  syncing: "Exchanging changes…",
  synced: "Changes arrive as they happen, for as long as the app is open.",
  refused:
    "The node does not accept this phone's words: they are another soul's, or were rotated. Enter the new ones, and what is not sent will merge.",
  retired: "Another device has retired this phone, so it sends and receives nothing. Enter the words to bring it back.",
}

export function Devices({ onReplaced }: { onReplaced(soul: Soul | null): void }) {
  const { soul, files, status, openFile } = useSession()
  const devices = useAnswer(() => soul.devices(), [status]) ?? []
  const [isRejoining, setRejoining] = useState(false)
  const [isLeaving, setLeaving] = useState(false)
  const unsent = files.filter(({ path }) => status.unsent.paths.includes(path))
  return (
    <>
      <header class="row">
        <h1>Devices</h1>
        {status.connection !== "synced" && status.syncedMs && <p class="quiet">In step {ago(status.syncedMs)}</p>}
      </header>
      <p class="quiet advice">{ADVICE[status.connection]}</p>
      {(status.connection === "refused" || status.connection === "retired") && (
        <button type="button" class="primary" onClick={() => setRejoining(true)}>
          {status.connection === "refused" ? "Enter new words" : "Enter the words"}
        </button>
      )}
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
      <Conflicts devices={devices} />
      {status.drafts.length > 0 && (
        <section>
          <h2>Drafts that could not be saved</h2>
          {status.drafts.map((path) => (
            <button key={path} type="button" onClick={() => openFile(path)}>
              {path}
            </button>
          ))}
        </section>
      )}
      {unsent.length > 0 && (
        <section>
          <h2>Only on this phone</h2>
          <FileList files={unsent} />
        </section>
      )}
      <button type="button" class="danger" onClick={() => setLeaving(true)}>
        Unpair this phone
      </button>
      {isLeaving && <Leaving onClose={() => setLeaving(false)} onUnpaired={() => onReplaced(null)} />}
      {isRejoining && <Rejoining onClose={() => setRejoining(false)} onJoined={onReplaced} />}
    </>
  )
}

function Leaving({ onClose, onUnpaired }: { onClose(): void; onUnpaired(): void }) {
  const { soul, status } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const lost = new Set([...status.unsent.paths, ...status.drafts])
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
      {soul.captureDraft()?.text && <p>Your draft under Remember stays on this phone.</p>}
      {lost.size > 0 && (
        <Problem>
          Your edits to {counted(lost.size, "file")} are on no other device, and will be lost.{" "}
          {["refused", "retired"].includes(status.connection)
            ? "Enter the words instead, and they merge."
            : "Connect first."}
        </Problem>
      )}
      <Problem>{problem}</Problem>
    </Sheet>
  )
}
