/**
 * Reading and writing files, within what the soul allows: nothing that a rule hides is given out, nothing is written
 * while the soul is frozen, and a guarded file is never written. Use it only inside `Database.exclusive`.
 */

import { utf8 } from "../bytes.ts"
import { join, readStamp, type Stamp, sizeOf, writeStamp } from "../crdt/kind.ts"
import { syntaxOf } from "../crdt/tree/kind.ts"
import { UserError } from "../errors.ts"
import { folderOf, innerOf, pathIn } from "../paths.ts"
import type { Conflict } from "../types.ts"
import { type Catalog, visibleText } from "./catalog.ts"
import { holdsAxioms } from "./guarded.ts"
import type { DocumentHandle, Vector } from "./handle.ts"
import { keepLineEnds } from "./line-ends.ts"
import type { Replica } from "./replica.ts"
import type { Selection } from "./selection.ts"

const MARKER = ".soulchain"
const PATH_BYTES_MAX = 1024
const DEPTH_MAX = 64
const TEXT_BYTES_MAX = 8 << 20

const FROZEN = 'The soul is frozen. Run "soulchain thaw" on a computer.'
const AXIOMS = "This file holds the soul's axioms. Change it on a computer."
const GUARDED = "This file is guarded, so a change needs your approval. Change it on a computer."
const STRUCTURED = "This is a structured file, which the phone only reads. Change it on a computer."
const BINARY = "This file is not text. Change it on a computer."
const IGNORED =
  "This folder's .soulignore leaves this path out, so no computer would get the file. Change that file first."
const SKIPPED = "This file is not on this phone. Fetch it first."
const NO_UNDO = "This choice can no longer be undone. Edit the file instead."
const NO_RETURN = "This can no longer be undone here. Look in the file's history."
const FORGETTING = "Something in this file is being forgotten. Connect to a computer, and then try again."

export class Files {
  constructor(
    private readonly replica: Replica,
    private readonly catalog: Catalog,
    private readonly selection: Selection,
  ) {}

  async read(path: string): Promise<string | null> {
    if (!isPlain(path)) return null
    const { handle, hiding } = await this.catalog.open(path)
    return visibleText(handle, hiding)
  }

  async download(path: string): Promise<Blob | null> {
    if (!isPlain(path)) return null
    refuse(this.isSkipped(path) ? SKIPPED : null)
    const { handle, hiding } = await this.catalog.open(path)
    const content = hiding.length ? visibleText(handle, hiding) : handle.document.content
    if (content === null) return null
    if (typeof content === "string" || !("digest" in content)) return new Blob([content])
    // A blob for each part lets the browser move them to its disk.
    const blobs = []
    for await (const piece of this.replica.stream(handle.partsOf.get(content.digest) ?? []))
      blobs.push(new Blob([piece]))
    const whole = new Blob(blobs)
    if (whole.size !== content.size)
      throw new UserError(`The content of ${path} is missing. Save it again on a computer.`)
    return whole
  }

  whyReadOnly(path: string): string | null {
    const summary = [...this.catalog.summaries.values()].find((each) => each.path === path)
    if (summary?.traces.found.length) return FORGETTING
    return this.whyNoText(path) ?? (summary?.file?.isText === false ? BINARY : null)
  }

  /** The current version of a file that may be edited. */
  async base(path: string): Promise<DocumentHandle> {
    const { handle, hiding } = await this.catalog.open(path)
    refuse(hiding.length ? FORGETTING : this.whyNoText(path))
    refuse(handle.document.content && handle.document.text === null ? BINARY : null)
    return handle
  }

  /** Record that `base` was edited into `given`. */
  async save(base: DocumentHandle, given: string): Promise<void> {
    const { document, rows, path } = base
    const { knows } = this.catalog
    // The line ends are the file's own. A CR that its text has before one is part of that line.
    const text = document.text?.includes("\r\n") ? given.toWellFormed() : given.toWellFormed().replaceAll("\r\n", "\n")
    await this.catalog.refresh([]) // the soul may have been frozen since `base` was opened
    refuse(this.whyNoText(path))
    refuse(document.content && document.text === null ? BINARY : null)
    refuse(text.includes("\0") ? "The text holds a NUL character. Remove it, and save again." : null)
    refuse(utf8(text).length > TEXT_BYTES_MAX ? `The text exceeds ${TEXT_BYTES_MAX >> 20} MiB. Split it.` : null)
    if (text !== document.text) {
      await this.replica.edit(base, {
        knows,
        make: (stamp) => rows.write(join(document.save(text, stamp), keepLineEnds(base, text, stamp))),
      })
    }
  }

  /** This shows the user nothing, so it also works on a file in which some line is hidden. */
  async append(path: string, lines: string, heading?: string): Promise<void> {
    const { handle, hiding } = await this.catalog.open(path)
    refuse(hiding.some((rule) => rule.takesWhole(path)) ? FORGETTING : null)
    const above = handle.document.text || (heading ? `${heading}\n\n` : "")
    await this.save(handle, (above && ended(above)) + ended(lines))
  }

  /** Returns the undo, which holds a version and no text, so that it cannot bring back what is forgotten meanwhile. */
  async remove(path: string): Promise<() => Promise<void>> {
    const { handle, hiding } = await this.catalog.open(path)
    const { document, rows } = handle
    refuse(hiding.length ? FORGETTING : this.whyNoText(path))
    refuse(document.content ? null : "This file is gone already.")
    const before = new Map(handle.vector)
    await this.replica.edit(handle, { knows: this.catalog.knows, make: (stamp) => rows.write(document.delete(stamp)) })
    return () => this.bringBack(path, before)
  }

  private async bringBack(path: string, version: Vector): Promise<void> {
    const { handle, hiding } = await this.catalog.open(path)
    refuse(hiding.length ? FORGETTING : this.whyNoText(path))
    const { document, rows } = handle
    const past = (await handle.at(version))?.document
    if (!past || document.content) throw new UserError(NO_RETURN)
    await this.replica.edit(handle, {
      knows: this.catalog.knows,
      make: (stamp) => rows.write(document.revert(past, stamp)),
    })
  }

  async conflicts(path: string): Promise<Conflict[]> {
    const { handle, hiding } = await this.catalog.open(path)
    const { document } = handle
    return (hiding.length ? [] : document.conflicts()).map((conflict) => ({
      ...conflict,
      path,
      rivals: conflict.rivals.map(({ stamp, content }) => ({
        ...readStamp(stamp),
        text: document.textOf(content),
        sizeBytes: sizeOf(content),
      })),
      isResolvable: !this.whyNoRecord(path) && document.canResolve(conflict),
    }))
  }

  /** Returns the undo. */
  async resolve(path: string, id: string, choice: number | null): Promise<() => Promise<void>> {
    const { handle, hiding } = await this.catalog.open(path)
    const { document, rows } = handle
    refuse(hiding.length ? FORGETTING : this.whyNoRecord(path))
    const conflict = document.conflicts().find((each) => each.id === id)
    if (!conflict) throw new UserError("This conflict has been resolved or changed meanwhile. Look at the list again.")
    refuse(document.canResolve(conflict) ? null : STRUCTURED)
    const kept = choice === null ? document.content : conflict.rivals[choice]?.content
    if (kept === undefined) {
      throw new UserError(`This conflict has ${conflict.rivals.length} versions. Choose one of them.`)
    }
    const { knows } = this.catalog
    const before = new Map(handle.vector)
    await this.replica.edit(handle, {
      knows,
      make: (at) => rows.write(document.resolve(conflict, choice, at)),
    })
    const after = new Map(handle.vector)
    return () => this.reopen(path, id, before, after)
  }

  /** List a conflict again, given the versions before and after it was resolved. */
  private async reopen(path: string, id: string, before: Vector, after: Vector): Promise<void> {
    const { handle, hiding } = await this.catalog.open(path)
    refuse(hiding.length ? FORGETTING : this.whyNoRecord(path))
    const [past, resolved] = [await handle.at(before), await handle.at(after)]
    const conflict = past?.document.conflicts().find((each) => each.id === id)
    if (!past || !resolved || !conflict) throw new UserError(NO_UNDO)
    const { knows } = this.catalog
    if (past.document.isOfHeader(conflict)) {
      return this.replica.edit(resolved, {
        knows,
        make: (at) => resolved.rows.write(resolved.document.revert(past.document, at)),
      })
    }
    // Choose each rival in the version that had the conflict. Choices that know nothing of each other conflict again.
    for (const [choice, { stamp }] of conflict.rivals.entries()) {
      const base = past.fork()
      base.timeMs = Math.max(handle.timeMs, Date.now()) + choice // in their old order, so that the same one shows
      const underItsAuthor = (at: Stamp) => writeStamp(readStamp(at).timeMs, readStamp(stamp).device)
      await this.replica.edit(base, {
        knows,
        make: (at) => base.rows.write(base.document.resolve(conflict, choice, underItsAuthor(at))),
      })
    }
  }

  private whyNoText(path: string): string | null {
    if (syntaxOf(path)) return this.whyNoRecord(path) ?? STRUCTURED
    return this.whyNoRecord(path) ?? (this.catalog.isIgnored(path) ? IGNORED : null)
  }

  private whyNoRecord(path: string): string | null {
    if (!isPlain(path)) return `"${path}" is not a plain path inside the soul. Give one such as memory/note.md.`
    if (!this.catalog.folders.includes(folderOf(path)))
      return `The soul has no folder "${folderOf(path)}". Choose another.`
    if (holdsAxioms(path)) return AXIOMS
    if (this.catalog.isGuarded(path)) return GUARDED
    if (this.isSkipped(path)) return SKIPPED
    return this.catalog.isFrozen ? FROZEN : null
  }

  private isSkipped(path: string): boolean {
    return this.selection.files().some((file) => file.path === path)
  }
}

function isPlain(path: string): boolean {
  const inner = innerOf(path)
  const names = inner.split("/")
  if (pathIn(folderOf(path), inner) !== path) return false
  const isCanonical = path.isWellFormed() && path === path.normalize("NFC") && !path.includes("\0")
  const isInside = names[0] !== MARKER && !names.some((name) => ["", ".", ".."].includes(name))
  return isCanonical && isInside && names.length <= DEPTH_MAX && utf8(inner).length <= PATH_BYTES_MAX
}

function ended(text: string): string {
  return text.endsWith("\n") ? text : `${text}\n`
}

function refuse(reason: string | null): void {
  if (reason) throw new UserError(reason)
}
