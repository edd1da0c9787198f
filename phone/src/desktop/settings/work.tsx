/** Work in the app's process that may take minutes. The bar shows a share only where one is known. */

import { useEffect, useRef, useState } from "preact/hooks"
import { size } from "../../ui/model/formatting.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { QrCode, useLoaded } from "../forms.tsx"
import { useHost } from "../host.ts"
import type { WorkName, WorkState } from "./requests.ts"

const POLL_MS = 300

export interface Work {
  /** Unset until there is work that this screen has begun or seen running. */
  state: WorkState | undefined
  begin(request: () => Promise<unknown>): Promise<void>
  cancel(): Promise<void>
}

export function useWork(name: WorkName, onEnd: (state: WorkState) => unknown): Work {
  const { ask } = useHost()
  const [isWatching, setWatching] = useState(false)
  const [isOurs, setOurs] = useState(false)
  const { value, reload } = useLoaded(() => ask("WatchWork", { name }), isWatching && POLL_MS)
  useEffect(() => {
    if (value?.is_running) setOurs(true)
    else if (value && isWatching) onEnd(value)
    setWatching(!!value?.is_running)
  }, [value])
  return {
    state: isOurs ? value : undefined,
    async begin(request) {
      await request()
      setOurs(true)
      setWatching(true)
    },
    cancel: () => ask("CancelWork", { name }).then(reload),
  }
}

export function WorkView({ work: { state, cancel } }: { work: Work }) {
  const news = useRef<HTMLDivElement>(null)
  useEffect(() => {
    if (state) news.current?.scrollIntoView({ block: "center" })
  }, [state?.is_running])
  return (
    <>
      <div ref={news} role="status" class="stack">
        {state?.is_running && <p>{state.stage}</p>}
        {state?.notes.map((note) => (
          <p key={note} class="notice">
            {note}
          </p>
        ))}
      </div>
      {state?.is_running && state.code.length > 0 && <QrCode label="The code to scan" modules={state.code} />}
      {state?.is_running && (
        <div class="row">
          {state.total_bytes ? (
            <progress key="known" aria-label="Progress" max={state.total_bytes} value={state.done_bytes} />
          ) : (
            <progress key="unknown" aria-label="Progress" />
          )}
          <span class="quiet amount">
            {state.total_bytes ? `${size(state.done_bytes)} of ${size(state.total_bytes)}` : `${state.seconds} s`}
          </span>
          <button type="button" onClick={cancel}>
            Cancel
          </button>
        </div>
      )}
      <Problem>{state?.failure}</Problem>
    </>
  )
}
