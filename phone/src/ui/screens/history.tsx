/** A file's changes, and going back to one. That is a change like any other, so it can be undone in the same way. */

import { useState } from "preact/hooks"
import type { FileChange } from "../../node/owner.ts"
import { UserError } from "../../soul.ts"
import type { Soul } from "../../types.ts"
import { useAsked, useErasure } from "../asking.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { Choice, Problem } from "../parts/controls.tsx"
import { Difference } from "../parts/difference.tsx"
import { type Done, Outcome, Waiting } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"

const CHANGES_AT_ONCE = 30
const BEFORE_ALL = "1970-01-02T00:00:00Z"
const ACTIONS = { created: "Created", edited: "Edited", deleted: "Deleted", folded: "Earlier history folded" }
const VIEWS = { back: { name: "If you go back" }, own: { name: "What it changed" } }

export function HistorySheet({ path, onClose }: { path: string; onClose(): void }) {
  const [chosen, setChosen] = useState<Omit<VersionProps, "onDone"> | null>(null)
  const [done, setDone] = useState<Done | null>(null)
  useErasure((paths) => {
    if (!paths.includes(path)) return
    setChosen(null)
    setDone(null)
  })
  function finish(done: Done) {
    setChosen(null)
    setDone(done)
  }
  if (chosen) {
    return (
      <Sheet
        key="version"
        isTall
        title={described(chosen.change)}
        subtitle={when(chosen.change)}
        onClose={() => setChosen(null)}
      >
        <Version {...chosen} onDone={finish} />
      </Sheet>
    )
  }
  return (
    <Sheet isTall title="History" subtitle={path} onClose={onClose}>
      {done && <Outcome done={done} onUndone={() => setDone({ news: "Undone." })} />}
      <Changes path={path} onChoose={(change, earlier, isLatest) => setChosen({ change, earlier, isLatest })} />
    </Sheet>
  )
}

/** Of all files, so that a deleted one can be found. */
export function RecentChanges({ onClose }: { onClose(): void }) {
  const { openFile } = useSession()
  return (
    <Sheet isTall title="Recent changes" onClose={onClose}>
      <Changes path={null} onChoose={({ path }) => openFile(path)} />
    </Sheet>
  )
}

interface ChangesProps {
  path: string | null
  onChoose(change: FileChange, earlier: FileChange | undefined, isLatest: boolean): void
}

function Changes({ path, onChoose }: ChangesProps) {
  const { soul, files } = useSession()
  const [shown, setShown] = useState(CHANGES_AT_ONCE)
  const asked = useAsked(() => soul.ask("ListChanges", { path, limit: shown + 1 }), [shown, files])
  const changes = asked.answer ?? []
  return (
    <>
      <Waiting asked={asked} />
      <ol class="files">
        {changes.slice(0, shown).map((change, at) => (
          <li key={change.id}>
            <button type="button" class="card" onClick={() => onChoose(change, changes[at + 1], at === 0)}>
              <span class="row">
                <strong>{path ? described(change) : change.path}</strong>
                {change.added > 0 && <span class="tag good">{change.added} added</span>}
                {change.removed > 0 && <span class="tag warn">{change.removed} removed</span>}
              </span>
              <span class="quiet">{path ? when(change) : `${described(change)}, ${when(change)}`}</span>
            </button>
          </li>
        ))}
      </ol>
      {changes.length > shown && (
        <button type="button" onClick={() => setShown(shown + CHANGES_AT_ONCE)}>
          Show earlier ones
        </button>
      )}
    </>
  )
}

interface VersionProps {
  change: FileChange
  earlier?: FileChange
  isLatest: boolean
  onDone(done: Done): void
}

function Version({ change, earlier, isLatest, onDone }: VersionProps) {
  const { soul } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const canGoBack = !isLatest && change.action !== "deleted"
  const [view, setView] = useState<keyof typeof VIEWS>(canGoBack ? "back" : "own")
  return (
    <>
      {canGoBack && <Choice label="Show" options={VIEWS} value={view} onChange={setView} />}
      {view === "own" && change.action === "folded" ? (
        <p class="notice">This stands for all earlier changes, which are no longer kept one by one.</p>
      ) : (
        <Comparison key={view} change={change} since={view === "back" ? null : (earlier?.id ?? BEFORE_ALL)} />
      )}
      <Problem>{problem}</Problem>
      {canGoBack && (
        <div class="decision">
          <button
            type="button"
            class="primary"
            disabled={isBusy}
            onClick={() => attempt(() => goBack(soul, change).then(onDone))}
          >
            Go back to this version
          </button>
        </div>
      )}
    </>
  )
}

/** With no `since`, against the file as it is now. */
function Comparison({ change: { path, id }, since }: { change: FileChange; since: string | null }) {
  const { soul, files } = useSession()
  const asked = useAsked(async () => {
    const from = since ?? (await latestChange(soul, path)).id
    return soul.ask("Diff", { path, since: from, until: id, snapshot: null, until_snapshot: null })
  }, [files])
  if (!asked.answer) return <Waiting asked={asked} />
  return asked.answer[0] ? <Difference patch={asked.answer[0].patch} /> : <p class="notice">There is no difference.</p>
}

/** By the ids of changes, since the devices' clocks may disagree. */
async function goBack(soul: Soul, change: FileChange): Promise<Done> {
  const { path } = change
  const restore = ({ id }: FileChange) => soul.ask("Restore", { path, at: id, snapshot: null, is_preview: false })
  const before = await latestChange(soul, path)
  await restore(change)
  const after = await latestChange(soul, path)
  if ((await soul.ask("ListSyncedProposals", {})).some((each) => each.kind === "axioms" && each.path === path)) {
    return { news: "This file is guarded, so a change of it waits for your approval, under Soul." }
  }
  if (after.id === before.id) return { news: "Nothing has changed." }
  async function undo() {
    if ((await latestChange(soul, path)).id !== after.id) {
      throw new UserError("The file has changed again, and an undo would lose that. Choose a version from the list.")
    }
    await (before.action === "deleted" ? soul.remove(path) : restore(before))
  }
  return { news: `The file is back at its version of ${when(change)}.`, undo }
}

async function latestChange(soul: Soul, path: string): Promise<FileChange> {
  return (await soul.ask("ListChanges", { path, limit: 1 }))[0]!
}

function described({ action, device }: FileChange): string {
  return `${ACTIONS[action]} on ${device}`
}

function when({ time }: FileChange): string {
  return time.toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })
}
