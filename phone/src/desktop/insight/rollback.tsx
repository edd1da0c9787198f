/** The preview of a rollback. Nothing is written before the owner has seen it, and said yes. */

import { useState } from "preact/hooks"
import type { Restoration } from "../../node/owner.ts"
import { useFollowed } from "../../ui/asking.ts"
import { useAttempt, useSession } from "../../ui/hooks.ts"
import { counted } from "../../ui/model/formatting.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Difference } from "../../ui/parts/difference.tsx"
import { Sheet } from "../../ui/parts/sheet.tsx"
import { Await } from "./parts.tsx"

const FILES_AT_ONCE = 100
const OPEN_FILES_MAX = 5

/** A file or, with no path, the whole soul, at a time or a change, or in a snapshot. */
export interface Target {
  title: string
  path: string | null
  at: string | null
  snapshot: string | null
}

export function Rollback({ target, onClose }: { target: Target; onClose(done?: Restoration): void }) {
  const { soul } = useSession()
  const { title, ...moment } = target
  const preview = useFollowed((signal) => soul.ask("Restore", { ...moment, is_preview: true }, signal))
  const { attempt, isBusy, problem } = useAttempt()
  const count = preview.answer ? preview.answer.changed.length + preview.answer.deleted.length : 0
  const rollBack = () => attempt(async () => onClose(await soul.ask("Restore", { ...moment, is_preview: false })))
  return (
    <Sheet
      title={title}
      subtitle="This is a new change, which reaches all your devices."
      isTall
      onClose={() => onClose()}
      action={
        <button type="button" class="primary" disabled={!count || isBusy} onClick={rollBack}>
          {count ? `Change ${counted(count, "file")}` : "Change nothing"}
        </button>
      }
    >
      <Problem>{problem}</Problem>
      <Await asked={preview}>
        {({ changed, deleted, unreachable }) => (
          <>
            {!count && <p class="notice">Nothing would change.</p>}
            <Files title="Deleted" paths={deleted} target={target} isOpen={count <= OPEN_FILES_MAX} />
            <Files title="Put back as they were" paths={changed} target={target} isOpen={count <= OPEN_FILES_MAX} />
            <Files title="Left alone, since their history does not reach back that far" paths={unreachable} />
          </>
        )}
      </Await>
    </Sheet>
  )
}

function Files({ title, paths, ...rest }: { title: string; paths: string[]; target?: Target; isOpen?: boolean }) {
  const [limit, setLimit] = useState(FILES_AT_ONCE)
  if (!paths.length) return null
  return (
    <div>
      <h3>
        {title} ({paths.length.toLocaleString("en")})
      </h3>
      <ul>
        {paths.slice(0, limit).map((path) => (
          <li key={path}>{rest.target ? <File target={{ ...rest.target, path }} isOpen={!!rest.isOpen} /> : path}</li>
        ))}
      </ul>
      {paths.length > limit && (
        <button type="button" onClick={() => setLimit(limit + FILES_AT_ONCE)}>
          Show more
        </button>
      )}
    </div>
  )
}

function File({ target, isOpen: isOpenAtFirst }: { target: Target; isOpen: boolean }) {
  const [isOpen, setOpen] = useState(isOpenAtFirst)
  return (
    <details open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{target.path}</summary>
      {isOpen && <Effect target={target} />}
    </details>
  )
}

function Effect({ target: { path, at, snapshot } }: { target: Target }) {
  const { soul } = useSession()
  const asked = useFollowed((signal) =>
    soul.ask("Diff", { path, since: at, snapshot, until: null, until_snapshot: null }, signal),
  )
  return <Await asked={asked}>{([found]) => <Difference patch={reversed(found?.patch ?? "")} />}</Await>
}

/** The node compares the past with the present, and a rollback goes the other way. */
function reversed(patch: string): string {
  const lines = patch.split("\n").slice(2)
  const turned: string[] = []
  let added: string[] = []
  for (const line of lines) {
    if (line.startsWith("-")) added.push(`+${line.slice(1)}`)
    else if (line.startsWith("+")) turned.push(`-${line.slice(1)}`)
    else {
      for (const each of added) turned.push(each)
      turned.push(line.replace(/^@@ -(\S+) \+(\S+)/, "@@ -$2 +$1"))
      added = []
    }
  }
  return turned.concat(added).join("\n")
}
