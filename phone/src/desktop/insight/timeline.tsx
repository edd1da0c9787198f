/** The soul's changes and snapshots, what each has changed, and the way back. */

import { Camera, RotateCcw, Undo2 } from "lucide-preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { Snapshot } from "../../node/insight.ts"
import type { FileChange, Restoration } from "../../node/owner.ts"
import { useErasure, useFollowed } from "../../ui/asking.ts"
import { useAttempt, useSession } from "../../ui/hooks.ts"
import { counted, dayName } from "../../ui/model/formatting.ts"
import { Choice, Empty, Problem } from "../../ui/parts/controls.tsx"
import { Difference } from "../../ui/parts/difference.tsx"
import { Sheet } from "../../ui/parts/sheet.tsx"
import { useHost } from "../host.ts"
import { Await, CLOCK, grouped, MOMENT } from "./parts.tsx"
import { Rollback, type Target } from "./rollback.tsx"
import "./timeline.css"

const CHANGES_AT_FIRST = 100
const CHANGES_MAX = 3200
const FILTERS = { all: { name: "Everything" }, files: { name: "No logs" }, snapshots: { name: "Snapshots" } }
/** What the companion adds to as it goes, such as the conversation. */
const LOG = /^(conversations|thoughts|tasks|aufgaben|eval)\/|(^|\/)(psyche|\.[a-z]+)\.jsonl$/
const ISO_DAY = new Intl.DateTimeFormat("sv")

type Entry = FileChange | Snapshot

/** It outlasts a visit to another screen, where the owner may look at what the rollback has done. */
let lastRollback: { count: number; undo: Target | null } | null = null

export function Timeline() {
  const { ask } = useHost()
  const { files } = useSession()
  const [limit, setLimit] = useState(CHANGES_AT_FIRST)
  const [filter, setFilter] = useState<keyof typeof FILTERS>("all")
  // Choosing the same entry again makes a new object, which takes the focus to its details again.
  const [choice, choose] = useState({ id: "" })
  const [target, setTarget] = useState<Target | null>(null)
  const [isNaming, setNaming] = useState(false)
  const [snapshotsTaken, setSnapshotsTaken] = useState(0)
  const history = useFollowed(
    (signal) => Promise.all([ask("ListChanges", { path: null, limit }, signal), ask("ListSnapshots", {}, signal)]),
    [limit, snapshotsTaken],
  )
  // A file that was only brought back has no earlier state to return to.
  const wasThere = useRef(true)
  const isThere = ({ path }: Target) => path === null || files.some((file) => file.path === path)
  useErasure(() => setTarget(null))

  function begin(next: Target) {
    wasThere.current = isThere(next)
    setTarget(next)
  }

  function end(done?: Restoration) {
    if (done) {
      const undo = { title: "Undo the rollback", path: target!.path, at: done.undo_at.toISOString(), snapshot: null }
      lastRollback = { count: done.changed.length + done.deleted.length, undo: wasThere.current ? undo : null }
    }
    setTarget(null)
  }

  return (
    <div class="insight wide">
      <header>
        <h1>Timeline</h1>
        <button type="button" onClick={() => setNaming(true)}>
          <Camera aria-hidden /> Take a snapshot
        </button>
      </header>
      <div aria-live="polite" class="rolled-back">
        {lastRollback && (
          <p class="notice row">
            The rollback has changed {counted(lastRollback.count, "file")}.
            {lastRollback.undo && isThere(lastRollback.undo) && (
              <button type="button" onClick={() => begin(lastRollback!.undo!)}>
                <Undo2 aria-hidden /> Undo
              </button>
            )}
          </p>
        )}
      </div>
      <Await asked={history}>
        {([changes, snapshots]) => {
          const shown = filter === "snapshots" ? [] : changes.filter(({ path }) => filter === "all" || !LOG.test(path))
          const hasMore = filter !== "snapshots" && changes.length >= limit
          const inReach = snapshots.filter(({ time }) => !hasMore || time >= changes.at(-1)!.time)
          const entries: Entry[] = [...shown, ...inReach].sort((one, other) => +other.time - +one.time)
          const chosen = [...changes, ...snapshots].find(({ id }) => id === choice.id)
          return (
            <div class="chronicle">
              <div class="days">
                <Choice label="Show" options={FILTERS} value={filter} onChange={setFilter} />
                <Days entries={entries} chosenId={choice.id} onChoose={(id) => choose({ id })} />
                {!entries.length && (
                  <p class="notice">{hasMore ? "None among these changes." : "There are none yet."}</p>
                )}
                {hasMore && limit < CHANGES_MAX && (
                  <button type="button" onClick={() => setLimit(2 * limit)}>
                    Show earlier changes
                  </button>
                )}
                {hasMore && limit >= CHANGES_MAX && (
                  <p class="quiet">For earlier ones, open a file's own history, or run "soulchain log".</p>
                )}
              </div>
              {chosen ? (
                <Detail key={chosen.id} entry={chosen} choice={choice} changes={changes} onRollBack={begin} />
              ) : (
                <div class="card detail vacant">
                  <Empty title="Choose a change">You see what it did, and can go back to then.</Empty>
                </div>
              )}
            </div>
          )
        }}
      </Await>
      {target && <Rollback target={target} onClose={end} />}
      {isNaming && (
        <NewSnapshot
          onClose={() => {
            setNaming(false)
            setSnapshotsTaken(snapshotsTaken + 1)
          }}
        />
      )}
    </div>
  )
}

function Days({ entries, chosenId, onChoose }: { entries: Entry[]; chosenId: string; onChoose(id: string): void }) {
  return (
    <>
      {grouped(entries, ({ time }) => ISO_DAY.format(time)).map(([day, ofDay]) => (
        <section key={day}>
          <h2>{dayName(day)}</h2>
          <ol>
            {ofDay.map((entry) => (
              <li key={entry.id} class={"path" in entry ? entry.action : "snapshot"}>
                <button type="button" aria-current={entry.id === chosenId} onClick={() => onChoose(entry.id)}>
                  <strong>{"path" in entry ? entry.path : entry.name}</strong>
                  <span class="quiet">
                    {CLOCK.format(entry.time)} · {"path" in entry ? entry.action : "snapshot"} on {entry.device}
                    {"path" in entry && entry.added > 0 && <span class="added"> +{entry.added}</span>}
                    {"path" in entry && entry.removed > 0 && <span class="removed"> −{entry.removed}</span>}
                  </span>
                </button>
              </li>
            ))}
          </ol>
        </section>
      ))}
    </>
  )
}

interface DetailProps<T> {
  entry: T
  changes: FileChange[]
  onRollBack(target: Target): void
}

function Detail({ entry, choice, ...rest }: DetailProps<Entry> & { choice: object }) {
  // The list may be long, so the focus comes here, and Escape takes it back.
  const heading = useRef<HTMLHeadingElement>(null)
  const [origin] = useState(document.activeElement as HTMLElement)
  useLayoutEffect(() => heading.current!.focus(), [choice])
  const isChange = "path" in entry
  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: the key comes from the controls inside it
    <div class="card detail" onKeyDown={({ key }) => key === "Escape" && origin.focus()}>
      <h2 ref={heading} tabIndex={-1}>
        {isChange ? entry.path : entry.name}
      </h2>
      <p class="quiet">
        {MOMENT.format(entry.time)}, on {entry.device}
      </p>
      {isChange ? <OfChange entry={entry} {...rest} /> : <OfSnapshot entry={entry} {...rest} />}
    </div>
  )
}

function OfChange({ entry: { id, path, time, action }, changes, onRollBack }: DetailProps<FileChange>) {
  const { ask } = useHost()
  const place = changes.filter((each) => each.path === path).findIndex((each) => each.id === id)
  const asked = useFollowed(
    async (signal) => {
      if (action === "folded") return { before: undefined, patch: null }
      const own = await ask("ListChanges", { path, limit: place + 2 }, signal)
      const before = own.find((_, at) => own[at - 1]?.id === id)
      const since = before?.id ?? new Date(+time - 1).toISOString()
      const [found] = await ask("Diff", { path, since, until: id, snapshot: null, until_snapshot: null }, signal)
      return { before, patch: found?.patch ?? "" }
    },
    [place],
  )
  const before = asked.answer?.before
  const when = MOMENT.format(time)
  return (
    <>
      <div class="offers">
        {before && action !== "created" && (
          <button
            type="button"
            onClick={() => onRollBack({ title: `The file before ${when}`, path, at: before.id, snapshot: null })}
          >
            <Undo2 aria-hidden /> Restore the file as it was before
          </button>
        )}
        <button
          type="button"
          onClick={() => onRollBack({ title: `The soul as of ${when}`, path: null, at: id, snapshot: null })}
        >
          <RotateCcw aria-hidden /> Roll the soul back to here
        </button>
      </div>
      <Await asked={asked}>
        {({ patch }) =>
          patch === null ? (
            <p class="notice">This stands for all earlier changes of the file, which are no longer kept one by one.</p>
          ) : (
            <Difference patch={patch} />
          )
        }
      </Await>
    </>
  )
}

function OfSnapshot({ entry: { id, name, files, message }, onRollBack }: DetailProps<Snapshot>) {
  return (
    <>
      {message && <p>{message}</p>}
      <p>It keeps {counted(files, "file")}. You see what differs from now before anything is changed.</p>
      <div class="offers">
        <button
          type="button"
          onClick={() => onRollBack({ title: `The soul in the snapshot ${name}`, path: null, at: null, snapshot: id })}
        >
          <RotateCcw aria-hidden /> Roll the soul back to here
        </button>
      </div>
    </>
  )
}

function NewSnapshot({ onClose }: { onClose(): void }) {
  const { ask } = useHost()
  const [name, setName] = useState("")
  const { attempt, isBusy, problem } = useAttempt()
  async function take(event: Event) {
    event.preventDefault()
    if (await attempt(() => ask("TakeSnapshot", { name: name.trim(), message: "", changelog: "", scores: {} })))
      onClose()
  }
  return (
    <Sheet
      title="Take a snapshot"
      subtitle="It keeps the whole soul as it is now, even after its history is folded."
      onClose={onClose}
      action={
        <button type="submit" form="snapshot" class="primary" disabled={isBusy || !name.trim()}>
          Take it
        </button>
      }
    >
      <form id="snapshot" onSubmit={take}>
        <label class="field">
          Name
          <input value={name} autocomplete="off" onInput={(event) => setName(event.currentTarget.value)} />
        </label>
      </form>
      <Problem>{problem}</Problem>
    </Sheet>
  )
}
