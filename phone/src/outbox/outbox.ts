/**
 * The phone's messages, from the first keystroke until a node has them.
 *
 * A message is offered until a node says that it has it, always with the same postmark, so it is logged once whichever
 * tab offers it to whichever node. Each offer is counted before it is made, and a refusal takes back only its
 * own. Nothing is offered before the phone is in step, and so has heard of each forget.
 */

import type { Hex } from "../bytes.ts"
import { sortedBy } from "../crdt/strings.ts"
import { UnreachableError, UserError } from "../errors.ts"
import type { Ask } from "../node/requests.ts"
import type { Catalog } from "../replica/catalog.ts"
import type { Database } from "../replica/database.ts"
import { rulesSince, scrub } from "../replica/scrub.ts"
import type { Letter, Outbox, Outgoing } from "../types.ts"
import { checkLetter, joined, postmark, saying } from "./postmark.ts"
import { type Kept, type Posted, Shelf } from "./shelf.ts"

const DRAFT = "draft"
const BLANK: Kept = { text: "", attachments: [], rules: [] }
const RETRY_MS = 2000
const TAKEN_LISTED_MS = 15_000

const SCRUBBED = "Something in this message has been forgotten, so it is not sent. Take it back to use the rest."
const TOO_LATE = "A computer may have this message already, so it cannot be taken back."

interface Host {
  database: Database
  catalog: Catalog
  /** This phone's id. */
  device: string
  ask: Ask
  turn<T>(job: () => Promise<T>): Promise<T>
  isInReach(): boolean
  isInStep(): boolean
  /** Asks for a turn that calls `tidy`. */
  wake(): void
}

export class PhoneOutbox implements Outbox {
  private readonly shelf: Shelf
  private typed = BLANK
  private isTypedStored = true
  /** They hold until the connection ends, since the next may lead to another node. */
  private readonly refusals = new Map<string, string>()
  private readonly taken = new Map<string, Posted>()
  private isHandingOver = false
  private hasErased = false

  constructor(private readonly host: Host) {
    this.shelf = new Shelf(host.database)
  }

  draft(): Letter {
    return { text: this.typed.text, attachments: this.typed.attachments }
  }

  setDraft(draft: Letter): Promise<void> {
    this.type(this.begun(draft))
    return this.host.turn(() => this.storeDraftWith({}))
  }

  messages(): Outgoing[] {
    return [...this.taken.values(), ...this.queue()].map(({ text, attachments, postmark, offers, isScrubbed }) => {
      const { origin: id, timeMs } = postmark
      const state = this.taken.has(id) ? "taken" : offers ? "offered" : "waiting"
      return { id, text, attachments, timeMs, state, refusal: isScrubbed ? SCRUBBED : this.refusals.get(id) }
    })
  }

  async send(letter: Letter, seenApproval?: string): Promise<void> {
    checkLetter(letter)
    const kept = this.begun({ ...letter, text: letter.text.trim() })
    const mark = postmark(this.host.device, seenApproval)
    this.type(BLANK)
    try {
      await this.host.turn(() => {
        const number = (this.queue().at(-1)?.number ?? 0) + 1
        return this.storeDraftWith({ [mark.origin]: { ...kept, postmark: mark, number } })
      })
    } catch (error) {
      this.type(this.before(kept))
      throw error
    }
    this.host.wake()
  }

  takeBack(id: string): Promise<void> {
    return this.host.turn(async () => {
      const message = this.queue().find(({ postmark }) => postmark.origin === id)
      if (!message || (message.offers && !this.refusals.has(id))) throw new UserError(TOO_LATE)
      await this.shelf.change({ [id]: null, [DRAFT]: this.before(message) })
      this.type(this.before(message)) // with what was typed meanwhile
    })
  }

  /** Whether a forget has reached any text here since this was last asked. */
  takeErasure(): boolean {
    const { hasErased } = this
    this.hasErased = false
    return hasErased
  }

  /** This and the next two are called in a turn. */
  async load(): Promise<void> {
    await this.shelf.load()
    if (this.isTypedStored) this.typed = this.shelf.letters.get(DRAFT) ?? BLANK
    await this.forget()
  }

  async copyTo(database: Database): Promise<void> {
    if (this.shelf.letters.size) await new Shelf(database).change(Object.fromEntries(this.shelf.letters))
  }

  /** Carry out new forget rules, and begin to hand over what can go. */
  async tidy(): Promise<void> {
    await this.forget()
    if (!this.host.isInReach()) this.refusals.clear()
    if (!this.isHandingOver && this.next()) void this.handOver()
  }

  private queue(): Posted[] {
    const posted = [...this.shelf.letters.values()].filter((letter) => "postmark" in letter)
    return sortedBy(posted, ({ number }) => number)
  }

  private next(): Posted | undefined {
    if (!this.host.isInStep() || this.host.catalog.isFrozen) return undefined
    return this.queue().find(({ postmark, isScrubbed }) => !isScrubbed && !this.refusals.has(postmark.origin))
  }

  private async handOver(): Promise<void> {
    this.isHandingOver = true
    try {
      // A link can be dead for a while before that is noticed. Only a node that answers is offered anything.
      await this.host.ask("AwaitWaiting", { known: [], timeout_s: 0 })
      while (await this.offerNext());
    } catch (error) {
      if (!(error instanceof UnreachableError)) for (const each of this.queue()) this.refuse(each, error)
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
    }
    this.isHandingOver = false
    this.host.wake()
  }

  /** False if there was none. */
  private async offerNext(): Promise<boolean> {
    const { ask, turn } = this.host
    const message = await turn(async () => {
      await this.forget()
      const next = this.next()
      if (next) await this.shelf.change({ [next.postmark.origin]: { ...next, offers: (next.offers ?? 0) + 1 } })
      return next
    })
    if (!message) return false
    const id = message.postmark.origin
    try {
      await ask("Say", await saying(message, message.postmark))
    } catch (error) {
      if (error instanceof UnreachableError || !(error instanceof UserError)) throw error
      await turn(async () => {
        const kept = this.queue().find(({ postmark }) => postmark.origin === id)
        if (kept) await this.shelf.change({ [id]: { ...kept, offers: kept.offers! - 1 } })
        this.refuse(message, error)
      })
      return true
    }
    await turn(async () => {
      const isKept = this.shelf.letters.has(id)
      await this.shelf.change({ [id]: null })
      if (isKept) this.taken.set(id, message)
    })
    setTimeout(() => this.taken.delete(id) && this.host.wake(), TAKEN_LISTED_MS)
    return true
  }

  private refuse({ postmark }: Posted, error: unknown): void {
    this.refusals.set(postmark.origin, error instanceof UserError ? error.message : `Sending failed: ${error}`)
  }

  private type(typed: Kept): void {
    this.typed = typed
    this.isTypedStored = false
  }

  /** Rules that have come since the last keystroke apply to it. Those before the first do not. */
  private begun({ text, attachments }: Letter): Kept {
    return { text, attachments, rules: this.typed.text ? this.typed.rules : this.currentRules }
  }

  private before(letter: Kept): Kept {
    return { ...joined(letter, this.typed), rules: letter.rules }
  }

  private async storeDraftWith(others: Record<string, Posted>): Promise<void> {
    const { typed } = this
    if (this.isTypedStored && !Object.keys(others).length) return
    await this.shelf.change({ ...others, [DRAFT]: typed.text || typed.attachments.length ? typed : null })
    this.isTypedStored = typed === this.typed
  }

  /** A message that a node may have goes whole, as it does there. */
  private async forget(): Promise<void> {
    this.typed = this.scrubbed(this.typed)
    for (const [id, message] of this.taken) if (this.scrubbed(message) !== message) this.taken.delete(id)
    for (const [id, letter] of this.shelf.letters) {
      const clean = this.scrubbed(letter)
      if (clean === letter) continue
      if (clean.text === letter.text || !("postmark" in clean)) await this.shelf.change({ [id]: clean })
      else await this.shelf.change({ [id]: clean.offers ? null : { ...clean, isScrubbed: true } })
    }
  }

  /** The same object if no rule has come since. */
  private scrubbed<T extends Kept>(letter: T): T {
    const fresh = rulesSince(this.host.catalog.book, letter.rules)
    if (!fresh.length) return letter
    const text = scrub(letter.text, "", fresh)
    if (text !== letter.text) this.hasErased = true
    return { ...letter, text, rules: [...letter.rules, ...fresh.map(({ id }) => id)] }
  }

  private get currentRules(): Hex[] {
    return [...this.host.catalog.book.rules.keys()]
  }
}
