/** What the four screens share. */

import type { ComponentChildren } from "preact"
import type { Answered } from "../../ui/asking.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import "./insight.css"

export const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "short" })
export const SHORT_DAY = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" })
export const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" })

export function Await<T>({ asked, children }: { asked: Answered<T>; children(answer: T): ComponentChildren }) {
  if (asked.problem) return <Problem>{asked.problem}</Problem>
  return <>{asked.answer === undefined ? <p class="quiet">Reading…</p> : children(asked.answer)}</>
}

/** Only a picture: its figure stands beside it. */
export function Bar({ share, class: kind = "" }: { share: number; class?: string }) {
  return (
    <span class={`level ${kind}`} aria-hidden>
      <span style={{ width: percent(Math.min(1, share), 2) }} />
    </span>
  )
}

/** A chart's figures as text. */
export function Figures({ title, columns, rows }: { title: string; columns: string[]; rows: string[][] }) {
  return (
    <details class="figures">
      <summary>{title}</summary>
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column} scope="col">
                {column}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([head, ...cells], row) => (
            <tr key={row}>
              <th scope="row">{head}</th>
              {cells.map((cell, column) => (
                <td key={column}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </details>
  )
}

export function percent(share: number, digits = 0): string {
  return `${(100 * share).toFixed(digits)}%`
}

export function grouped<T>(items: T[], keyOf: (item: T) => string): [string, T[]][] {
  const groups = new Map<string, T[]>()
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item])
  return [...groups]
}
