/** The steps that are settings too, and the 16 words. */

import { useState } from "preact/hooks"
import { useAttempt } from "../../ui/hooks.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Check, QrCode } from "../forms.tsx"
import { useHost } from "../host.ts"
import { ChannelSetting } from "../settings/channels.tsx"
import { ModelSetting, useModelSettings } from "../settings/model.tsx"
import { LauncherSetting, PhoneSetting } from "../settings/reach.tsx"
import type { Modules } from "../settings/requests.ts"
import { Next, Step, type StepProps } from "./step.tsx"

const POLL_MS = 3000

export function ModelStep({ onNext, onBack }: StepProps) {
  const loaded = useModelSettings(POLL_MS) // another device's may arrive
  const hasModel = Object.keys(loaded.value?.thinking.models ?? {}).length > 0
  return (
    <Step
      title="Give it a voice"
      lead="The companion speaks through a language model. Nothing goes to a hosted one unless you choose it here."
      onBack={onBack}
      actions={
        <Next isPlain={!hasModel} onClick={onNext}>
          {hasModel ? "Next" : "Go on with no model"}
        </Next>
      }
    >
      <ModelSetting loaded={loaded} />
    </Step>
  )
}

export function ChannelStep({ onNext, onBack }: StepProps) {
  return (
    <Step
      title="Talk through a messenger too?"
      lead="You need none: this app and the phone's both have the conversation. Settings has this for later."
      onBack={onBack}
      actions={<Next onClick={onNext} />}
    >
      <ChannelSetting />
    </Step>
  )
}

export function WordsStep({ onNext, onBack }: StepProps) {
  const { ask } = useHost()
  const [words, setWords] = useState<string[] | null>(null)
  const [isWritten, setWritten] = useState(false)
  const { attempt, problem } = useAttempt()
  const toggle = async () => setWords(words ? null : (await ask("ShowWords", {})).words)
  return (
    <Step
      title="Your 16 words"
      lead="They are the key to the soul, and each new device needs them. Whoever has them can read and change everything. If you lose them and every device, nobody can bring the soul back."
      onBack={onBack}
      actions={<Next isDisabled={!isWritten} onClick={onNext} />}
    >
      <div class="buttons">
        <button type="button" class={words || isWritten ? "" : "primary"} onClick={() => attempt(toggle)}>
          {words ? "Hide the words" : "Show the words"}
        </button>
        <span class="quiet">Only when nobody else can see this screen.</span>
      </div>
      {words && (
        <ol class="card words" aria-label="The 16 words" translate={false}>
          {words.map((word, at) => (
            <li key={at}>{word}</li>
          ))}
        </ol>
      )}
      <Problem>{problem}</Problem>
      <Check isOn={isWritten} onChange={setWritten}>
        I have written them down, in order
      </Check>
    </Step>
  )
}

export function PhoneStep({ state, onNext, onBack }: StepProps) {
  return (
    <Step title="Take it with you" onBack={onBack} actions={<Next onClick={onNext}>Start talking</Next>}>
      <PhoneSetting>{state.is_creator && <WordsCode />}</PhoneSetting>
      <LauncherSetting />
    </Step>
  )
}

function WordsCode() {
  const { ask } = useHost()
  const [code, setCode] = useState<Modules | null>(null)
  const { attempt, problem } = useAttempt()
  const toggle = async () => setCode(code ? null : (await ask("ShowWords", {})).code)
  return (
    <>
      <div class="buttons">
        <button type="button" onClick={() => attempt(toggle)}>
          {code ? "Hide the code" : "Show the words as a code"}
        </button>
      </div>
      {code && <p class="notice">Scan this only from inside the app. A camera app may search the web for it.</p>}
      {code && <QrCode label="The 16 words" modules={code} />}
      <Problem>{problem}</Problem>
    </>
  )
}
