/** Recording a voice note. The microphone is open only while this shows, and only Discard loses what it has heard. */

import { Check, Trash2 } from "lucide-preact"
import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { UserError } from "../../soul.ts"

/** Together these keep a note under the size at which it would stay off a phone. */
const BITS_PER_S = 24_000
const LENGTH_S_MAX = 300
const TICK_MS = 250
const TYPES = ["audio/webm;codecs=opus", "audio/ogg;codecs=opus", "audio/mp4"]

const DENIED = "The browser does not let the app use the microphone. Allow it in the site's settings."
const NO_MICROPHONE = "No microphone is free. Connect one, or close the app that uses it."
const UNABLE = "This browser cannot record. Attach a recording instead."
const TOO_SHORT = "Nothing was recorded. Try again."

export async function startRecording(): Promise<MediaRecorder> {
  const mimeType = TYPES.find((type) => globalThis.MediaRecorder?.isTypeSupported(type))
  if (!mimeType || !navigator.mediaDevices) throw new UserError(UNABLE)
  const stream = await navigator.mediaDevices.getUserMedia({ audio: true }).catch(({ name }) => {
    throw new UserError(name === "NotAllowedError" ? DENIED : NO_MICROPHONE)
  })
  const recorder = new MediaRecorder(stream, { mimeType, audioBitsPerSecond: BITS_PER_S })
  recorder.addEventListener("stop", () => {
    for (const track of stream.getTracks()) track.stop()
  })
  recorder.start()
  return recorder
}

interface Props {
  recorder: MediaRecorder
  /** Null if it was discarded. This is also called if the screen is left meanwhile. */
  onEnd(note: Blob | UserError | null): void
}

export function Recorder({ recorder, onEnd }: Props) {
  const [seconds, setSeconds] = useState(0)
  const isWanted = useRef(true)
  const done = useRef<HTMLButtonElement>(null)
  useLayoutEffect(() => {
    const [beganMs, type] = [performance.now(), recorder.mimeType.split(";")[0]]
    recorder.ondataavailable = ({ data }) =>
      onEnd(!isWanted.current ? null : data.size ? new Blob([data], { type }) : new UserError(TOO_SHORT))
    const timer = setInterval(() => {
      const elapsedS = Math.floor((performance.now() - beganMs) / 1000)
      if (elapsedS >= LENGTH_S_MAX) recorder.stop()
      setSeconds(elapsedS)
    }, TICK_MS)
    done.current!.focus()
    return () => {
      clearInterval(timer)
      recorder.stop()
    }
  }, [recorder])

  function discard() {
    isWanted.current = false
    recorder.stop()
  }

  return (
    <div class="recording row">
      <button type="button" class="round" aria-label="Discard the recording" onClick={discard}>
        <Trash2 aria-hidden />
      </button>
      <span role="timer">{`Recording ${minutes(seconds)} of ${minutes(LENGTH_S_MAX)}`}</span>
      <button
        ref={done}
        type="button"
        class="round primary"
        aria-label="End the recording"
        onClick={() => recorder.stop()}
      >
        <Check aria-hidden />
      </button>
    </div>
  )
}

function minutes(seconds: number): string {
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`
}
