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

export interface Subject {
  kind: "text" | "entity" | "path"
  subject: string
}

export interface Finding {
  path: string
  where: string
  text: string
  is_derived: boolean
}

export interface Forgetting {
  findings: Finding[]
  unconfirmed: string[]
  notices: string[]
}

export interface Proposal {
  id: string
  kind: string
  path: string
  device: string
  time: Date
  summary: string
}

export interface Belief {
  id: string
  kind: string
  about: string
  text: string
  quote: string
  since: Date
}

type Optional<Names extends string> = Record<Names, string | null>
type Observations = { folder: string; items: [entity: string, observations: string[]][] }

export interface OwnerRequests {
  ListChanges(fields: { path: string | null; limit: number }): FileChange[]
  Diff(fields: Optional<"path" | "since" | "until" | "snapshot" | "until_snapshot">): Difference[]
  Restore(fields: Optional<"path" | "at" | "snapshot"> & { is_preview: boolean }): Restoration
  MoveFile(fields: { path: string; to: string }): null
  Forget(fields: Subject & { reason: string; is_substring: boolean; is_confirmed: boolean }): Forgetting
  AddObservations(fields: Observations): string[][]
  DeleteObservations(fields: Observations): string[][]
  ReplaceObservation(fields: { folder: string; entity: string; old: string; new: string }): null
  ListSyncedProposals(fields: Record<string, never>): Proposal[]
  DiffProposal(fields: { proposal_id: string }): string
  DecideSyncedProposal(fields: { proposal_id: string; is_approved: boolean; diff: string }): null
  ListBeliefs(fields: { with_past: boolean }): Belief[]
  CorrectBelief(fields: { belief: string; text: string }): Belief
  WithdrawBelief(fields: { belief: string }): Belief
  NameMood(fields: { folder: string }): string | null
  RenameDevice(fields: { device: string; name: string }): string
  RetireDevice(fields: { device: string }): string
}
