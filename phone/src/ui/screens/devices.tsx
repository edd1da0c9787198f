/** The state of the sync in full: what waits to be sent, conflicts, the soul's devices, and leaving. */

import { useEffect, useState } from "preact/hooks"
import type { Soul } from "../../types.ts"
import { useAnswer, useAttempt, useSession } from "../hooks.ts"
import { ago, counted } from "../model/formatting.ts"
import { Problem } from "../parts/controls.tsx"
import { FileList } from "../parts/file-list.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { Conflicts } from "./conflicts.tsx"
import { Members, Namesakes } from "./members.tsx"
import { Rejoining } from "./pairing.tsx"
import { Proposals } from "./proposals.tsx"
import { UnsavedDrafts } from "./unsaved.tsx"

const REFRESH_MS = 20_000

const ADVICE = {
  offline: "No node is in reach. All that you write is kept here, and is sent when you open the app near one.",
  connecting: "Looking for a node…",
  syncing: "Exchanging changes…",
  synced: "Changes arrive as they happen, for as long as the app is open.",
  refused:
    "A node does not accept this phone's words. If they were rotated, enter the new ones, and what is not sent will merge. Or that node is another soul's, or lacks the new words itself.",
  retired: "Another device has retired this phone, so it sends and receives nothing. Enter the words to bring it back.",
  wiped:
    "This browser no longer holds the soul. Reload, and pair again if it asks. Your other devices keep all that they have.",
}

export function Devices({ onReplaced }: { onReplaced(soul: Soul | null): void }) {
  const { soul, files, status } = useSession()
  const devices = useAnswer(async () => (status.connection === "wiped" ? [] : soul.devices()), [status]) ?? []
  const [attempts, setAttempts] = useState(0)
  const [isRejoining, setRejoining] = useState(false)
  const [isLeaving, setLeaving] = useState(false)
  const unsent = files.filter(({ path }) => status.unsent.paths.includes(path))
  const hasOtherWords = ["refused", "retired"].includes(status.connection) || status.isRefusedBySome
  function tryNow() {
    soul.reconnect()
    setAttempts(attempts + 1)
  }
  if (status.connection === "wiped") {
    return (
      <>
        <h1>Devices</h1>
        <Problem>{ADVICE.wiped}</Problem>
      </>
    )
  }
  return (
    <>
      <header class="row">
        <h1>Devices</h1>
        {status.connection !== "synced" && status.syncedMs && <LastInStep timeMs={status.syncedMs} />}
      </header>
      <p class="quiet advice">{ADVICE[status.connection]}</p>
      {hasOtherWords && (
        <button type="button" class="primary" onClick={() => setRejoining(true)}>
          {status.connection === "retired" ? "Enter the words" : "Enter new words"}
        </button>
      )}
      {(status.connection === "offline" || status.connection === "refused") && (
        <button type="button" onClick={tryNow}>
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
      <Conflicts />
      <Proposals />
      <UnsavedDrafts />
      {unsent.length > 0 && (
        <section>
          <h2>Only on this phone</h2>
          <FileList files={unsent} />
        </section>
      )}
      <Namesakes devices={devices} />
      <section>
        <h2>In this soul</h2>
        <Members devices={devices} attempts={attempts} />
      </section>
      <button type="button" class="danger" onClick={() => setLeaving(true)}>
        Unpair this phone
      </button>
      {isLeaving && <Leaving onClose={() => setLeaving(false)} onUnpaired={() => onReplaced(null)} />}
      {isRejoining && <Rejoining onClose={() => setRejoining(false)} onJoined={onReplaced} />}
    </>
  )
}

function LastInStep({ timeMs }: { timeMs: number }) {
  const [, setNow] = useState(0)
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), REFRESH_MS)
    return () => clearInterval(timer)
  }, [])
  return <p class="quiet">Last synced {ago(timeMs)}</p>
}

function Leaving({ onClose, onUnpaired }: { onClose(): void; onUnpaired(): void }) {
  const { soul, status } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const lost = new Set([...status.unsent.paths, ...status.drafts])
  const unsent = soul.outbox.messages().filter(({ state }) => state !== "taken").length
  const begun = soul.outbox.draft()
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
      {["offline", "refused"].includes(status.connection) && (
        <p>
          No computer can be told now, so this phone stays listed. Run "soulchain devices retire NAME" on one later.
        </p>
      )}
      {soul.captureDraft()?.text && <p>Your draft under Remember stays on this phone.</p>}
      {unsent > 0 && (
        <Problem>{counted(unsent, "message has", "messages have")} not been sent, and will be lost.</Problem>
      )}
      {(begun.text || begun.attachments.length > 0) && <p>What you have begun to write under Chat goes too.</p>}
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
