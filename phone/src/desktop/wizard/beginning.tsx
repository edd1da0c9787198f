/** The steps before there is a soul. Only the last button of the last one writes anything. */

import { useEffect, useState } from "preact/hooks"
import { useAttempt } from "../../ui/hooks.ts"
import { counted, size } from "../../ui/model/formatting.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Check, Field, FolderField, Form, Options, useLoaded } from "../forms.tsx"
import { useHost } from "../host.ts"
import type { FolderSurvey } from "./requests.ts"
import { Next, Step, type StepProps } from "./step.tsx"

const WRITTEN_OUT = ["English", "Deutsch"]
const POLL_MS = 1000

export function LanguageStep({ state, choose, onNext }: StepProps) {
  const { language } = state.choices
  const [isOther, setOther] = useState(!!language && !WRITTEN_OUT.includes(language))
  useEffect(() => {
    if (!language) choose({ language: navigator.language.startsWith("de") ? "Deutsch" : "English" })
  }, [])
  function pick(value: string) {
    setOther(!value)
    choose({ language: value })
  }
  return (
    <Step
      title="Welcome"
      lead="In a few minutes you will have a companion that lives on your own devices. Which language shall the two of you speak? The app's own words stay English."
      actions={<Next form="step" />}
    >
      <Form id="step" onSubmit={onNext}>
        <Options
          label="Language"
          value={isOther ? "" : language}
          onChange={pick}
          options={[...WRITTEN_OUT.map((value) => ({ value, title: value })), { value: "", title: "Another" }]}
        />
        {isOther && (
          <Field
            label="Which one"
            hint="The model will translate the questions of the interview."
            isRequired
            value={language}
            onInput={(language) => choose({ language })}
          />
        )}
      </Form>
    </Step>
  )
}

export function FolderStep({ state, choose, onNext, onBack }: StepProps) {
  const { ask } = useHost()
  const { folder, device } = state.choices
  const { attempt, isBusy, problem } = useAttempt()
  if (state.has_soul) {
    return (
      <Step
        title="The folder"
        lead="The soul has its folder by now."
        onBack={onBack}
        actions={<Next onClick={onNext} />}
      >
        <p class="notice">To move it, run "soulchain attach FOLDER".</p>
      </Step>
    )
  }
  return (
    <Step
      title="Where shall it live?"
      lead="A soul is a folder of plain files, which you can open with any program. Take a new one, or one that an agent of yours already has."
      onBack={onBack}
      actions={<Next form="step" isDisabled={isBusy} />}
    >
      <Form id="step" onSubmit={() => attempt(() => ask("SurveyFolder", { folder, device, words: null }).then(onNext))}>
        <FolderField
          label="Folder"
          hint="Nothing in it changes until you confirm the next step."
          isRequired
          value={folder}
          onInput={(folder) => choose({ folder })}
        />
        <Field
          label="This computer's name"
          hint="Your other devices show it."
          isRequired
          value={device}
          onInput={(device) => choose({ device })}
        />
        <Problem>{problem}</Problem>
      </Form>
    </Step>
  )
}

export function SoulStep(props: StepProps) {
  return props.state.has_soul ? <Made {...props} /> : <Making {...props} />
}

function Making({ state, refresh, onBack }: StepProps) {
  const { ask } = useHost()
  const { folder, device } = state.choices
  const { value: survey, problem: refusal } = useLoaded(() => ask("SurveyFolder", { folder, device, words: null }))
  const [chosen, setChosen] = useState("found")
  const isJoining = chosen === "join" || !!survey?.is_of_a_soul
  const [words, setWords] = useState("")
  const [joining, setJoining] = useState<FolderSurvey | null>(null)
  const [keepsToLan, setKeepsToLan] = useState(false)
  const { attempt, isBusy, problem } = useAttempt()
  const shown = isJoining ? joining : survey

  async function submit() {
    if (!shown) return setJoining(await ask("SurveyFolder", { folder, device, words }))
    const choices = { ...state.choices, step: isJoining ? "soul" : "model" }
    await ask("MakeSoul", { choices, words: isJoining ? words : null, keeps_to_lan: keepsToLan })
    await refresh()
  }

  function type(text: string) {
    setWords(text)
    setJoining(null)
  }

  const action = !isJoining ? "Create the soul" : joining ? "Join the soul" : "Check the words"
  return (
    <Step
      title="A new soul, or one that you have?"
      onBack={onBack}
      actions={
        <Next form="step" isDisabled={isBusy || !survey}>
          {action}
        </Next>
      }
    >
      <Form id="step" onSubmit={() => attempt(submit)}>
        <Options
          label="Found or join"
          value={isJoining ? "join" : "found"}
          onChange={setChosen}
          options={[
            {
              value: "found",
              title: "Found a new soul",
              detail: survey?.is_of_a_soul ? "Not here: this folder belongs to a soul." : "This is my first device.",
              isDisabled: survey?.is_of_a_soul,
            },
            { value: "join", title: "Join my soul", detail: "It lives on another device." },
          ]}
        />
        {isJoining && (
          <label class="field">
            The 16 words, or an invitation
            <textarea
              required
              rows={3}
              spellcheck={false}
              autocomplete="off"
              value={words}
              onInput={(event) => type(event.currentTarget.value)}
            />
          </label>
        )}
        <div role="status">{shown && <Contents survey={shown} isJoining={isJoining} />}</div>
        {state.about_the_dht && (
          <div class="card stack">
            <p class="quiet">{state.about_the_dht}</p>
            {state.may_keep_to_lan && (
              <Check isOn={keepsToLan} onChange={setKeepsToLan}>
                Keep to the local network instead
              </Check>
            )}
          </div>
        )}
        <Problem>{refusal || problem}</Problem>
      </Form>
    </Step>
  )
}

function Contents({ survey, isJoining }: { survey: FolderSurvey; isJoining: boolean }) {
  const { path, exists, files, size_bytes, taken, left_out, left_out_count } = survey
  const has = `has ${counted(files, "file")} (${size(size_bytes)})`
  const outcome = !files
    ? `${exists ? "has nothing to sync" : "will be made"}, and ${isJoining ? "gets the soul's files" : "gets a first seed"}.`
    : isJoining
      ? `${has}. They will be added to the soul, on all your devices. Where the soul has the same file, the two are merged.`
      : `${has}. They become the soul, and stay as they are.`
  return (
    <div class="card stack">
      <p>
        <code>{path}</code> {outcome}
      </p>
      {files > 0 && (
        <Listing
          summary={isJoining ? "What will be added" : "What will sync"}
          lines={taken}
          count={files}
          isOpen={isJoining}
        />
      )}
      {left_out_count > 0 && (
        <Listing
          summary="What stays on this computer"
          lines={left_out.map((each) => each.join(": "))}
          count={left_out_count}
        />
      )}
    </div>
  )
}

function Listing({
  summary,
  lines,
  count,
  isOpen,
}: {
  summary: string
  lines: string[]
  count: number
  isOpen?: boolean
}) {
  return (
    <details open={isOpen}>
      <summary>{summary}</summary>
      <ul class="quiet">
        {lines.map((line) => (
          <li key={line}>{line}</li>
        ))}
        {count > lines.length && <li>and {(count - lines.length).toLocaleString("en")} more</li>}
      </ul>
    </details>
  )
}

function Made({ state, onNext, onBack }: StepProps) {
  const { ask } = useHost()
  const { value: sync, problem } = useLoaded(() => ask("GetSyncState", {}), !state.is_creator && POLL_MS)
  if (state.is_creator) {
    return (
      <Step
        title="The soul is here"
        lead={`It lives in ${state.choices.folder}.`}
        onBack={onBack}
        actions={<Next onClick={onNext} />}
      />
    )
  }
  const met = sync?.connected.join(", ")
  const isDone = !!met && sync?.is_in_sync
  return (
    <Step
      title="Meeting your other devices"
      onBack={onBack}
      actions={
        <Next isPlain={!isDone} onClick={onNext}>
          {isDone ? "Next" : "Go on meanwhile"}
        </Next>
      }
    >
      <p role="status">
        {isDone
          ? `In step with ${met}.`
          : met
            ? `Receiving the soul from ${met}…`
            : "Looking for them. One must be running, and have the same words."}
      </p>
      {!isDone && <progress aria-label="Syncing" />}
      {sync?.refusals.map((refusal) => (
        <Problem key={refusal}>{refusal}</Problem>
      ))}
      <Problem>{problem}</Problem>
    </Step>
  )
}
