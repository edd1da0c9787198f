/**
 * Edits a draft. A phone may end the app at any moment, so each key is stored, and saved to the file within seconds.
 *
 * It stays open while a save has failed, unless the user discards the text or leaves it as a draft.
 */

import { useLayoutEffect, useRef, useState } from "preact/hooks"
import { merge } from "../../lines.ts"
import type { Draft, Guess } from "../../types.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { titleOf } from "../model/notes.ts"
import { forField, fromField } from "../model/returns.ts"
import { Problem } from "../parts/controls.tsx"
import { Sheet } from "../parts/sheet.tsx"

const PAUSE_MS = 1000
const WAIT_MS_MAX = 3000

const GUESSES = {
  merged: {
    news: "That looks like an old copy, so what was written since has been kept.",
    remedy: "Use only the copy",
  },
  replaced: { news: "The pasted text has replaced some lines.", remedy: "Put them back" },
  scrubbed: { news: "Pasted lines that hold something forgotten were left out.", remedy: "Put them in" },
}

export function Editor({ draft, onClose }: { draft: Draft; onClose(): void }) {
  const { soul, status, tell } = useSession()
  const { attempt, problem } = useAttempt()
  const [, setTurn] = useState(0)
  const [guess, setGuess] = useState<(Guess & { text: string }) | null>(null)
  const [isAsking, setAsking] = useState(false)
  const state = useRef({ timer: 0, dueMs: 0, unselected: 0 }).current
  const redraw = () => setTurn((turn) => turn + 1)

  function save(): Promise<boolean> {
    clearTimeout(state.timer)
    state.dueMs = 0
    return attempt(() => draft.save())
  }

  function changed(storing: Promise<unknown>) {
    storing.catch(save) // which tells why
    state.dueMs ||= performance.now() + WAIT_MS_MAX
    clearTimeout(state.timer)
    state.timer = window.setTimeout(save, Math.min(PAUSE_MS, state.dueMs - performance.now()))
    setAsking(false)
    redraw()
  }

  function noteSelection({ value, selectionStart, selectionEnd }: HTMLTextAreaElement) {
    state.unselected = value.length - (selectionEnd - selectionStart)
  }

  /** Keyboards with a clipboard of their own do not say that they paste, so this goes by what has been put in. */
  function input({ value, selectionEnd }: HTMLTextAreaElement) {
    const inserted = value.slice(selectionEnd - (value.length - state.unselected), selectionEnd)
    const isPaste = inserted.length > 1 && (inserted.trim().includes("\n") || (inserted === value && draft.text !== ""))
    const text = fromField(value, draft.text)
    const judged = (made: Guess | null) => {
      setGuess(made && { ...made, text: draft.text })
      redraw()
    }
    changed(isPaste ? draft.paste(text).then(judged) : draft.type(text))
  }

  function reverse({ text, otherwise }: NonNullable<typeof guess>) {
    changed(draft.type(merge(text, draft.text, otherwise)))
    setGuess(null)
  }

  async function finish() {
    if ((await save()) && (await save())) onClose() // The second takes in what was typed during the first.
  }

  useLayoutEffect(() => {
    const stop = soul.subscribe(({ paths, isErasure }) => {
      if (draft.forgotten === "file") {
        tell("That file was forgotten on another device, so its editor has closed.")
        return onClose()
      }
      if (isErasure) {
        setGuess(null)
        redraw()
      }
      if (paths.includes(draft.path) && !draft.isSaved && !state.dueMs) void save()
    })
    document.addEventListener("visibilitychange", save)
    if (!draft.isSaved) void save()
    return () => {
      stop()
      document.removeEventListener("visibilitychange", save)
      clearTimeout(state.timer)
      draft.close()
    }
  }, [])

  const done = (
    <button type="button" class="primary" onClick={finish}>
      Done
    </button>
  )
  const close = () => (draft.isChanged ? setAsking(true) : void finish())
  const saved = status.isDesktop ? "Saved" : "Saved on this phone"
  const progress = problem ? "Not saved" : draft.isSaved ? saved : "Saving…"
  return (
    <Sheet isTall title={titleOf(draft.path)} subtitle={progress} onClose={close} action={done}>
      <textarea
        class="editor"
        aria-label="Text"
        dir="auto"
        value={forField(draft.text)}
        onBeforeInput={(event) => noteSelection(event.currentTarget)}
        onInput={(event) => input(event.currentTarget)}
      />
      {draft.forgotten && (
        <p role="alert" class="notice">
          Something was forgotten on another device, so the lines that hold it are left out.
        </p>
      )}
      {guess && (
        <div role="alert" class="notice row">
          {GUESSES[guess.outcome].news}
          <button type="button" class="remedy" onClick={() => reverse(guess)}>
            {GUESSES[guess.outcome].remedy}
          </button>
        </div>
      )}
      <Problem>{problem}</Problem>
      {(isAsking || problem) && (
        <div class="choices">
          <button type="button" class="danger" onClick={() => attempt(() => draft.discard().then(onClose))}>
            Discard changes
          </button>
          <button type="button" onClick={problem ? onClose : finish}>
            {problem ? "Keep as a draft" : "Keep changes"}
          </button>
        </div>
      )}
    </Sheet>
  )
}
