/** The requests with which the owner corrects, erases and goes back. */

export interface FileChange {
  id: string
  path: string
  device: string
  time: Date
  action: "created" | "edited" | "deleted" | "folded"
  added: number
  removed: number
}

export interface Difference {
  path: string
  action: "created" | "edited" | "deleted"
  patch: string
}

export interface Restoration {
  is_done: boolean
  changed: string[]
  deleted: string[]
  unreachable: string[]
  undo_at: Date
}

type Optional<Names extends string> = Record<Names, string | null>

export interface OwnerRequests {
  ListChanges(fields: { path: string | null; limit: number }): FileChange[]
  Diff(fields: Optional<"path" | "since" | "until" | "snapshot" | "until_snapshot">): Difference[]
  Restore(fields: Optional<"path" | "at" | "snapshot"> & { is_preview: boolean }): Restoration
}
