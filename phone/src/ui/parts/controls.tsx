/** Small pieces that several screens share. */

import { Folder, Search } from "lucide-preact"
import type { ComponentChildren } from "preact"
import { useId, useState } from "preact/hooks"
import { useSession } from "../hooks.ts"

export function Problem({ children }: { children: ComponentChildren }) {
  return children ? (
    <p role="alert" class="problem">
      {children}
    </p>
  ) : null
}

/** A sheet covers the dock, so each has its own. */
export function Message() {
  return (
    <p class="message" aria-live="polite">
      {useSession().message}
    </p>
  )
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  )
}

/** The first page of `items`, and the button that adds the next. */
export function usePaged<T>(items: T[], pageItems: number): [shown: T[], more: ComponentChildren] {
  const [count, setCount] = useState(pageItems)
  const more = items.length > count && (
    <button type="button" class="more" onClick={() => setCount(count + pageItems)}>
      Show more ({(items.length - count).toLocaleString("en")} left)
    </button>
  )
  return [items.slice(0, count), more]
}

/** It stands before what erases for good, so that no double tap can do that. */
export function Finality({ isUnderstood, onChange }: { isUnderstood: boolean; onChange(value: boolean): void }) {
  return (
    <label class="check">
      <input type="checkbox" checked={isUnderstood} onChange={() => onChange(!isUnderstood)} />I understand that this
      cannot be undone
    </label>
  )
}

interface ChoiceProps<T extends string> {
  label: string
  options: Record<T, { name: string }>
  value: T
  onChange(value: NoInfer<T>): void
}

export function Choice<T extends string>({ label, options, value, onChange }: ChoiceProps<T>) {
  const group = useId()
  return (
    <fieldset class="choice" aria-label={label}>
      {(Object.keys(options) as T[]).map((option) => (
        <label key={option}>
          <input type="radio" name={group} checked={option === value} onChange={() => onChange(option)} />
          {options[option].name}
        </label>
      ))}
    </fieldset>
  )
}

interface FolderChoiceProps {
  value: string
  /** Offers all folders together, as the empty value. */
  hasAll?: boolean
  onChange(name: string): void
}

/** A soul with one folder has nothing to choose. */
export function FolderChoice({ value, hasAll, onChange }: FolderChoiceProps) {
  const { folders } = useSession().status
  if (folders.length < 2) return null
  return (
    <label class="folder">
      <Folder aria-hidden />
      <select aria-label="Folder" value={value} onChange={(event) => onChange(event.currentTarget.value)}>
        {hasAll && <option value="">All folders</option>}
        {folders.map((name) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  )
}

export function SearchBox({ label, value, onInput }: { label: string; value: string; onInput(value: string): void }) {
  return (
    <label class="search">
      <Search aria-hidden />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        autocomplete="off"
        value={value}
        onInput={(event) => onInput(event.currentTarget.value)}
      />
    </label>
  )
}
