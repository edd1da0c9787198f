/** What the tab shows as a whole: the wizard, the way to a running node, and then the soul. */

import type { ComponentChildren } from "preact"
import { useEffect, useState } from "preact/hooks"
import { App } from "../ui/app.tsx"
import { useAttempt } from "../ui/hooks.ts"
import { useLeaveWarning } from "../ui/leaving.ts"
import { Problem } from "../ui/parts/controls.tsx"
import { AGAIN, stay, useHost } from "./host.ts"
import { DesktopSoul } from "./soul.ts"
import { Waking } from "./start-node.tsx"
import { ALL_TABS } from "./tabs.ts"
import type { WizardState } from "./wizard/requests.ts"
import { Wizard } from "./wizard/wizard.tsx"

export function Desktop() {
  const host = useHost()
  const [wizard, setWizard] = useState<WizardState | null | undefined>(undefined)
  const [soul, setSoul] = useState<DesktopSoul | null>(null)
  const [hasEnded, setEnded] = useState(false)
  const { attempt, problem } = useAttempt()

  useEffect(() => {
    void stay(host).then(() => setEnded(true))
    void attempt(async () => setWizard(await host.ask("GetWizard", {})))
  }, [])
  useLeaveWarning(() => soul?.isSafe === false)

  if (soul) {
    return (
      <>
        {hasEnded && (
          <aside class="banner" aria-label="The app has ended">
            <Problem>The app has ended, so this tab can save nothing more. {AGAIN}</Problem>
          </aside>
        )}
        <App soul={soul} tabs={ALL_TABS} onReplaced={() => {}} />
      </>
    )
  }
  if (hasEnded) return <Farewell title="The app has ended">{AGAIN}</Farewell>
  if (wizard === undefined) return problem ? <Farewell title="The soul did not open">{problem}</Farewell> : null
  if (wizard) return <Wizard initial={wizard} onDone={() => setWizard(null)} />
  return <Waking onRunning={async () => setSoul(await DesktopSoul.open(host))} />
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
