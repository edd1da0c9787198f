/** What the wizard and the settings are made of. None of it needs a soul. */

import type { ComponentChildren } from "preact"
import { useEffect, useId, useRef, useState } from "preact/hooks"
import { explain } from "../ui/model/formatting.ts"
import { useHost } from "./host.ts"
import type { Modules } from "./settings/requests.ts"

export interface Loaded<T> {
  value: T | undefined
  problem: string
  reload(): Promise<void>
}

/**
 * The answer to `load`, which is put again every `everyMs`, if that is given. An overtaken answer is dropped. Unlike
 * `useAsked` it is not for the soul's text: a form keeps its last answer through a failure, and through a forget.
 */
export function useLoaded<T>(load: () => Promise<T>, everyMs?: number | false): Loaded<T> {
  const [{ value, problem }, set] = useState<{ value?: T; problem: string }>({ problem: "" })
  const latest = useRef(0)
  async function reload() {
    const turn = ++latest.current
    const next = await load().then(
      (value) => ({ value, problem: "" }),
      (error) => ({ problem: explain(error) }),
    )
    if (turn === latest.current) set((old) => ({ ...old, ...next }))
  }
  useEffect(() => {
    let timer = 0
    let isWanted = true
    const poll = async () => {
      await reload()
      if (everyMs && isWanted) timer = window.setTimeout(poll, everyMs)
    }
    void poll()
    return () => {
      isWanted = false
      clearTimeout(timer)
    }
  }, [everyMs])
  return { value, problem, reload }
}

export function Form({ id, onSubmit, children }: { id?: string; onSubmit(): unknown; children: ComponentChildren }) {
  function submit(event: Event) {
    event.preventDefault()
    onSubmit()
  }
  return (
    <form id={id} class="stack" onSubmit={submit}>
      {children}
    </form>
  )
}

interface FieldProps {
  label: string
  hint?: ComponentChildren
  value: string
  onInput(value: string): void
  placeholder?: string
  isRequired?: boolean
  isSecret?: boolean
  suggestions?: string[]
}

export function Field({ label, hint, value, onInput, placeholder, isRequired, isSecret, suggestions }: FieldProps) {
  const id = useId()
  const shared = {
    ...{ id, value, placeholder, required: isRequired, spellcheck: false, autocomplete: "off" },
    "aria-describedby": hint ? `${id}-hint` : undefined,
    onInput: (event: Event) => onInput((event.currentTarget as HTMLInputElement).value),
  }
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {isSecret ? <input type="password" {...shared} /> : <input {...shared} list={`${id}-list`} />}
      <datalist id={`${id}-list`}>
        {suggestions?.map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
      {hint && (
        <p id={`${id}-hint`} class="quiet">
          {hint}
        </p>
      )}
    </div>
  )
}

/** A browser's own chooser tells a page no path, so the app's process suggests them. */
export function FolderField(props: FieldProps) {
  const { ask } = useHost()
  const [suggestions, setSuggestions] = useState<string[]>([])
  useEffect(() => {
    const stop = new AbortController()
    ask("SuggestFolders", { typed: props.value }, stop.signal).then(setSuggestions, () => {})
    return () => stop.abort()
  }, [props.value])
  return <Field {...props} suggestions={suggestions} />
}

interface CheckProps {
  isOn: boolean
  isDisabled?: boolean
  onChange(isOn: boolean): unknown
  children: ComponentChildren
}

export function Check({ isOn, isDisabled, onChange, children }: CheckProps) {
  return (
    <label class="check">
      <input type="checkbox" checked={isOn} disabled={isDisabled} onChange={() => onChange(!isOn)} />
      <span>{children}</span>
    </label>
  )
}

interface OptionsProps<T> {
  label: string
  options: { value: T; title: string; detail?: string; isDisabled?: boolean }[]
  value: T
  onChange(value: T): void
}

export function Options<T extends string>({ label, options, value, onChange }: OptionsProps<T>) {
  const group = useId()
  return (
    <fieldset class="options" aria-label={label}>
      {options.map((option) => (
        <label key={option.value} class="card">
          <input
            type="radio"
            name={group}
            checked={option.value === value}
            disabled={option.isDisabled}
            onChange={() => onChange(option.value)}
          />
          <span>
            <strong>{option.title}</strong> <span class="quiet">{option.detail}</span>
          </span>
        </label>
      ))}
    </fieldset>
  )
}

/** A button for what cannot be undone. It says what that is, and asks once more. */
export function Confirm({ label, warning, onConfirm }: { label: string; warning: string; onConfirm(): unknown }) {
  const [isAsking, setAsking] = useState(false)
  function press() {
    setAsking(!isAsking)
    if (isAsking) onConfirm()
  }
  return (
    <span class="buttons">
      <button type="button" class={isAsking ? "danger" : ""} onClick={press}>
        {isAsking ? `Yes, ${label[0]!.toLowerCase()}${label.slice(1)}` : label}
      </button>
      {isAsking && (
        <button type="button" onClick={() => setAsking(false)}>
          No
        </button>
      )}
      <span role="status" class="quiet">
        {isAsking && warning}
      </span>
    </span>
  )
}

export function QrCode({ label, modules }: { label: string; modules: Modules }) {
  const dark = modules.flatMap((row, y) => row.map((isDark, x) => (isDark ? `M${x} ${y}h1v1h-1z` : "")))
  return (
    <svg class="qr" role="img" aria-label={label} viewBox={`-2 -2 ${modules.length + 4} ${modules.length + 4}`}>
      <path d={dark.join("")} />
    </svg>
  )
}
