/** The message field. What it holds is the outbox's draft, so it has no copy that a reload could lose or a forget miss. */

import { ArrowUp, Camera, Mic, Paperclip, X } from "lucide-preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { checkAttachments } from "../../outbox/postmark.ts"
import type { UserError } from "../../soul.ts"
import type { Letter } from "../../types.ts"
import { useSession } from "../hooks.ts"
import { explain } from "../model/formatting.ts"
import { Problem } from "../parts/controls.tsx"
import { prepared } from "./attaching.ts"
import { Attachment, kindOf } from "./media.tsx"
import { Recorder, startRecording } from "./recorder.tsx"

interface Props {
  /** The one that is open on the screen. */
  approval?: string
  onSend(): void
}

export function Composer({ approval, onSend }: Props) {
  const { soul, status } = useSession()
  const { outbox } = soul
  const [, setDrawn] = useState({})
  const redraw = () => setDrawn({})
  const [problem, setProblem] = useState("")
  const [preparing, setPreparing] = useState(0)
  const [recorder, setRecorder] = useState<MediaRecorder | null>(null)
  const field = useRef<HTMLTextAreaElement>(null)
  /** A yes that was begun before the question came is no answer to it. */
  const seenApproval = useRef<string | undefined>(undefined)
  const isShown = useRef(true)
  const { text, attachments } = outbox.draft()
  const hasKeyboard = status.isDesktop || matchMedia("(hover: hover) and (pointer: fine)").matches

  useLayoutEffect(() => {
    if (hasKeyboard) field.current?.focus()
    return () => {
      isShown.current = false
    }
  }, [])

  /** The outbox changes its draft at once, and again if it fails. */
  function follow(work: Promise<unknown>) {
    redraw()
    return work.catch((error) => setProblem(explain(error))).finally(() => redraw())
  }

  function change(fields: Partial<Letter>) {
    return follow(outbox.setDraft({ ...outbox.draft(), ...fields }))
  }

  function type(next: string) {
    if (!outbox.draft().text) seenApproval.current = approval
    setProblem("")
    change({ text: next })
  }

  function send() {
    const letter = outbox.draft()
    if (preparing || !(letter.text.trim() || letter.attachments.length)) return
    setProblem("")
    follow(outbox.send(letter, seenApproval.current))
    seenApproval.current = undefined
    onSend()
  }

  async function add(file: Blob) {
    const attachments = [...outbox.draft().attachments, file]
    checkAttachments(attachments)
    await change({ attachments })
  }

  async function attach(files: File[]) {
    setProblem("")
    setPreparing((count) => count + 1)
    for (const file of files) await follow(prepared(file).then(add))
    setPreparing((count) => count - 1)
  }

  function take(event: Event, transfer: DataTransfer | null) {
    // A copy from a document has a picture of the text beside the text.
    if (!transfer?.files.length || (event.type === "paste" && transfer.types.includes("text/plain"))) return
    event.preventDefault()
    attach([...transfer.files])
  }

  function press(event: KeyboardEvent) {
    const isSending = event.ctrlKey || event.metaKey || (hasKeyboard && !event.shiftKey && !event.altKey)
    // Safari ends a composition before its Enter, and marks that key by this code alone.
    if (event.key !== "Enter" || event.isComposing || event.keyCode === 229 || !isSending) return
    event.preventDefault()
    send()
  }

  function record() {
    setProblem("")
    setPreparing((count) => count + 1)
    const begun = startRecording().then((started) => (isShown.current ? setRecorder(started) : started.stop()))
    follow(begun.finally(() => setPreparing((count) => count - 1)))
  }

  function endRecording(note: Blob | UserError | null) {
    setRecorder(null)
    if (note) follow(note instanceof Blob ? add(note) : Promise.reject(note))
    if (hasKeyboard) requestAnimationFrame(() => field.current?.focus())
  }

  const isEmpty = !text.trim() && !attachments.length
  return (
    <div class="composer">
      <Problem>{problem}</Problem>
      {attachments.length > 0 && (
        <ul class="attached" aria-label="Attached">
          {attachments.map((file, at) => (
            <li key={file}>
              <Attachment file={file} />
              <button
                type="button"
                class="round"
                aria-label={`Remove ${kindOf(file.type)} ${at + 1}`}
                onClick={() => change({ attachments: attachments.toSpliced(at, 1) })}
              >
                <X aria-hidden />
              </button>
            </li>
          ))}
        </ul>
      )}
      {recorder ? (
        <Recorder recorder={recorder} onEnd={endRecording} />
      ) : (
        <div class="line">
          <Chooser label="Attach a picture or a recording" accept="image/*,audio/*" multiple onChoose={attach} />
          {!hasKeyboard && <Chooser label="Take a picture" accept="image/*" capture="environment" onChoose={attach} />}
          {/* Its invisible copy of the text gives the field its height. */}
          <div class="growing" data-text={text.slice(0, 2000)}>
            <textarea
              ref={field}
              aria-label="Message"
              placeholder="Message"
              dir="auto"
              rows={1}
              value={text}
              onInput={(event) => type(event.currentTarget.value)}
              onKeyDown={press}
              onPaste={(event) => take(event, event.clipboardData)}
              onDrop={(event) => take(event, event.dataTransfer)}
            />
          </div>
          <button
            type="button"
            class={isEmpty ? "round" : "round primary"}
            aria-label={isEmpty ? "Record a voice note" : "Send"}
            disabled={preparing > 0}
            onMouseDown={(event) => event.preventDefault()} // which keeps the phone's keyboard up
            onClick={(event) => (isEmpty ? event.detail < 2 && record() : send())}
          >
            {isEmpty ? <Mic aria-hidden /> : <ArrowUp aria-hidden />}
          </button>
        </div>
      )}
    </div>
  )
}

interface ChooserProps {
  label: string
  accept: string
  multiple?: boolean
  capture?: "environment"
  onChoose(files: File[]): void
}

function Chooser({ label, onChoose, ...kinds }: ChooserProps) {
  function choose(input: HTMLInputElement) {
    onChoose([...input.files!])
    input.value = ""
  }
  return (
    <label class="button round chooser">
      {kinds.capture ? <Camera aria-hidden /> : <Paperclip aria-hidden />}
      <input type="file" class="unseen" aria-label={label} {...kinds} onChange={(it) => choose(it.currentTarget)} />
    </label>
  )
}
