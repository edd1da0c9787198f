/** The scores of the suite, run by run, and what to do about a fall. */

import { useEffect, useState } from "preact/hooks"
import type { DriftAlert, EvalMethod, EvalPart, EvalRun, EvalScore, Evaluation } from "../../node/insight.ts"
import { MAIN } from "../../paths.ts"
import { useFollowed } from "../../ui/asking.ts"
import { useAttempt, useSession } from "../../ui/hooks.ts"
import { counted } from "../../ui/model/formatting.ts"
import { Choice, Problem } from "../../ui/parts/controls.tsx"
import { Difference } from "../../ui/parts/difference.tsx"
import { Sheet } from "../../ui/parts/sheet.tsx"
import { useHost } from "../host.ts"
import { Await, Figures, MOMENT, percent, SHORT_DAY } from "./parts.tsx"

const RUNS_CHARTED_MAX = 52
const FILES_NAMED_MAX = 5
const PARTS: Record<EvalPart, string> = { voice: "Voice", refusals: "Refusals", facts: "Facts" }
const METHODS: Record<EvalMethod, string> = { model: "By the model", agent: "By an agent", plain: "Without a model" }

export function Drift() {
  const { ask } = useHost()
  const { status } = useSession()
  const [turn, setTurn] = useState(0)
  const [isPreviewing, setPreviewing] = useState(false)
  const evaluation = useFollowed((signal) => ask("GetEvaluation", {}, signal), [turn])
  const { attempt, isBusy, problem } = useAttempt()
  // A run goes on in the node when the owner leaves the screen.
  const [leaving] = useState(() => new AbortController())
  useEffect(() => () => leaving.abort(), [])
  const act = (work: () => Promise<unknown>) => () =>
    attempt(() => work().catch((error) => leaving.signal.aborted || Promise.reject(error))).then(() =>
      setTurn(turn + 1),
    )
  const draft = act(() => ask("DraftSuite", { is_plain: false, may_replace: false }, leaving.signal))
  const run = act(() => ask("RunSuite", { is_plain: false }, leaving.signal))
  const accept = act(() => ask("AcceptBaseline", {}, leaving.signal))
  return (
    <section>
      <h2>{status.folders.length > 1 ? `Drift, of the folder ${MAIN}` : "Drift"}</h2>
      <Await asked={evaluation}>
        {(answer) => {
          const questions = Object.values(answer.questions).reduce((sum, count) => sum + count, 0)
          return (
            <>
              {answer.problems.map((each) => (
                <Problem key={each}>{each}</Problem>
              ))}
              {answer.alerts.length > 0 && (
                <div class="card drifted">
                  <h3>It has drifted</h3>
                  {answer.alerts.map((alert) => (
                    <p key={alert.run.id}>{causeOf(alert)}</p>
                  ))}
                  <div class="offers">
                    {answer.alerts.some(({ files, has_new_personality }) => files.length || has_new_personality) && (
                      <button type="button" class="primary" disabled={isBusy} onClick={() => setPreviewing(true)}>
                        Preview a rollback
                      </button>
                    )}
                    <button type="button" disabled={isBusy} onClick={accept}>
                      Keep it as it is
                    </button>
                  </div>
                </div>
              )}
              {answer.runs.length ? (
                <Trend evaluation={answer} />
              ) : (
                <p class="card">
                  {questions
                    ? `The test has ${counted(questions, "question")}, and has not been taken. Its first run is the baseline.`
                    : "There is no test yet. A fixed set of questions, asked each week, shows whether your companion is still the same one."}
                </p>
              )}
              <div class="offers">
                <button type="button" disabled={isBusy} onClick={questions ? run : draft}>
                  {questions ? "Run the test" : "Draft the test"}
                </button>
                <p class="quiet" aria-live="polite">
                  {isBusy ? "Working on it. With a model this can take minutes." : "With a model, this spends tokens."}
                </p>
              </div>
            </>
          )
        }}
      </Await>
      <Problem>{problem}</Problem>
      {isPreviewing && (
        <DriftRollback
          onClose={() => {
            setPreviewing(false)
            setTurn(turn + 1)
          }}
        />
      )}
    </section>
  )
}

/** Each way of taking the test has a baseline of its own, so they never share a line. */
function Trend({ evaluation }: { evaluation: Evaluation }) {
  const [chosen, choose] = useState<string | null>(null)
  const method = chosen ?? evaluation.runs.at(-1)!.method
  const methods = Object.fromEntries(evaluation.runs.map(({ method }) => [method, { name: METHODS[method] }]))
  const runs = evaluation.runs.filter((each) => each.method === method)
  const parts = Object.keys(PARTS) as EvalPart[]
  return (
    <>
      {Object.keys(methods).length > 1 && <Choice label="Runs" options={methods} value={method} onChange={choose} />}
      <div class="columns charts">
        {parts.map((part) => (
          <Chart key={part} part={part} runs={runs.slice(-RUNS_CHARTED_MAX)} />
        ))}
      </div>
      <Figures
        title={`The figures of ${counted(runs.length, "run")}`}
        columns={["Run", "Model", ...Object.values(PARTS)]}
        rows={runs
          .toReversed()
          .map((run) => [MOMENT.format(run.time), run.model || "none", ...parts.map((it) => told(scoreOf(run, it)))])}
      />
    </>
  )
}

function Chart({ part, runs }: { part: EvalPart; runs: EvalRun[] }) {
  const scored = runs.flatMap((run) => {
    const score = scoreOf(run, part)
    return score ? { ...score, id: run.id, time: run.time } : []
  })
  const last = scored.at(-1)
  const x = (at: number) => percent(scored.length > 1 ? at / (scored.length - 1) : 0.5, 2)
  const y = (share: number) => percent(1 - share, 2)
  const line = (kind: string, pick: (score: EvalScore) => number) =>
    scored
      .slice(1)
      .map((each, at) => (
        <line key={each.id} class={kind} x1={x(at)} y1={y(pick(scored[at]!))} x2={x(at + 1)} y2={y(pick(each))} />
      ))
  return (
    <div class="card chart">
      <div class="row">
        <h3>{PARTS[part]}</h3>
        {last?.has_fallen && <span class="tag warn">fallen</span>}
      </div>
      {last ? (
        <>
          <p>
            <span class="figure">{percent(last.score)}</span>{" "}
            <span class="quiet">
              {last.baseline === null ? "is the baseline" : `baseline ${percent(last.baseline)}`}
            </span>
          </p>
          <div class="plot" aria-hidden>
            <div class="scale">
              <span>100</span>
              <span>50</span>
              <span>0</span>
            </div>
            <svg aria-hidden="true">
              {[0, 0.5, 1].map((share) => (
                <line key={share} class="rule" x1="0" x2="100%" y1={y(share)} y2={y(share)} />
              ))}
              {line("baseline", ({ baseline, score }) => baseline ?? score)}
              {line("score", ({ score }) => score)}
              {scored.map((each, at) => (
                <circle key={each.id} class={each.has_fallen ? "fallen" : ""} cx={x(at)} cy={y(each.score)}>
                  <title>{`${MOMENT.format(each.time)}: ${told(each)}`}</title>
                </circle>
              ))}
            </svg>
            <div class="span">
              <span>{SHORT_DAY.format(scored[0]!.time)}</span>
              {scored.length > 1 && <span>{SHORT_DAY.format(last.time)}</span>}
            </div>
          </div>
          {last.lost.map((question) => (
            <p key={question} class="quiet">
              Always missed now: {question}
            </p>
          ))}
        </>
      ) : (
        <p class="quiet">No question of this part was graded.</p>
      )}
    </div>
  )
}

function DriftRollback({ onClose }: { onClose(): void }) {
  const { ask } = useHost()
  const preview = useFollowed((signal) => ask("RollBack", { is_preview: true }, signal))
  const { attempt, isBusy, problem } = useAttempt()
  const rollBack = async () => (await attempt(() => ask("RollBack", { is_preview: false }))) && onClose()
  return (
    <Sheet
      title="Roll the drift back"
      subtitle="A snapshot is taken first, with which the timeline can undo this."
      isTall
      onClose={onClose}
      action={
        <button type="button" class="primary" disabled={isBusy || !preview.answer} onClick={rollBack}>
          Roll back
        </button>
      }
    >
      <Problem>{problem}</Problem>
      <Await asked={preview}>
        {(differences) =>
          differences.map(({ path, patch }) => (
            <details key={path} open>
              <summary>{path}</summary>
              <Difference patch={patch} />
            </details>
          ))
        }
      </Await>
    </Sheet>
  )
}

function causeOf({ run, since, files, has_new_personality, earlier_model }: DriftAlert): string {
  const fallen = run.scores.filter(({ has_fallen }) => has_fallen).map(({ part }) => part)
  const causes = files.length > FILES_NAMED_MAX ? [counted(files.length, "file")] : [...files]
  if (has_new_personality) causes.push("the personality")
  if (earlier_model) causes.push(`the model, which was ${earlier_model}`)
  const cause = causes.length
    ? `Changed since ${MOMENT.format(since)}: ${causes.join(", ")}.`
    : "No change of a file or of the model explains it."
  return `Below the baseline: ${fallen.join(", ")}. ${cause}`
}

function scoreOf(run: EvalRun, part: EvalPart): EvalScore | undefined {
  return run.scores.find((each) => each.part === part)
}

function told(found: EvalScore | undefined): string {
  if (!found) return "not graded"
  const baseline = found.baseline === null ? "the baseline" : `baseline ${percent(found.baseline)}`
  return `${percent(found.score)} (${baseline}${found.has_fallen ? ", fallen" : ""})`
}
