/** The conflicts, each with its choice. A card keeps its place and size once it is resolved, so none slides under a finger. */

import { useLayoutEffect, useState } from "preact/hooks"
import type { Conflict, Device } from "../../types.ts"
import { useErasure } from "../asking.ts"
import { useAnswer, useAttempt, useSession } from "../hooks.ts"
import { ago, size } from "../model/formatting.ts"
import { Problem } from "../parts/controls.tsx"

interface Card {
  conflict: Conflict
  /** From the tap on, until an undo has brought the conflict back. */
  choice?: { index: number | null; undo?: () => Promise<void> }
}

const keyOf = ({ path, id }: Conflict) => `${path}\n${id}`

/** Given a path, only those of that file. */
export function Conflicts({ path }: { path?: string }) {
  const { soul, files, status } = useSession()
  const devices = useAnswer(() => soul.devices(), [files]) ?? []
  const open = useAnswer(
    async () => (status.hasConflicts ? await soul.conflicts() : []).filter((each) => !path || each.path === path),
    [files, status.hasConflicts],
  )
  const [cards, setCards] = useState<Card[]>([])
  useLayoutEffect(() => setCards((shown) => updated(shown, open ?? [])), [open])
  useErasure((paths) => setCards((shown) => shown.filter(({ conflict }) => !paths.includes(conflict.path))))
  const revise = (old: Conflict, card: Card | null) =>
    setCards((shown) => shown.flatMap((each) => (keyOf(each.conflict) === keyOf(old) ? (card ?? []) : each)))

  async function keep(conflict: Conflict, index: number | null) {
    revise(conflict, { conflict, choice: { index } })
    try {
      revise(conflict, { conflict, choice: { index, undo: await soul.resolve(conflict, index) } })
    } catch (error) {
      revise(conflict, { conflict })
      throw error
    }
  }

  /** The conflict returns under a new id, and takes its old card. */
  async function undo({ conflict, choice }: Card) {
    const others = new Set((await soul.conflicts()).map(keyOf))
    await choice!.undo!()
    const returned = (await soul.conflicts()).find((each) => each.path === conflict.path && !others.has(keyOf(each)))
    if (returned && keyOf(returned) !== keyOf(conflict)) revise(returned, null)
    revise(conflict, returned ? { conflict: returned } : null)
  }

  if (path && !cards.length) return null
  const isInStep = status.connection === "synced" && !status.unsent.count && !status.drafts.length
  return (
    <section class="conflicts">
      {path ? <h3>Devices disagree about this file. Choose what to keep.</h3> : <h2>Conflicts</h2>}
      {cards.map((card) => (
        <Rivals
          key={keyOf(card.conflict)}
          {...card}
          devices={devices}
          onKeep={(index) => keep(card.conflict, index)}
          onUndo={() => undo(card)}
        />
      ))}
      {!path && open?.length === 0 && (
        <p class="quiet">
          {isInStep ? "None. All edits have merged." : "None so far. Some may show with the next sync."}
        </p>
      )}
    </section>
  )
}

/** New conflicts go at the end. */
function updated(cards: Card[], open: Conflict[]): Card[] {
  const fresh = new Map(open.map((conflict) => [keyOf(conflict), conflict]))
  const kept = cards.flatMap((card) => {
    const conflict = fresh.get(keyOf(card.conflict))
    fresh.delete(keyOf(card.conflict))
    return card.choice ? card : conflict ? { conflict } : []
  })
  return [...kept, ...[...fresh.values()].map((conflict) => ({ conflict }))]
}

interface Props extends Card {
  devices: Device[]
  onKeep(index: number | null): Promise<void>
  onUndo(): Promise<void>
}

function Rivals({ conflict, choice, devices, onKeep, onUndo }: Props) {
  const { attempt, isBusy, problem } = useAttempt()
  const nameOf = (device: string) => devices.find(({ id }) => id === device)?.name ?? device
  const outcomeOf = (index: number) => (choice?.index === index ? "kept" : choice?.index == null ? "" : "dropped")
  const keep = (label: string, index: number | null) =>
    conflict.isResolvable && (
      <button
        type="button"
        aria-pressed={choice?.index === index}
        disabled={isBusy || !!choice}
        onClick={() => attempt(() => onKeep(index))}
      >
        {label}
      </button>
    )
  return (
    <article class="card conflict">
      <header class="row">
        <h3>
          {conflict.path} <span class="quiet">{conflict.where}</span>
        </h3>
        <button type="button" class={choice?.undo ? "" : "reserved"} disabled={isBusy} onClick={() => attempt(onUndo)}>
          Undo
        </button>
      </header>
      {conflict.rivals.map(({ device, timeMs, text, sizeBytes }, at) => (
        <fieldset key={at} class={`rival ${outcomeOf(at)}`} aria-label={`From ${nameOf(device)}`}>
          <div>
            <p class="quiet">
              {nameOf(device)}, {ago(timeMs)}
            </p>
            <p class="verbatim">{text === null ? size(sizeBytes) : text.trim() || "(nothing)"}</p>
          </div>
          {keep("Keep", at)}
        </fieldset>
      ))}
      {keep("Leave the file as it is", null) || <p class="quiet">Run "soulchain conflicts" on a computer to choose.</p>}
      <Problem>{problem}</Problem>
    </article>
  )
}
