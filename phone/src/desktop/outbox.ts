/** On a desktop the node is at hand, so nothing waits: a message that it does not take stays in the field. */

import { UnreachableError, UserError } from "../errors.ts"
import type { Ask } from "../node/requests.ts"
import { checkLetter, joined, type Postmark, postmark, saying } from "../outbox/postmark.ts"
import type { Letter, Outbox, Outgoing } from "../types.ts"
import type { Slot } from "./slot.ts"

const STOPPED = "The node is not running, so the message is still here. Start the node, and send it again."

export class DesktopOutbox implements Outbox {
  private attachments: Blob[] = []
  /** The node may have this one. Sent again unchanged, it keeps its postmark, and so is logged once. */
  private doubtful: { letter: Letter; mark: Postmark } | null = null

  constructor(
    private readonly ask: Ask,
    private readonly field: Slot,
  ) {}

  get isSafe(): boolean {
    return this.field.isSafe && !this.attachments.length
  }

  draft(): Letter {
    return { text: this.field.text, attachments: this.attachments }
  }

  /** While the node is stopped, the tab holds it for the next. */
  async setDraft({ text, attachments }: Letter): Promise<void> {
    this.attachments = attachments
    await this.field.set(text, "").catch((error) => {
      if (!(error instanceof UnreachableError)) throw error
    })
  }

  messages(): Outgoing[] {
    return []
  }

  async send(letter: Letter, seenApproval?: string): Promise<void> {
    checkLetter(letter)
    const mark = this.doubtful && isSame(this.doubtful.letter, letter) ? this.doubtful.mark : postmark("", seenApproval)
    const emptied = this.setDraft({ text: "", attachments: [] })
    try {
      await this.ask("Say", await saying(letter, mark))
      this.doubtful = null
    } catch (error) {
      this.doubtful = { letter, mark }
      await this.setDraft(joined(letter, this.draft()))
      throw error instanceof UnreachableError ? new UserError(STOPPED) : error
    } finally {
      await emptied
    }
  }

  takeBack(): Promise<void> {
    return Promise.reject(new UserError("The node has this message already, so it cannot be taken back."))
  }
}

function isSame(one: Letter, other: Letter): boolean {
  const [ones, others] = [one.attachments, other.attachments]
  return one.text === other.text && ones.length === others.length && ones.every((file, at) => file === others[at])
}
