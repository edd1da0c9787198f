/** The heartbeat logs as one timeline, latest first. */

import { useMemo, useState } from "preact/hooks"
import { folderOf } from "../../soul.ts"
import { useSession, useTexts } from "../hooks.ts"
import { type Beat, beatsOf, byDay, isHeartbeat } from "../model/beats.ts"
import { clock, counted, dayName } from "../model/formatting.ts"
import { Empty } from "../parts/controls.tsx"
import { Markdown } from "../parts/markdown.tsx"

const PAGE_DAYS = 7

export function Heartbeat() {
  const { files, folder } = useSession()
  const [shown, setShown] = useState(PAGE_DAYS)
  const logs = useMemo(
    () => files.filter(({ path }) => folderOf(path) === folder && isHeartbeat(path)).reverse(),
    [files, folder],
  )
  const open = logs.slice(0, shown)
  const { texts } = useTexts(open.map(({ path }) => path))
  const days = byDay(open.flatMap(({ path, timeMs }) => beatsOf(path, texts.get(path) ?? "", timeMs)))
  return (
    <>
      <header class="row">
        <h1>Heartbeat</h1>
        <p class="quiet">{counted(logs.length, "log")}</p>
      </header>
      {!logs.length && (
        <Empty title="No pulse yet">For a daily entry, turn it on in the desktop app: Settings, All devices.</Empty>
      )}
      {days.map(([day, beats]) => (
        <section key={day}>
          <h2>{dayName(day)}</h2>
          <ol class="timeline">
            {beats.map((beat, at) => (
              <Entry key={at} {...beat} />
            ))}
          </ol>
        </section>
      ))}
      {logs.length > shown && (
        <button type="button" onClick={() => setShown(shown + PAGE_DAYS)}>
          Show earlier days
        </button>
      )}
    </>
  )
}

function Entry({ timeMs, kind, result, text }: Beat) {
  const tone = result === "ATTENTION" ? "warn" : result === "HEARTBEAT_OK" ? "good" : ""
  return (
    <li class={tone}>
      <time>{timeMs !== null && clock(timeMs)}</time>
      <div class="card">
        <div class="row">
          <strong>{kind}</strong>
          {result && <span class={`tag ${tone}`}>{tone === "good" ? "all well" : result.toLowerCase()}</span>}
        </div>
        {text && <Markdown text={text} />}
      </div>
    </li>
  )
}
