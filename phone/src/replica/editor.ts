/**
 * A file as it was when the user opened it. Each save is a change to that version, so it undoes nothing that came since.
 *
 * What is typed is stored at once, with the version that it was made from. Where that version is gone, as after a
 * forget, the change is merged line by line into the file as it is.
 */

import { type Hex, hex, random } from "../bytes.ts"
import { UserError } from "../errors.ts"
import { merge } from "../lines.ts"
import type { Position } from "../protocol/records.ts"
import type { Draft, Guess } from "../types.ts"
import type { Catalog } from "./catalog.ts"
import type { DraftStore, StoredEdit } from "./draft-store.ts"
import type { Files } from "./files.ts"
import { type DocumentHandle, includes, positionOf, type Vector } from "./handle.ts"
import { judgePaste } from "./pastes.ts"
import type { Rule } from "./rules.ts"
import { rulesSince, scrub } from "./scrub.ts"

const ID_BYTES = 8
const FORGOTTEN = "This file was forgotten on another device, and its draft with it."

/** What drafts need of the phone. */
export interface Host {
  store: DraftStore
  files: Files
  catalog: Catalog
  device: Hex
  turn<T>(job: () => Promise<T>): Promise<T>
  /** A turn that makes records. */
  write<T>(job: () => Promise<T>): Promise<T>
}

export class Editor implements Draft {
  readonly path: string
  text: string
  forgotten: Draft["forgotten"] = null
  isOpen = true
  private original: string
  private saved: string
  private base: DocumentHandle | null
  private readonly openedAt: Vector
  private readonly knownRules: Hex[]
  /** The rules that have come since the opening. Whatever is typed here may repeat their subject. */
  private readonly newRules: Rule[] = []
  /** What the store was last given. */
  private stored: StoredEdit | null = null
  private storing: Promise<void> | null = null

  constructor(
    private readonly host: Host,
    current: DocumentHandle,
    readonly id = hex(random(ID_BYTES)),
  ) {
    this.path = current.path
    this.text = this.original = this.saved = current.document.text ?? ""
    this.base = current.fork()
    this.openedAt = new Map(current.vector)
    this.knownRules = [...host.catalog.book.rules.keys()]
  }

  /** The closed editor of a stored draft, or null if that has been saved. */
  static async restore(host: Host, id: string, stored: StoredEdit): Promise<Editor | null> {
    const { handle } = await host.catalog.open(stored.path)
    if (includes(handle.vector, stored.next)) return null
    const { text, saved, version } = stored
    const base = version && (await handle.at(new Map(version)))
    return Object.assign(new Editor(host, handle, id), { text, saved, original: saved, base, stored, isOpen: false })
  }

  get isSaved(): boolean {
    return this.text === this.saved || this.cleanText === this.saved
  }

  get isChanged(): boolean {
    return this.text !== this.original
  }

  type(text: string): Promise<void> {
    this.text = text
    // Keys that are pressed while one write waits for its turn share it.
    this.storing ??= this.host
      .turn(() => {
        this.storing = null
        return this.store()
      })
      .catch((error) => {
        this.storing = null
        throw error
      })
    return this.storing
  }

  paste(after: string): Promise<Guess | null> {
    const before = this.text.trim() ? this.text : this.original // it may have been cleared for the paste
    this.text = after
    return this.host.turn(async () => {
      const { catalog, device } = this.host
      const { handle } = await catalog.open(this.path)
      const history = handle.applied.filter((record) => includes(this.openedAt, positionOf(record)))
      const [text, guess] = await judgePaste(handle, device, { before, after, history })
      const returning = [...catalog.book.rules.values()].filter((rule) => !rule.countIn(this.path, before))
      const clean = scrub(text, this.path, returning)
      this.text = scrub(merge(after, this.text, clean), this.path, this.newRules)
      await this.store()
      return clean === text ? guess : { outcome: "scrubbed", otherwise: text }
    })
  }

  save(text?: string): Promise<void> {
    if (text !== undefined) this.text = text
    return this.host.write(() => this.commit())
  }

  async discard(): Promise<void> {
    await this.save(this.original)
    this.close()
  }

  close(): void {
    this.isOpen = false
  }

  /** Save. Call it in a turn. */
  async commit(): Promise<void> {
    await this.catchUp()
    if (this.forgotten === "file") throw new UserError(FORGOTTEN)
    if (!this.isSaved) await this.record(this.cleanText)
    await this.store()
  }

  /** Carry out the rules that have come, and say whether there were any. */
  forget(): boolean {
    const { path, newRules } = this
    const rules = rulesSince(this.host.catalog.book, [...this.knownRules, ...newRules.map(({ id }) => id)])
    if (!rules.length) return false
    newRules.push(...rules)
    const isWhole = rules.some((rule) => rule.takesWhole(path))
    const clean = (text: string) => (isWhole ? "" : scrub(text, path, rules))
    const text = clean(this.text)
    if (isWhole) this.forgotten = "file"
    else if (text !== this.text) this.forgotten ??= "lines"
    ;[this.text, this.saved, this.original] = [text, clean(this.saved), clean(this.original)]
    this.stored &&= { ...this.stored, text: clean(this.stored.text), saved: this.saved }
    this.base = null // it may keep the subject out of sight
    return true
  }

  private get cleanText(): string {
    return scrub(this.text, this.path, this.newRules)
  }

  private async record(text: string): Promise<void> {
    const { files } = this.host
    const base = this.base ?? (await files.base(this.path)).fork()
    const merged = this.base ? text : merge(this.saved, text, base.document.text ?? this.saved)
    // If the app ends right after the record is made, its next start must not make it again.
    if (this.stored && this.stored.next[0] !== base.writer) await this.store(nextPosition(base))
    const unchanged = this.base?.fork() ?? null
    try {
      await files.save(base, merged)
    } catch (error) {
      this.base = unchanged
      throw error
    }
    this.saved = text
    this.base = merged === text ? base : null
  }

  private async store(next?: Position): Promise<void> {
    await this.catchUp()
    const { store, catalog } = this.host
    const { id, path, saved, base } = this
    if (this.isSaved || this.forgotten === "file") {
      await store.remove(id)
      this.stored = null
      return
    }
    next ??= base ? nextPosition(base) : [id, 1]
    const version = base && [...base.vector]
    const stored = { path, text: this.cleanText, saved, version, next, rules: [...catalog.book.rules.keys()] }
    await store.put(id, stored)
    this.stored = stored
  }

  private async catchUp(): Promise<void> {
    await this.host.catalog.refresh([])
    this.forget()
    // A tab that starts saves all stored drafts, this one too.
    if (this.stored && !this.host.store.all.has(this.id)) {
      ;[this.saved, this.base, this.stored] = [this.stored.text, null, null]
    }
  }
}

function nextPosition({ writer, vector }: DocumentHandle): Position {
  return [writer, (vector.get(writer) ?? 0) + 1]
}
