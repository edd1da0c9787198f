/**
 * Edits a draft. A phone may end the app at any moment, so it saves at each pause and when it goes out of sight.
 *
 * It stays open while a save has failed, unless the user gives the text up or the file's content is forgotten.
 */

import { useLayoutEffect, useRef, useState } from "preact/hooks"
import type { Draft } from "../../soul.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { titleOf } from "../model/notes.ts"
import { Problem } from "../parts/controls.tsx"
import { Sheet } from "../parts/sheet.tsx"

const PAUSE_MS = 1000

export function Editor({ draft, onClose }: { draft: Draft; onClose(): void }) {
  const { soul, tell } = useSession()
  const [text, setText] = useState(draft.text)
  const { attempt, problem } = useAttempt()
  const state = useRef({ text, saved: text, timer: 0, isOver: false, saving: Promise.resolve(true) }).current

  /** One at a time, each with the latest text. Says whether that is now durable. */
  function save(): Promise<boolean> {
    clearTimeout(state.timer)
    state.saving = state.saving.then(() =>
      attempt(async () => {
        const { text } = state
        if (state.isOver || text === state.saved) return
        await draft.save(text)
        state.saved = text
      }),
    )
    return state.saving
  }

  function type(typed: string) {
    state.text = typed
    setText(typed)
    clearTimeout(state.timer)
    state.timer = window.setTimeout(save, PAUSE_MS)
  }

  async function finish() {
    if ((await save()) && (await save())) onClose() // The second takes in what was typed during the first.
  }

  function abandon() {
    state.isOver = true
    onClose()
  }

  useLayoutEffect(() => {
    const stop = soul.subscribe(({ paths, isErasure }) => {
      if (!isErasure || !paths.includes(draft.path)) return
      abandon()
      tell("Something in that file was forgotten, so its editor has closed.")
    })
    document.addEventListener("visibilitychange", save)
    return () => {
      stop()
      document.removeEventListener("visibilitychange", save)
    }
  }, [])

  const done = (
    <button type="button" class="primary" onClick={finish}>
      Done
    </button>
  )
  const progress = problem ? "Not saved" : text === state.saved ? "Saved on this phone" : "Saving…"
  return (
    <Sheet isTall title={titleOf(draft.path)} subtitle={progress} onClose={finish} action={done}>
      <textarea
        class="editor"
        aria-label="Text"
        dir="auto"
        value={text}
        onInput={(event) => type(event.currentTarget.value)}
      />
      <Problem>{problem}</Problem>
      {problem && (
        <button type="button" class="danger" onClick={abandon}>
          Give up what is not saved
        </button>
      )}
    </Sheet>
  )
}
