/** Starts this computer's node, and asks for the passphrase if the soul has one. */

import { useEffect, useState } from "preact/hooks"
import { useAttempt } from "../ui/hooks.ts"
import { Problem } from "../ui/parts/controls.tsx"
import { useHost } from "./host.ts"

export function Waking({ onRunning }: { onRunning(): Promise<void> }) {
  return (
    <main class="welcome">
      <div class="orb" />
      <h1>Waking up</h1>
      <StartNode isAutomatic onRunning={onRunning} />
    </main>
  )
}

export function StartNode({ isAutomatic, onRunning }: { isAutomatic?: boolean; onRunning?(): Promise<void> }) {
  const { ask } = useHost()
  const [passphrase, setPassphrase] = useState<string | null>(null)
  const { attempt, isBusy, problem } = useAttempt()

  async function start(isWanted: boolean) {
    const { is_running, needs_passphrase } = await ask("GetPlace", {})
    if (!is_running && needs_passphrase && !passphrase) return setPassphrase("")
    if (!isWanted) return
    await ask("StartNode", { passphrase: passphrase ?? "" })
    await onRunning?.()
  }

  function submit(event: Event) {
    event.preventDefault()
    void attempt(() => start(true))
  }

  useEffect(() => void attempt(() => start(!!isAutomatic)), [])
  return (
    <form class="stack" onSubmit={submit}>
      {passphrase !== null && (
        <label class="field">
          The soul's passphrase
          <input
            type="password"
            required
            value={passphrase}
            onInput={(event) => setPassphrase(event.currentTarget.value)}
          />
        </label>
      )}
      <Problem>{problem}</Problem>
      <p role="status" class="quiet">
        {isBusy && "Starting this computer's node…"}
      </p>
      {(!isAutomatic || problem || passphrase !== null) && (
        <button type="submit" class="primary" disabled={isBusy}>
          Start the node
        </button>
      )}
    </form>
  )
}
