/** What each step of the wizard gets, and the frame that each has. */

import { ArrowLeft } from "lucide-preact"
import type { ComponentChildren } from "preact"
import { useLayoutEffect, useRef } from "preact/hooks"
import type { Choices, WizardState } from "./requests.ts"

export interface StepProps {
  state: WizardState
  /** Notes the choices at once, so that the wizard can be left at any moment. */
  choose(choices: Partial<Choices>): void
  /** Asks the app's process for the state again. */
  refresh(): Promise<void>
  onNext(): void
  onBack?(): void
}

interface Props {
  title: string
  lead?: ComponentChildren
  /** Of the title, if that is not English. */
  language?: string
  onBack?(): unknown
  actions: ComponentChildren
  children?: ComponentChildren
}

/** The focus goes to a field with `autofocus`, or else to the title, so that a screen reader tells of the new step. */
export function Step({ title, lead, language, onBack, actions, children }: Props) {
  const main = useRef<HTMLElement>(null)
  // Before the paint, or the first keys of a quick typist would go nowhere.
  useLayoutEffect(() => {
    const find = (selector: string) => main.current?.querySelector<HTMLElement>(selector)
    ;(find("[autofocus]") ?? find("h1"))?.focus()
  }, [title])
  return (
    <main ref={main} class="step">
      <div class="stack settings">
        <header class="stack">
          <h1 id="title" tabIndex={-1} lang={language} dir="auto">
            {title}
          </h1>
          {lead && <p class="lead">{lead}</p>}
        </header>
        {children}
      </div>
      <footer class="buttons">
        {onBack && (
          <button type="button" class="back" onClick={onBack}>
            <ArrowLeft aria-hidden /> Back
          </button>
        )}
        {actions}
      </footer>
    </main>
  )
}

interface NextProps {
  /** The id of the form that it submits. */
  form?: string
  isPlain?: boolean
  isDisabled?: boolean
  onClick?(): unknown
  children?: ComponentChildren
}

export function Next({ form, isPlain, isDisabled, onClick, children = "Next" }: NextProps) {
  return (
    <button
      type={form ? "submit" : "button"}
      form={form}
      class={isPlain ? "" : "primary"}
      disabled={isDisabled}
      onClick={onClick}
    >
      {children}
    </button>
  )
}
