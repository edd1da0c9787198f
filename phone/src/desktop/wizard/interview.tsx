/** The founding. Its answers and its draft are kept in the soul, so `soulchain found` can go on with them, and back. */

import { Plus, X } from "lucide-preact"
import { useEffect, useRef, useState } from "preact/hooks"
import { useAttempt } from "../../ui/hooks.ts"
import { useLeaveWarning } from "../../ui/leaving.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Field, Form } from "../forms.tsx"
import { useHost } from "../host.ts"
import { Turns } from "../waiting.ts"
import type { Character, InterviewState } from "./requests.ts"
import { Next, Step, type StepProps } from "./step.tsx"

const PAUSE_MS = 800

export function InterviewStep({ state, choose, onNext, onBack }: StepProps) {
  const { ask } = useHost()
  const [sitting, setSitting] = useState<InterviewState | null>(null)
  const at = state.choices.question ?? 0
  const goTo = (question: number) => choose({ question })
  const [translations, setTranslations] = useState<Record<string, string>>({})
  const { attempt, problem } = useAttempt()

  async function open() {
    const opened = await ask("OpenInterview", { language: state.choices.language })
    const unasked = opened.questions.findIndex(({ answer }) => answer === null)
    const furthest = unasked < 0 ? opened.questions.length : unasked
    goTo(Math.min(furthest, state.choices.question ?? furthest))
    setSitting(opened)
    if (opened.needs_translation && !opened.obstacle && unasked >= 0)
      setTranslations(await ask("TranslateQuestions", {}))
  }
  useEffect(() => void attempt(open), [])

  if (!sitting || sitting.obstacle) {
    const lead = sitting?.awaits_sync
      ? "This computer has yet to receive the soul, which may have its character already."
      : sitting && "This soul has its character already, so there is nothing to ask."
    return (
      <Step
        title="The interview"
        lead={lead}
        onBack={onBack}
        actions={(sitting || problem) && <Next onClick={onNext} />}
      >
        <Problem>{problem}</Problem>
      </Step>
    )
  }
  const shared = { sitting, onChange: setSitting, onBack: at ? () => goTo(at - 1) : onBack }
  if (at === sitting.questions.length) return <Review {...shared} onNext={onNext} />
  const translation = translations[sitting.questions[at]!.text]
  return (
    <Question key={at} {...shared} at={at} translation={translation} onNext={() => goTo(at + 1)} onLeave={onNext} />
  )
}

interface Props {
  sitting: InterviewState
  onChange(sitting: InterviewState): void
  onNext(): void
  onBack?(): void
}

/** Runs `save` after each pause in typing, and on demand. The browser warns before it drops what is not saved. */
function useSaving<T>(value: T, save: (value: T, isFinal: boolean) => Promise<unknown>) {
  const state = useRef({ timer: 0, sent: value, saved: value, turns: new Turns() }).current
  async function flush(isFinal = false) {
    clearTimeout(state.timer)
    state.sent = value
    await state.turns.take(() => save(value, isFinal))
    state.saved = value
  }
  useLeaveWarning(() => value !== state.saved)
  useEffect(() => {
    // A failure shows when the user goes on.
    if (value !== state.sent) state.timer = window.setTimeout(() => flush().catch(() => {}), PAUSE_MS)
    return () => clearTimeout(state.timer)
  }, [value])
  return flush
}

function Question({
  sitting,
  at,
  translation,
  onChange,
  onNext,
  onBack,
  onLeave,
}: Props & { at: number; translation?: string; onLeave(): void }) {
  const { ask } = useHost()
  const { key, heading, text, answer: kept } = sitting.questions[at]!
  const [answer, setAnswer] = useState(kept ?? "")
  const { attempt, isBusy, problem } = useAttempt()
  const save = useSaving(answer, (answer) => ask("AnswerQuestion", { key, answer }).then(onChange))
  const leave = (go?: () => void) =>
    attempt(async () => answer !== (kept ?? "") && save()).then((isSaved) => isSaved && go?.())
  const submit = () => attempt(() => save().then(onNext))

  function press(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return
    event.preventDefault()
    if (!isBusy) void submit()
  }

  return (
    <Step
      title={translation ?? text}
      language={translation ? "" : sitting.code}
      lead={translation && text}
      onBack={() => leave(onBack)}
      actions={
        <>
          <Next isPlain onClick={() => leave(onLeave)}>
            Leave out the interview
          </Next>
          <Next form="step" isDisabled={isBusy}>
            {answer.trim() ? "Next" : "Skip"}
          </Next>
        </>
      }
    >
      <Form id="step" onSubmit={submit}>
        <textarea
          aria-labelledby="title"
          autofocus
          dir="auto"
          rows={4}
          value={answer}
          onKeyDown={press}
          onInput={(event) => setAnswer(event.currentTarget.value)}
        />
        <div class="row">
          <progress aria-label="Questions answered" max={sitting.questions.length} value={at} />
          <span class="quiet amount" lang={sitting.code}>
            {heading}
          </span>
        </div>
        {at === 0 && (
          <p class="quiet">
            Your companion asks about you, about the two of you, and about itself. Your answers become its axioms: the
            few things that it holds to. They are saved as you type.
          </p>
        )}
        {sitting.needs_translation && !translation && <p class="quiet">Answer in your own language.</p>}
        <Remarks sitting={sitting} />
        <Problem>{problem}</Problem>
      </Form>
    </Step>
  )
}

function Review(props: Props) {
  const { ask } = useHost()
  const { sitting, onChange, onBack } = props
  const [drafting, setDrafting] = useState<AbortController | null>(null)
  const { attempt, problem } = useAttempt()

  function draft(is_in_own_words: boolean) {
    drafting?.abort()
    const stop = new AbortController()
    setDrafting(stop)
    void attempt(async () => {
      try {
        onChange(await ask("DraftCharacter", { is_in_own_words }, stop.signal))
      } catch (error) {
        if (!stop.signal.aborted) throw error
      } finally {
        setDrafting((current) => (current === stop ? null : current))
      }
    })
  }
  useEffect(() => void (sitting.axioms.length || draft(false)), [])

  if (sitting.axioms.length && !drafting) return <Draft {...props} failure={problem} onRedraft={draft} />
  return (
    <Step
      title="Finding the words"
      onBack={onBack}
      actions={
        <Next isPlain onClick={() => draft(true)}>
          Use my own words
        </Next>
      }
    >
      <p role="status">{drafting && `${sitting.model || "soulchain"} is drafting the axioms.`}</p>
      {drafting && <progress aria-label="Drafting" />}
      <Problem>{problem}</Problem>
    </Step>
  )
}

function Draft({
  sitting,
  failure,
  onChange,
  onNext,
  onBack,
  onRedraft,
}: Props & { failure: string; onRedraft(isInOwnWords: boolean): void }) {
  const { ask } = useHost()
  const characterOf = ({ name, identity, axioms }: Character) => ({ name, identity, axioms })
  const [character, setCharacter] = useState(() => characterOf(sitting))
  const { name, identity, axioms } = character
  const [least, most] = sitting.axioms_range
  const basis = useRef(sitting.notes)
  const { attempt, isBusy, problem } = useAttempt()
  const change = (fields: Partial<Character>) => setCharacter({ ...character, ...fields })
  const save = useSaving(character, async (character, is_approved) => {
    const revised = await ask("ReviseCharacter", { ...character, based_on: basis.current, is_approved })
    if (revised.obstacle && is_approved) return onNext()
    basis.current = revised.notes
    if (revised.is_outdated) setCharacter(characterOf(revised)) // what is forgotten must not be written back
    onChange(revised)
  })
  const after = (go?: () => void) => attempt(() => save().then(go))

  return (
    <Step
      title="Is this who I am?"
      lead="Change any line. Once you say yes, the axioms change only with your approval."
      onBack={() => after(onBack)}
      actions={
        <Next form="step" isDisabled={isBusy}>
          Yes, found the soul
        </Next>
      }
    >
      <Form id="step" onSubmit={() => attempt(() => save(true))}>
        <Remarks sitting={sitting} />
        <Field label="My name" value={name} onInput={(name) => change({ name })} />
        <label class="field">
          Who I am
          <textarea
            class="voice"
            required
            dir="auto"
            rows={2}
            value={identity}
            onInput={(event) => change({ identity: event.currentTarget.value })}
          />
        </label>
        <fieldset class="stack bare">
          <legend>
            My axioms{" "}
            <span class="quiet">
              ({least} to {most})
            </span>
          </legend>
          {axioms.map((axiom, at) => (
            <div key={at} class="row">
              <textarea
                class="voice"
                aria-label={`Axiom ${at + 1}`}
                required
                dir="auto"
                rows={2}
                value={axiom}
                onInput={(event) => change({ axioms: axioms.with(at, event.currentTarget.value) })}
              />
              <button
                type="button"
                class="round"
                aria-label={`Remove axiom ${at + 1}`}
                disabled={axioms.length <= least}
                onClick={() => change({ axioms: axioms.toSpliced(at, 1) })}
              >
                <X aria-hidden />
              </button>
            </div>
          ))}
          <div class="buttons">
            <button type="button" disabled={axioms.length >= most} onClick={() => change({ axioms: [...axioms, ""] })}>
              <Plus aria-hidden /> Add an axiom
            </button>
            <Next isPlain onClick={() => after(() => onRedraft(true))}>
              Use my own words
            </Next>
            {sitting.model && (
              <Next isPlain onClick={() => after(() => onRedraft(false))}>
                Another draft
              </Next>
            )}
          </div>
        </fieldset>
        <Problem>{problem || failure}</Problem>
      </Form>
    </Step>
  )
}

function Remarks({ sitting }: { sitting: InterviewState }) {
  return (
    <div role="status" lang={sitting.code}>
      {sitting.remarks.length > 0 && <p class="notice">{sitting.remarks.join(" ")}</p>}
    </div>
  )
}
