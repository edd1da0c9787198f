/**
 * A file as it was when the user opened it. Each save is a change to that version, so it undoes nothing that came since.
 */

import type { Hex } from "../bytes.ts"
import { UserError } from "../errors.ts"
import type { Draft } from "../soul.ts"
import type { Files } from "./files.ts"
import type { Replay } from "./replay.ts"

const ERASED = "Something in this file was forgotten while it was open. Copy what you added, and open it again."

export class Editor implements Draft {
  text: string
  readonly path: string
  readonly tag: Hex
  private base: Replay | null

  /** `knows` dates from the opening: the user's text may hold the subject of any later rule. */
  constructor(
    current: Replay,
    private readonly knows: Hex[],
    private readonly write: (job: (files: Files) => Promise<void>) => Promise<void>,
  ) {
    this.path = current.path
    this.tag = current.tag
    this.text = current.document.text ?? ""
    this.base = current.fork()
  }

  save(text: string): Promise<void> {
    return this.write(async (files) => {
      const { base } = this
      if (!base) throw new UserError(ERASED)
      const unchanged = base.fork()
      try {
        this.text = await files.save(base, text, this.knows)
      } catch (error) {
        this.base &&= unchanged
        throw error
      }
    })
  }

  /** Drop the version, because it holds something that was forgotten. */
  revoke(): void {
    this.base = null
    this.text = ""
  }
}
