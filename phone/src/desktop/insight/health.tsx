/** The soul's health now, and its drift over time. */

import type { SoulHealth } from "../../node/insight.ts"
import { useFollowed } from "../../ui/asking.ts"
import { useSession } from "../../ui/hooks.ts"
import { useHost } from "../host.ts"
import { Drift } from "./drift.tsx"
import { Await, Bar } from "./parts.tsx"
import "./health.css"

export function Health() {
  const { ask } = useHost()
  const { folder } = useSession()
  const health = useFollowed((signal) => ask("GetHealth", { folder, is_for_the_app: true }, signal), [folder])
  return (
    <div class="insight wide">
      <h1>Health</h1>
      <Drift />
      <section>
        <h2>Health now</h2>
        <Await asked={health}>{(answer) => <Dimensions health={answer} />}</Await>
      </section>
    </div>
  )
}

function Dimensions({ health: { score, dimensions } }: { health: SoulHealth }) {
  return (
    <ul class="columns dimensions">
      <li class="card overall">
        <svg viewBox="0 0 36 36" aria-hidden="true">
          <circle cx="18" cy="18" r="15" />
          {!!score && (
            <circle class="reached" cx="18" cy="18" r="15" pathLength="100" stroke-dasharray={`${score} 100`} />
          )}
        </svg>
        <div>
          <h3>Overall</h3>
          {score === null ? (
            <p class="quiet">Too little can be measured yet.</p>
          ) : (
            <p>
              <span class="figure">{score}</span> <span class="quiet">of 100</span>
            </p>
          )}
        </div>
      </li>
      {dimensions.map(({ name, score, measured, advice }) => (
        <li key={name} class="card">
          <div class="row">
            <h3>{name}</h3>
            {score === null ? <span class="quiet">not measured</span> : <strong>{score} of 100</strong>}
          </div>
          {score !== null && <Bar share={score / 100} />}
          <p class="quiet">{measured}</p>
          {advice.map((each) => (
            <p key={each} class="health-tip">
              {each}
            </p>
          ))}
        </li>
      ))}
    </ul>
  )
}
