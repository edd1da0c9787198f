/** Correcting, deleting or forgetting one sentence that a node keeps: a belief, or a fact of the graph. */

import { useLayoutEffect, useState } from "preact/hooks"
import type { Belief } from "../../node/owner.ts"
import type { Soul } from "../../types.ts"
import { useErasure, useIsInReach } from "../asking.ts"
import { useAttempt, useTyped } from "../hooks.ts"
import { useLeaveWarning } from "../leaving.ts"
import { Problem } from "../parts/controls.tsx"
import { type Done, NeedsNode, Outcome } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { ForgetSheet } from "./forget.tsx"

export interface Sentence {
  title: string
  text: string
  correct(text: string): Promise<Done>
  remove(): Promise<Done>
}

export function beliefSentence(soul: Soul, { id, text }: Belief): Sentence {
  const correct = (belief: string, text: string) => soul.ask("CorrectBelief", { belief, text })
  return {
    title: "Belief",
    text,
    async correct(truth) {
      const successor = await correct(id, truth)
      return { news: "Corrected.", undo: () => correct(successor.id, text) }
    },
    async remove() {
      await soul.ask("WithdrawBelief", { belief: id })
      return { news: "It is no longer believed. Its memory is in the archive.", undo: () => correct(id, text) }
    },
  }
}

interface Props {
  sentence: Sentence
  /** Whether the soul no longer has it. After a forget that closes the sheet, and any other forget leaves it open. */
  isGone: boolean
  onClose(): void
}

export function Correction({ sentence, isGone, onClose }: Props) {
  const { attempt, isBusy, problem } = useAttempt()
  const [text, setText] = useTyped(sentence.text)
  const [done, setDone] = useState<Done | null>(null)
  const [isForgetting, setForgetting] = useState(false)
  const [isAsking, setAsking] = useState(false)
  const [hasErasure, setErasure] = useState(false)
  const isReady = useIsInReach() && !isBusy
  useErasure(() => setErasure(true))
  useLayoutEffect(() => void (hasErasure && (isGone || done) && onClose()), [hasErasure, isGone])

  const typed = text.trim()
  const isChanged = typed !== "" && typed !== sentence.text.trim()
  useLeaveWarning(() => isChanged && !done)
  const run = (work: () => Promise<Done>) =>
    attempt(async () => {
      setErasure(false)
      setDone(await work())
    })
  if (isForgetting) {
    const subject = { kind: "text", subject: sentence.text } as const
    return <ForgetSheet subject={subject} onClose={() => setForgetting(false)} onForgotten={onClose} />
  }
  if (done) {
    return (
      <Sheet title={sentence.title} onClose={onClose}>
        <Outcome done={done} onUndone={onClose} />
      </Sheet>
    )
  }
  const save = (
    <button
      type="button"
      class="primary"
      disabled={!isReady || !isChanged}
      onClick={() => run(() => sentence.correct(typed))}
    >
      Save
    </button>
  )
  return (
    <Sheet title={sentence.title} onClose={() => (isChanged ? setAsking(true) : onClose())} action={save}>
      <NeedsNode />
      <textarea
        aria-label="What is true"
        dir="auto"
        rows={4}
        value={text}
        readOnly={isBusy}
        onInput={(event) => {
          setText(event.currentTarget.value)
          setAsking(false)
        }}
      />
      <Problem>{problem}</Problem>
      {isAsking ? (
        <div role="alert" class="notice row">
          Your correction is not saved.
          <button type="button" class="danger" onClick={onClose}>
            Discard it
          </button>
        </div>
      ) : (
        <div class="choices">
          <button type="button" disabled={!isReady} onClick={() => run(sentence.remove)}>
            Delete
          </button>
          <button type="button" class="danger" disabled={!isReady} onClick={() => setForgetting(true)}>
            Forget…
          </button>
        </div>
      )}
    </Sheet>
  )
}
