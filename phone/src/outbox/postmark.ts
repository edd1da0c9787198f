/** How a letter becomes a `Say`. */

import { hex, random } from "../bytes.ts"
import { UserError } from "../errors.ts"
import { ATTACHMENTS_MAX, MESSAGE_LETTERS_MAX, type SayFields } from "../node/chat.ts"
import type { Letter } from "../types.ts"

const ID_BYTES = 8

/** What is fixed as a message is written. Each offer of it repeats that, so that any node knows it again. */
export type Postmark = Pick<SayFields, "origin" | "zone" | "written_on" | "seen_approval"> & { timeMs: number }

export function postmark(writtenOn: string, seenApproval = ""): Postmark {
  const { timeZone = "" } = new Intl.DateTimeFormat().resolvedOptions()
  return {
    origin: hex(random(ID_BYTES)),
    timeMs: Math.floor(Date.now() / 1000) * 1000,
    zone: timeZone === "UTC" ? "" : timeZone, // which is also what a browser says that hides its zone
    written_on: writtenOn,
    seen_approval: seenApproval,
  }
}

export async function saying({ text, attachments }: Letter, { timeMs, ...marks }: Postmark): Promise<SayFields> {
  const read = async (file: Blob) => ({ media_type: file.type, data: new Uint8Array(await file.arrayBuffer()) })
  const files = await Promise.all(attachments.map(read))
  const fields = { text: text.toWellFormed(), attachments: files, sent_at: new Date(timeMs) }
  return { ...fields, ...marks, channel: "", is_forwarded: false }
}

/** The node would refuse the same, but only once it is in reach. */
export function checkLetter({ text, attachments }: Letter): void {
  if (!text.trim() && !attachments.length) throw new UserError("The message is empty. Write something.")
  if ([...text.trim()].length > MESSAGE_LETTERS_MAX) {
    throw new UserError(`A message has at most ${MESSAGE_LETTERS_MAX.toLocaleString("en")} characters. Shorten it.`)
  }
  checkAttachments(attachments)
}

export function checkAttachments(attachments: Blob[]): void {
  if (attachments.length > ATTACHMENTS_MAX) {
    throw new UserError(`A message can carry ${ATTACHMENTS_MAX} files. Send the rest with another.`)
  }
}

/** One that has come back goes before what has been typed since. */
export function joined<T extends Letter>(first: Letter, second: T): T {
  const text = [first.text, second.text].filter(Boolean).join("\n")
  return { ...second, text, attachments: [...first.attachments, ...second.attachments] }
}
