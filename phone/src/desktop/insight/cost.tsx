/** What the model has cost, in tokens: the soul knows no prices. */

import type { Expense, Expenses, Purpose, Thinking } from "../../node/insight.ts"
import { useFollowed } from "../../ui/asking.ts"
import { counted, dayName } from "../../ui/model/formatting.ts"
import { useHost } from "../host.ts"
import { Await, Bar, Figures, grouped, percent, SHORT_DAY } from "./parts.tsx"
import { useNow } from "./use-now.ts"
import "./cost.css"

/** A call that changes no file, such as a failed one, is counted too. */
const RENEW_MS = 10_000
const PURPOSES: Record<Purpose, string> = {
  conversation: "Conversation",
  thought: "Thought",
  learning: "Learning",
  task: "Tasks",
  upkeep: "Upkeep",
  evaluation: "The drift test",
  summary: "Summaries",
  personality: "Personality",
}

export function Cost() {
  const { ask } = useHost()
  const asked = useFollowed(
    (signal) => Promise.all([ask("GetThinking", {}, signal), ask("ListExpenses", {}, signal)]),
    [Math.floor(useNow(RENEW_MS) / RENEW_MS)],
  )
  return (
    <div class="insight wide cost">
      <h1>Cost</h1>
      <Await asked={asked}>
        {([thinking, spent]) => (
          <>
            <section>
              <h2>Today, on this computer</h2>
              <Today thinking={thinking} backgroundShare={spent.background_share} />
            </section>
            {spent.expenses.length ? (
              <Month spent={spent} />
            ) : (
              <p class="notice">The soul knows of no tokens spent in the last {spent.days.length} days.</p>
            )}
            <p class="quiet">
              This computer counts every call. Of your other devices it knows only messages and tasks, and not their
              other background work. Your provider's bill says what a token costs.
            </p>
          </>
        )}
      </Await>
    </div>
  )
}

function Today({ thinking, backgroundShare }: { thinking: Thinking; backgroundShare: number }) {
  const { model, thinker, calls_today, tokens_today, daily_tokens } = thinking
  if (!model && !calls_today)
    return (
      <p class="card">This computer has no model, so it spends nothing.{thinker && ` ${thinker} does the thinking.`}</p>
    )
  return (
    <div class="card today">
      <p>
        <span class="figure">{number(tokens_today)}</span>{" "}
        {daily_tokens ? `of ${number(daily_tokens)} tokens (${percent(tokens_today / daily_tokens)})` : "tokens"}
      </p>
      {!!daily_tokens && (
        <div class="budget" style={{ "--mark": percent(backgroundShare) }}>
          <Bar share={tokens_today / daily_tokens} />
        </div>
      )}
      <p class="quiet">
        {counted(calls_today, "call")}
        {model && ` to ${model}`}.{" "}
        {daily_tokens
          ? `Background work stops at ${percent(backgroundShare)}, and the rest is kept for conversation.`
          : "There is no daily limit."}
      </p>
    </div>
  )
}

function Month({ spent: { days, expenses } }: { spent: Expenses }) {
  const byDay = new Map(grouped(expenses, ({ day }) => day))
  const highest = Math.max(...[...byDay.values()].map(total))
  const purposes = (Object.keys(PURPOSES) as Purpose[]).filter((it) => expenses.some(({ purpose }) => purpose === it))
  const spentOn = (day: string, on: Purpose) => total(byDay.get(day)?.filter(({ purpose }) => purpose === on) ?? [])
  return (
    <>
      <section>
        <h2>The last {days.length} days</h2>
        <div class="card">
          <p>
            <span class="figure">{number(total(expenses))}</span> tokens{" "}
            <span class="quiet">· {number(highest)} on the highest day</span>
          </p>
          <div class="stacks" aria-hidden>
            {days.map((day) => (
              <div key={day} title={`${dayName(day)}: ${counted(total(byDay.get(day) ?? []), "token")}`}>
                {purposes.map((it) => (
                  <span key={it} class={`for-${it}`} style={{ height: percent(spentOn(day, it) / highest, 2) }} />
                ))}
              </div>
            ))}
          </div>
          <div class="row quiet" aria-hidden>
            <span>{SHORT_DAY.format(new Date(`${days[0]}T12:00`))}</span>
            <span>Today</span>
          </div>
          <Figures
            title="The figures by day"
            columns={["Day", "Total", ...purposes.map((it) => PURPOSES[it])]}
            rows={days
              .filter((day) => byDay.has(day))
              .reverse()
              .map((day) => [
                dayName(day),
                ...[total(byDay.get(day)!), ...purposes.map((it) => spentOn(day, it))].map(number),
              ])}
          />
        </div>
      </section>
      <div class="columns">
        <Shares
          title="By kind of work"
          groups={grouped(expenses, ({ purpose }) => PURPOSES[purpose])}
          shadeOf={({ purpose }) => `for-${purpose}`}
        />
        <Shares
          title="By device"
          groups={grouped(expenses, (it) => `${it.device} (${it.is_this_device ? "this one" : "at least"})`)}
        />
      </div>
    </>
  )
}

interface SharesProps {
  title: string
  groups: [string, Expense[]][]
  shadeOf?(expense: Expense): string
}

function Shares({ title, groups, shadeOf }: SharesProps) {
  const whole = total(groups.flatMap(([, expenses]) => expenses))
  return (
    <section>
      <h2>{title}</h2>
      <ul class="card shares" aria-label={title}>
        {groups
          .toSorted(([, one], [, other]) => total(other) - total(one))
          .map(([name, expenses]) => (
            <li key={name}>
              <p class="row">
                <span>{name}</span> <strong>{number(total(expenses))}</strong>
              </p>
              <Bar share={total(expenses) / whole} class={shadeOf?.(expenses[0]!)} />
            </li>
          ))}
      </ul>
    </section>
  )
}

function total(expenses: Expense[]): number {
  return expenses.reduce((sum, { tokens }) => sum + tokens, 0)
}

function number(count: number): string {
  return count.toLocaleString("en")
}
