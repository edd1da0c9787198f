/** What the tab shows as a whole: the way to a running node, and then the soul. */

import type { ComponentChildren } from "preact"
import { useEffect, useState } from "preact/hooks"
import { App } from "../ui/app.tsx"
import { useAttempt } from "../ui/hooks.ts"
import { Problem } from "../ui/parts/controls.tsx"
import { stay, useHost } from "./host.ts"
import type { Place } from "./requests.ts"
import { DesktopSoul } from "./soul.ts"
import { StartNode } from "./start-node.tsx"
import { ALL_TABS } from "./tabs.ts"

export function Desktop() {
  const host = useHost()
  const [place, setPlace] = useState<Place | null>(null)
  const [soul, setSoul] = useState<DesktopSoul | null>(null)
  const [hasEnded, setEnded] = useState(false)
  const { attempt, problem } = useAttempt()

  useEffect(() => {
    void stay(host).then(() => setEnded(true))
    void attempt(async () => setPlace(await host.ask("GetPlace", {})))
  }, [])
  useEffect(() => {
    const warn = (event: Event) => soul && !soul.isSafe && event.preventDefault()
    addEventListener("beforeunload", warn)
    return () => removeEventListener("beforeunload", warn)
  }, [soul])

  const ended = 'Run "soulchain app" again, or use its launcher.'
  if (soul) {
    return (
      <>
        {hasEnded && (
          <aside class="banner" aria-label="The app has ended">
            <Problem>The app has ended, so this tab can save nothing more. {ended}</Problem>
          </aside>
        )}
        <App soul={soul} tabs={ALL_TABS} onReplaced={() => {}} />
      </>
    )
  }
  if (hasEnded) return <Farewell title="The app has ended">{ended}</Farewell>
  if (!place) return problem ? <Farewell title="The soul did not open">{problem}</Farewell> : null
  if (!place.has_soul) return <Farewell title="There is no soul yet">Run "soulchain chat" to create one.</Farewell>
  return (
    <main class="welcome">
      <div class="orb" />
      <h1>Waking up</h1>
      <StartNode isAutomatic onRunning={async () => setSoul(await DesktopSoul.open(host))} />
    </main>
  )
}

export function Farewell({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <main class="welcome">
      <div class="orb" />
      <h1>{title}</h1>
      <p role="alert">{children}</p>
    </main>
  )
}
