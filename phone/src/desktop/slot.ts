/** Typed text that is meant for no file, such as the capture. The node keeps it, and a forget reaches it there. */

import { merge } from "../lines.ts"
import type { DesktopAsk, TypedText } from "./requests.ts"
import { Turns } from "./waiting.ts"

export class Slot {
  text = ""
  /** Whatever belongs with the text. Empty while the slot is. */
  details = ""
  isSafe = true
  private forgets: string[] = []
  private readonly turns = new Turns()

  constructor(
    private readonly ask: DesktopAsk,
    private readonly id: string,
  ) {}

  load(drafts: TypedText[]): void {
    const kept = drafts.find(({ id }) => id === this.id)
    if (kept && this.isSafe) [this.text, this.details, this.forgets] = [kept.text, kept.base, kept.forgets]
  }

  set(text: string, details: string): Promise<void> {
    ;[this.text, this.details, this.isSafe] = [text, details, false]
    return this.flush()
  }

  flush(): Promise<void> {
    return this.turns.take(async () => {
      const { id, text, details, forgets } = this
      if (this.isSafe) return
      const draft = { id, path: "", text: text.toWellFormed(), base: details, forgets }
      await (text || details ? this.ask("KeepDraft", { draft }) : this.ask("DropDraft", { id }))
      this.isSafe = text === this.text && details === this.details
    })
  }

  /** Carry out the rules that are new to it. */
  async forget(forgets: string[]): Promise<void> {
    const { text } = this
    if (text && forgets.some((id) => !this.forgets.includes(id))) {
      const clean = await scrubbed(this.ask, text, this.forgets)
      this.text = merge(text, this.text, clean)
    }
    this.forgets = forgets
  }
}

/** Typed text, less what has been forgotten by rules other than the `known` ones. */
export async function scrubbed(ask: DesktopAsk, text: string, known: string[]): Promise<string> {
  const clean = await ask("ScrubTexts", { path: "", texts: [text.toWellFormed()], forgets: known })
  return clean?.[0] ?? ""
}
