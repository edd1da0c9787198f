/**
 * A file as it was when the user opened it. Each key goes to the node, which keeps it with the version that it was made
 * from, and each save is a change to that version. So a save undoes nothing that came since.
 */

import { UserError } from "../errors.ts"
import { merge, surplus, union } from "../lines.ts"
import type { Draft, Guess } from "../types.ts"
import type { DesktopAsk, TypedText } from "./requests.ts"
import { Turns } from "./waiting.ts"

export class NodeDraft implements Draft {
  text: string
  forgotten: Draft["forgotten"] = null
  isOpen = true
  private original: string
  /** Null for a draft that an earlier tab left, until it is saved. */
  private saved: string | null
  /** What the node is known to have, saved or not. */
  private safe: string
  private readonly turns = new Turns()
  private keeping: Promise<void> | null = null

  private constructor(
    private readonly ask: DesktopAsk,
    private kept: TypedText,
    private readonly onClose: () => void,
  ) {
    this.text = this.original = this.saved = this.safe = kept.text
  }

  static async begin(ask: DesktopAsk, path: string, onClose: () => void): Promise<NodeDraft> {
    return new NodeDraft(ask, await ask("BeginDraft", { path }), onClose)
  }

  /** One that an earlier tab left. */
  static recovered(ask: DesktopAsk, kept: TypedText, onClose: () => void): NodeDraft {
    return Object.assign(new NodeDraft(ask, kept, onClose), { saved: null, isOpen: false })
  }

  get id(): string {
    return this.kept.id
  }

  get path(): string {
    return this.kept.path
  }

  get isSaved(): boolean {
    return this.text === this.saved || this.forgotten === "file"
  }

  get isChanged(): boolean {
    return this.saved === null || this.text !== this.original
  }

  /** Whether closing the tab now would lose nothing. */
  get isSafe(): boolean {
    return this.text === this.safe || this.forgotten === "file"
  }

  type(text: string): Promise<void> {
    this.text = text
    // Keys that are pressed while one request waits for its turn share it.
    this.keeping ??= this.turns.take(async () => {
      this.keeping = null
      const { text } = this
      await this.ask("KeepDraft", { draft: { ...this.kept, text: text.toWellFormed() } })
      this.safe = text
    })
    return this.keeping
  }

  async paste(after: string): Promise<Guess | null> {
    const before = this.text.trim() ? this.text : this.original // it may have been cleared for the paste
    await this.type(after)
    return surplus(before, after).length ? { outcome: "replaced", otherwise: union(after, before) } : null
  }

  save(given?: string): Promise<void> {
    if (given !== undefined) this.text = given
    return this.turns.take(async () => {
      if (this.forgotten === "file") throw new UserError("This file was forgotten, and its draft with it.")
      const { text } = this
      if (text === this.saved && text === this.safe) return
      if (this.saved === null && text === this.safe && !this.isOpen) {
        await this.ask("CommitKeptDraft", { id: this.id }) // its own tab may have gone on with it
        this.saved = text
        return
      }
      const base = await this.ask("CommitDraft", { draft: { ...this.kept, text: text.toWellFormed() } })
      this.kept = { ...this.kept, base }
      this.saved = this.safe = text
    })
  }

  async discard(): Promise<void> {
    if (this.saved !== null && this.saved !== this.original) await this.save(this.original)
    else await this.turns.take(() => this.ask("DropDraft", { id: this.id }))
    this.saved = this.safe = this.text
    this.close()
  }

  close(): void {
    this.isOpen = false
    this.onClose()
  }

  /**
   * Take out what has been forgotten. The old version may be gone with it, so the draft moves to the file as it is,
   * and where it is.
   */
  forget(movedTo: string | null): Promise<void> {
    return this.turns.take(async () => {
      const { path, text, saved, original, kept } = this
      const texts = [text, saved ?? "", original].map((each) => each.toWellFormed())
      const clean = await this.ask("ScrubTexts", { path, texts, forgets: kept.forgets })
      if (!clean) {
        this.forgotten = "file"
        this.text = this.original = this.saved = this.safe = ""
        return
      }
      const [cleanText, cleanSaved, cleanOriginal] = clean as [string, string, string]
      if (cleanText !== text) this.forgotten = "lines"
      if (saved === null) {
        this.text = this.original = this.safe = merge(text, this.text, cleanText)
        return
      }
      const now = await this.ask("BeginDraft", { path: movedTo ?? path })
      this.text = merge(cleanSaved, merge(text, this.text, cleanText), now.text)
      this.original = merge(cleanSaved, cleanOriginal, now.text)
      this.saved = this.safe = now.text
      this.kept = { ...now, forgets: kept.forgets }
      if (!this.isSaved) await this.ask("KeepDraft", { draft: { ...this.kept, text: this.text.toWellFormed() } })
      await this.ask("DropDraft", { id: kept.id })
    })
  }
}
