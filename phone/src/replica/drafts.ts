/**
 * All text that is being typed: the open editors, those that an earlier run left, and the capture.
 *
 * A draft goes only when it is saved, discarded or forgotten. Unless a method says otherwise, call it in a turn.
 */

import type { Hex } from "../bytes.ts"
import { compare } from "../crdt/strings.ts"
import { UserError } from "../errors.ts"
import type { CaptureDraft } from "../types.ts"
import type { Database } from "./database.ts"
import { DraftStore, type Stored, type StoredCapture } from "./draft-store.ts"
import { Editor, type Host } from "./editor.ts"
import { rulesSince, scrub } from "./scrub.ts"

const CAPTURE = "capture"

export class Drafts {
  private captured: StoredCapture | null = null
  private isCaptureStored = true
  private hasErased = false
  private readonly editors = new Set<Editor>()

  constructor(private readonly host: Host) {}

  get capture(): CaptureDraft | null {
    if (!this.captured) return null
    const { rules: _, ...draft } = this.captured
    return draft
  }

  /** This takes its own turn. */
  setCapture(draft: CaptureDraft | null): Promise<void> {
    this.captured = draft && { ...draft, rules: this.withCurrentRules(this.captured?.rules ?? []) }
    this.isCaptureStored = false
    return this.host.turn(() => this.storeCapture())
  }

  /** The files whose draft could not be saved. */
  waiting(): string[] {
    return [...new Set(this.closed().flatMap(({ path, isSaved }) => (isSaved ? [] : path)))].sort(compare)
  }

  /** Whether a forget has reached a draft since this was last asked. */
  takeErasure(): boolean {
    const { hasErased } = this
    this.hasErased = false
    return hasErased
  }

  async load(): Promise<void> {
    const { store } = this.host
    await store.load()
    if (this.isCaptureStored) this.captured = (store.all.get(CAPTURE) as StoredCapture | undefined) ?? null
    await this.forget()
  }

  /** Take over the drafts that an earlier run left. */
  async recover(): Promise<void> {
    for (const [id, stored] of [...this.host.store.all]) {
      if (!("path" in stored)) continue
      const editor = await Editor.restore(this.host, id, stored)
      if (editor) this.editors.add(editor)
      else await this.host.store.remove(id)
    }
    await this.tidy()
  }

  async edit(path: string): Promise<Editor> {
    await this.tidy()
    const editor =
      this.closed().find((each) => each.path === path) ?? new Editor(this.host, await this.host.files.base(path))
    editor.isOpen = true
    this.editors.add(editor)
    return editor
  }

  /** Carry out new forget rules, and save the closed drafts that can be. */
  async tidy(): Promise<void> {
    await this.forget()
    for (const editor of this.closed()) {
      try {
        if (editor.forgotten !== "file") await editor.commit()
        this.editors.delete(editor)
      } catch (error) {
        if (!(error instanceof UserError)) throw error // it waits, and its editor tells why
      }
    }
  }

  async copyTo(database: Database): Promise<void> {
    const copy = new DraftStore(database)
    for (const [id, stored] of this.host.store.all) await copy.put(id, stored)
  }

  async copyCaptureTo(database: Database): Promise<void> {
    if (this.captured) await new DraftStore(database).put(CAPTURE, this.captured)
  }

  private closed(): Editor[] {
    return [...this.editors].filter(({ isOpen }) => !isOpen)
  }

  private async storeCapture(): Promise<void> {
    const { captured, host } = this
    if (this.isCaptureStored) return
    await (captured ? host.store.put(CAPTURE, captured) : host.store.remove(CAPTURE))
    this.isCaptureStored = captured === this.captured
  }

  /** The stored drafts include those of other tabs. */
  private async forget(): Promise<void> {
    const { store } = this.host
    for (const editor of this.editors) if (editor.forget()) this.hasErased = true
    const captured = this.captured && this.scrubbed(this.captured)
    if (captured !== this.captured) this.hasErased = true
    this.captured = captured
    for (const [id, stored] of [...store.all]) {
      const clean = this.scrubbed(stored)
      if (clean !== stored) await (clean ? store.put(id, clean) : store.remove(id))
    }
  }

  /** The same object if no rule has come since it was stored, and null if its file is forgotten. */
  private scrubbed<T extends Stored>(draft: T): T | null {
    const fresh = rulesSince(this.host.catalog.book, draft.rules)
    if (!fresh.length) return draft
    const rules = this.withCurrentRules(draft.rules)
    if (!("path" in draft)) return { ...draft, rules, text: scrub(draft.text, "", fresh) }
    const { path, text, saved } = draft
    if (fresh.some((rule) => rule.takesWhole(path))) return null
    return { ...draft, rules, text: scrub(text, path, fresh), saved: scrub(saved, path, fresh), version: null }
  }

  private withCurrentRules(known: Hex[]): Hex[] {
    return [...new Set([...known, ...this.host.catalog.book.rules.keys()])]
  }
}
