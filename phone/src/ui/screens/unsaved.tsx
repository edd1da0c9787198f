/** The files with typed text that no save has taken yet. */

import { useSession } from "../hooks.ts"

export function UnsavedDrafts() {
  const { status, openFile } = useSession()
  if (!status.drafts.length) return null
  return (
    <section>
      <h2>Drafts that could not be saved</h2>
      {status.drafts.map((path) => (
        <button key={path} type="button" onClick={() => openFile(path)}>
          {path}
        </button>
      ))}
    </section>
  )
}
