/** From no soul to a conversation. The app's process notes where it stands, so any later tab goes on from there. */

import { Check } from "lucide-preact"
import { useRef, useState } from "preact/hooks"
import { useAttempt } from "../../ui/hooks.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { useHost } from "../host.ts"
import { Waking } from "../start-node.tsx"
import { FolderStep, LanguageStep, SoulStep } from "./beginning.tsx"
import { ChannelStep, ModelStep, PhoneStep, WordsStep } from "./ending.tsx"
import { InterviewStep } from "./interview.tsx"
import type { Choices, WizardState } from "./requests.ts"

const STEPS = [
  { id: "language", name: "Language", View: LanguageStep },
  { id: "folder", name: "Folder", View: FolderStep },
  { id: "soul", name: "Found or join", View: SoulStep },
  { id: "model", name: "Model", View: ModelStep },
  { id: "channels", name: "Channels", View: ChannelStep },
  { id: "interview", name: "Interview", View: InterviewStep },
  { id: "words", name: "The 16 words", View: WordsStep },
  { id: "phone", name: "Phone", View: PhoneStep },
]
const LAST_WITHOUT_A_SOUL = STEPS.findIndex(({ id }) => id === "soul")

export function Wizard({ initial, onDone }: { initial: WizardState; onDone(): void }) {
  const { ask } = useHost()
  const [state, setState] = useState(initial)
  const [isRunning, setRunning] = useState(false)
  const noting = useRef<Promise<unknown>>(Promise.resolve())
  const { attempt, problem } = useAttempt()

  // Whoever has joined has the words already.
  const steps = STEPS.filter(({ id }) => id !== "words" || !state.has_soul || state.is_creator)
  const noted = Math.max(
    0,
    steps.findIndex(({ id }) => id === state.choices.step),
  )
  const at = state.has_soul ? noted : Math.min(noted, LAST_WITHOUT_A_SOUL)
  const { id, View } = steps[at]!

  function choose(changed: Partial<Choices>) {
    const choices = { ...state.choices, ...changed }
    setState({ ...state, choices })
    noting.current = noting.current.then(() => attempt(() => ask("KeepChoices", { choices })))
  }

  async function refresh() {
    const next = await ask("GetWizard", {})
    next ? setState(next) : onDone()
  }

  const finish = () => attempt(() => noting.current.then(() => ask("FinishWizard", {})).then(onDone))
  const goTo = (step: (typeof STEPS)[number] | undefined) => step && (() => choose({ step: step.id }))
  return (
    <div class="wizard">
      <nav aria-label="Steps">
        <div class="orb" />
        <ol>
          {steps.map((step, each) => (
            <li key={step.id} aria-current={each === at ? "step" : undefined}>
              <span class="mark">{each < at ? <Check role="img" aria-label="done" /> : each + 1}</span>
              <span class="title">{step.name}</span>
            </li>
          ))}
        </ol>
        <p class="quiet">You can close this at any time. It goes on from the same step.</p>
        <Problem>{problem}</Problem>
      </nav>
      {state.has_soul && !isRunning ? (
        <Waking onRunning={async () => setRunning(true)} />
      ) : (
        <View
          key={id}
          state={state}
          choose={choose}
          refresh={refresh}
          onNext={goTo(steps[at + 1]) ?? finish}
          onBack={goTo(steps[at - 1])}
        />
      )}
    </div>
  )
}
