/** The brain and its feed. The node says which regions there are and when each lit up, and nothing else lights one. */

import { useEffect, useState } from "preact/hooks"
import type { Activity, Region, Stimulus, Thinking } from "../../node/insight.ts"
import { type Answered, useErasure, useFollowed } from "../../ui/asking.ts"
import { ago, explain } from "../../ui/model/formatting.ts"
import { useHost } from "../host.ts"
import { pause } from "../waiting.ts"
import { Cortex } from "./cortex.tsx"
import { Await, CLOCK, MOMENT } from "./parts.tsx"
import { useNow } from "./use-now.ts"
import "./brain.css"

const GAP_MS = 100
const RETRY_MS = 1000
const FRAME_MS = 1000

export function Brain() {
  const { ask } = useHost()
  const activity = useActivity()
  const { answer: thinking } = useFollowed((signal) => ask("GetThinking", {}, signal), [activity.answer])
  return (
    <div class="insight wide">
      <header>
        <h1>Brain</h1>
        {thinking && <p class="quiet">{whoThinks(thinking)}</p>}
      </header>
      <Await asked={activity}>{(answer) => <Live activity={answer} />}</Await>
    </div>
  )
}

function Live({ activity }: { activity: Activity }) {
  const { regions, stimuli, glow_s } = activity
  const nowMs = useNow(FRAME_MS)
  const [chosenName, choose] = useState("")
  const chosen = regions.find(({ name }) => name === chosenName)
  const glows = new Map(
    regions.map(({ name, lit_at }) => [name, Math.min(1, Math.max(0, 1 - (nowMs - +(lit_at ?? 0)) / 1000 / glow_s))]),
  )
  const lit = regions.filter(({ name }) => glows.get(name)).map(({ name }) => name)
  return (
    <div class="brain">
      <div class="stage">
        <div class="picture">
          <Cortex regions={regions} glows={glows} />
          <ul aria-label="Regions">
            {regions.map(({ name, job, x, y, hue }) => (
              <li key={name} style={{ "--x": x, "--y": y, "--hue": hue }}>
                <button
                  type="button"
                  class={lit.includes(name) ? "lit" : ""}
                  title={job}
                  aria-label={lit.includes(name) ? `${name}, lit` : name}
                  aria-pressed={name === chosenName}
                  onClick={() => choose(name === chosenName ? "" : name)}
                >
                  {name}
                </button>
              </li>
            ))}
          </ul>
        </div>
        <p aria-live="polite">{chosen ? about(chosen) : lit.length ? `Lit: ${lit.join(", ")}` : "At rest"}</p>
      </div>
      <section aria-labelledby="feed">
        <h2 id="feed">{chosen ? `Events of ${chosen.name}` : "Events"}</h2>
        <Feed regions={regions} stimuli={stimuli.filter((each) => !chosen || each.regions.includes(chosen.name))} />
      </section>
    </div>
  )
}

function Feed({ regions, stimuli }: { regions: Region[]; stimuli: Stimulus[] }) {
  if (!stimuli.length) return <p class="notice">Nothing since this computer's node started.</p>
  const today = new Date().toDateString()
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, and a keyboard must be able to do that
    <ol class="card feed" tabIndex={0} aria-label="Events, newest first">
      {stimuli.map(({ number, time, name, text, device, repeats, regions: [first] }) => (
        <li
          key={number}
          class={first ? "" : name === "problem" ? "unlit bad" : "unlit"}
          style={{ "--hue": regions.find((each) => each.name === first)?.hue }}
        >
          <span>
            {text}
            {repeats > 1 && <span class="quiet"> ({repeats} times)</span>}
          </span>
          <span class="quiet">
            {[(time.toDateString() === today ? CLOCK : MOMENT).format(time), first, device].filter(Boolean).join(" · ")}
          </span>
        </li>
      ))}
    </ol>
  )
}

/** The node answers as soon as it has news. */
function useActivity(): Answered<Activity> {
  const { ask } = useHost()
  const [asked, setAsked] = useState<Answered<Activity>>({})
  const [erasures, setErasures] = useState(0)
  useErasure(() => {
    setAsked({})
    setErasures((count) => count + 1)
  })
  useEffect(() => {
    const ending = new AbortController()
    void (async () => {
      for (let after: number | null = null; !ending.signal.aborted; await pause(after === null ? RETRY_MS : GAP_MS)) {
        try {
          const answer: Activity = await ask("GetActivity", { after }, ending.signal)
          setAsked({ answer })
          after = answer.version
        } catch (error) {
          if (!ending.signal.aborted) setAsked({ problem: explain(error) })
          after = null
        }
      }
    })()
    return () => ending.abort()
  }, [erasures])
  return asked
}

function whoThinks({ thinker }: Thinking): string {
  return thinker ? `Thinks on ${thinker}` : "No device with a model is in reach, so only files and syncing show."
}

function about({ name, job, lit_at }: Region): string {
  return `${name}: ${job}. ${lit_at ? `It last lit up ${ago(+lit_at)}.` : "It has not lit up since the node started."}`
}
