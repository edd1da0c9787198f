/**
 * The soul as the screens see it. The phone is a device of its own: every call but `ask` works without a connection, and a
 * call that writes resolves once the change is durable here.
 *
 * A refusal is a `UserError`, whose message is fit to show. Paths are relative, with forward slashes. One in any
 * folder but the first begins with that folder's name, as in `work://MEMORY.md`.
 */

import type { Ask } from "./node/requests.ts"

export interface Soul {
  /** Every file, sorted by path. This opens no document. */
  files(): FileInfo[]
  /** A file's text with `\n` line ends, or null if there is no such file or it is not text. */
  read(path: string): Promise<string | null>
  /** Many texts at once, as for a search. Leaves out what `read` gives as null. */
  readAll(paths: string[]): Promise<Map<string, string>>
  /** Any file's bytes. Only this loads a large media file. */
  download(path: string): Promise<Blob | null>
  /** Ask for a skipped file. It arrives when a computer that holds it is in reach, and then stays in sync. */
  fetch(path: string): Promise<void>

  /** Why this path cannot be written here (frozen, guarded, a structured or binary file), or null if it can. */
  whyReadOnly(path: string): string | null
  /** Begin to edit a file, which need not exist, or go on with its draft that could not be saved. */
  edit(path: string): Promise<Draft>
  /** Make `text` the file's content as it is now. For text that was read earlier, use `edit`. */
  save(path: string, text: string): Promise<void>
  /** Add lines at the end. A new file starts with `heading` and a blank line, which devices that do the same share. */
  append(path: string, lines: string, heading?: string): Promise<void>
  /** Delete a file, which stays in history. Gives the undo. */
  remove(path: string): Promise<() => Promise<void>>
  /** Where a file that is gone from this path has been moved to, if that is known. */
  movedTo?(path: string): string | null

  /** What has been filled in under Remember, and not kept yet. A forget changes it, as an erasure. */
  captureDraft(): CaptureDraft | null
  setCaptureDraft(draft: CaptureDraft | null): Promise<void>

  readonly outbox: Outbox

  conflicts(): Promise<Conflict[]>
  /** Keep `rivals[choice]`, or with null what shows now. Gives the undo, after which the conflict is listed again. */
  resolve(conflict: Conflict, choice: number | null): Promise<() => Promise<void>>

  /** Have the connected node do something, once it has this phone's edits. What it changes arrives by sync. */
  ask: Ask

  /** The soul's devices by name, this one included. */
  devices(): Promise<Device[]>
  status(): Status
  /** Call `listener` after each change of files or of the status. Returns the function that stops it. */
  subscribe(listener: (change: Change) => void): () => void

  /** Try to connect now, without waiting for the next attempt. */
  reconnect(): void
  /**
   * Take the new words after a rotation, or the same ones after being retired, and give the soul to use from now on.
   * New words need the node in reach. Unsent edits and drafts go along, and a failure changes nothing.
   */
  rejoin(words: string): Promise<Soul>
  close(): Promise<void>
  /** Remove all but the capture draft from this browser. Edits that are not yet sent are lost; other devices keep all. */
  unpair(): Promise<void>
}

export interface FileInfo {
  path: string
  sizeBytes: number
  /** Of the latest change, in milliseconds since 1970. */
  timeMs: number
  /** The id of the device that made it. */
  device: string
  isText: boolean
  conflicts: number
  /** Set on large media whose content is not on this phone. Its `device` is not known. */
  absence?: "skipped" | "fetching"
}

/** A file as it was when opened. What other devices do meanwhile merges with the save, and is never undone by it. */
export interface Draft {
  readonly path: string
  /** What the editor is to show. A paste and a forget change it too, the latter as an erasure. */
  readonly text: string
  readonly isSaved: boolean
  /** Whether the text differs from the file as it was opened. */
  readonly isChanged: boolean
  /** What a forget has taken since the opening: some lines, or the file and the draft with it. */
  readonly forgotten: "lines" | "file" | null
  /** Take the editor's whole text, and store it. If the app ends before `save`, its next start saves it. */
  type(text: string): Promise<void>
  /** Like `type`, where lines were pasted, which may be from an old copy. Says what was guessed, if anything. */
  paste(text: string): Promise<Guess | null>
  /** Make the text, or this one, part of the file. May be called again and again. */
  save(text?: string): Promise<void>
  /** Take back all that was typed since the opening, saved or not, and close. */
  discard(): Promise<void>
  /** What is not saved stays a draft, and is saved as soon as it can be. */
  close(): void
}

export interface Guess {
  /**
   * `merged`: the paste was an old copy, and later changes were kept. `replaced`: it has taken the place of lines.
   * `scrubbed`: it held something that was forgotten, and those lines were left out.
   */
  outcome: "merged" | "replaced" | "scrubbed"
  /** The text if the guess was wrong. */
  otherwise: string
}

export interface CaptureDraft {
  text: string
  kind: "daily" | "episodic" | "semantic" | "emotional"
  isImportant: boolean
  /** Where it is to go, once the user has begun it. */
  folder?: string
}

/** Messages to the companion on their way to a node. The soul's listeners hear of each change of `messages`. */
export interface Outbox {
  /** What stands in the message field, and is attached to it. A forget changes it, as an erasure. */
  draft(): Letter
  setDraft(draft: Letter): Promise<void>
  /** Oldest first. */
  messages(): Outgoing[]
  /** Resolves once the message is safe here, and empties the draft. It is then handed to a node, once, with `Say`. */
  send(letter: Letter, seenApproval?: string): Promise<void>
  /** Puts a message before the draft. If a node may have it, that works only after a refusal, and just ends the offers. */
  takeBack(id: string): Promise<void>
}

export interface Letter {
  text: string
  attachments: Blob[]
}

export interface Outgoing extends Letter {
  /** The same as it will have in the log. */
  id: string
  timeMs: number
  /** `offered`: a node may have it. `taken`: one has, and the message is listed only until the log can have come. */
  state: "waiting" | "offered" | "taken"
  /** Why it has not gone, although a node was in reach. */
  refusal?: string
}

export interface Conflict {
  path: string
  id: string
  /** Such as "line 4", "self.mood", "whole file" or "overwritten by a save". */
  where: string
  /** Oldest first. `text` is null for binary content. */
  rivals: { timeMs: number; device: string; text: string | null; sizeBytes: number }[]
  /** False where only a computer can resolve it: inside a structured file, in a guarded file, or while frozen. */
  isResolvable: boolean
}

export interface Device {
  /** 16 hex digits. */
  id: string
  name: string
  isThis: boolean
  /** Whether it is the node at the other end of the connection. */
  isConnected: boolean
  /** Where it serves the app, and so where a phone can sync with it. */
  site?: { origin: string; hasOwnAuthority: boolean }
}

/**
 * `refused`: the node answers but does not accept the token, which is another soul's or has been rotated.
 * `retired`: another device has retired this one, which therefore does not connect.
 * `wiped`: the browser, or another tab, has taken the storage away. Nothing works until the page is loaded again.
 */
export type Connection = "offline" | "connecting" | "syncing" | "synced" | "refused" | "retired" | "wiped"

export interface Status {
  connection: Connection
  /** Set in the desktop's page, whose connection is that to its own computer's node. */
  isDesktop?: true
  /** When this phone was last in step with a node; null until the first sync is complete. */
  syncedMs: number | null
  /** The edits of files that no node has acknowledged yet. */
  unsent: { count: number; paths: string[] }
  /** The files with typed text that could not be saved, and no open editor. */
  drafts: string[]
  hasConflicts: boolean
  isFrozen: boolean
  /** Whether one node refused the words, though another accepts them. `problems` names it. */
  isRefusedBySome?: boolean
  /** Whether another device has this one's name, as when a phone is paired again after its storage was wiped. */
  hasNamesake?: boolean
  /** The names of the soul's folders, the first one first. */
  folders: string[]
  /** Sentences for the user, such as that storage is full or a change cannot be read. */
  problems: string[]
}

export interface Change {
  /** The files that changed or went. Empty if only the status or the devices did. */
  paths: string[]
  /** Something was forgotten: drop every copy of these files' text, such as a search index or an open editor. */
  isErasure: boolean
  /** Set when new forget rules have come. Gives typed text less the lines that they take. */
  scrub?(typed: string): Promise<string>
}
