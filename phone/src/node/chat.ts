/** The requests of the conversation. */

export const MESSAGE_LETTERS_MAX = 100_000
export const ATTACHMENTS_MAX = 10
export const ATTACHMENT_BYTES_MAX = 20 << 20
/** What a message can carry, by extension. */
export const MEDIA_TYPES = new Map([
  ["jpg", "image/jpeg"],
  ["png", "image/png"],
  ["webp", "image/webp"],
  ["gif", "image/gif"],
  ["ogg", "audio/ogg"],
  ["mp3", "audio/mpeg"],
  ["m4a", "audio/mp4"],
  ["wav", "audio/wav"],
  ["webm", "audio/webm"],
  ["flac", "audio/flac"],
])

export interface ChatMessage {
  id: string
  text: string
  is_cut: boolean
}

export interface ReplyState {
  draft: string
  answer: ChatMessage | null
  approval: ChatMessage | null
  thinker: string | null
  failure: string | null
  version: string
}

export interface Explanation {
  memories: string[]
  flaws: { kind: string; quote: string; memory: string; is_mended: boolean }[]
}

export interface TaskCall {
  tool: string
  arguments: string
}

export type Wish = "less" | "more" | "stop"

export interface SayFields {
  text: string
  attachments: { media_type: string; data: Uint8Array }[]
  channel: ""
  origin: string
  sent_at: Date
  is_forwarded: false
  zone: string
  written_on?: string
  seen_approval?: string
}

export interface ChatRequests {
  Say(fields: SayFields): { id: string; masked: string[]; reply_to: string }
  AwaitWaiting(fields: { known: string[]; timeout_s: number }): string[]
  AwaitReply(fields: { id: string; version: string; timeout_s: number }): ReplyState
  Explain(fields: { answer: string; path: string }): Explanation
  StopAnswer(fields: { id: string }): null
  Decide(fields: { approval: string; is_approved: boolean }): null
  DecideStep(fields: { id: string; call: TaskCall; is_approved: boolean }): null
  GiveFeedback(fields: { wish: Wish; sources: string[]; is_about_subject: boolean }): null
}
