/** The heartbeat logs as one timeline, latest first. */

import { useMemo, useState } from "preact/hooks"
import { folderOf } from "../../soul.ts"
import { useSession, useTexts } from "../hooks.ts"
import { type Beat, beatsOf, isHeartbeat } from "../model/beats.ts"
import { counted, dayName } from "../model/formatting.ts"
import { dayOf } from "../model/notes.ts"
import { Empty } from "../parts/controls.tsx"
import { Markdown } from "../parts/markdown.tsx"

const PAGE_DAYS = 7

export function Heartbeat() {
  const { files, folder } = useSession()
  const [shown, setShown] = useState(PAGE_DAYS)
  const logs = useMemo(
    () => files.flatMap(({ path }) => (folderOf(path) === folder && isHeartbeat(path) ? [path] : [])).reverse(),
    [files, folder],
  )
  const { texts } = useTexts(logs.slice(0, shown))
  return (
    <>
      <header class="row">
        <h1>Heartbeat</h1>
        <p class="quiet">{counted(logs.length, "day")}</p>
      </header>
      {!logs.length && (
        <Empty title="No pulse yet">
          Run <code>soulchain config heartbeat on</code> on a computer for a daily entry.
        </Empty>
      )}
      {logs.slice(0, shown).map((path) => (
        <section key={path}>
          <h2>{dayName(dayOf(path)!)}</h2>
          <ol class="timeline">
            {beatsOf(texts.get(path) ?? "").map((beat, at) => (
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

function Entry({ time, kind, result, text }: Beat) {
  const tone = result === "ATTENTION" ? "warn" : result === "HEARTBEAT_OK" ? "good" : ""
  return (
    <li class={tone}>
      <time>{time}</time>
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
