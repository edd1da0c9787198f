/** The settings that all devices share. */

import { useAttempt } from "../../ui/hooks.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Check, useLoaded } from "../forms.tsx"
import { useHost } from "../host.ts"
import type { SwitchName } from "./requests.ts"

const SWITCHES: [SwitchName, string][] = [
  ["heartbeat", "Write a daily entry under Heartbeat"],
  ["frozen", "Freeze the soul: no device takes changes, and saves wait in their folders"],
]

export function SharedSetting() {
  const { ask } = useHost()
  const { value: settings, problem: failure, reload } = useLoaded(() => ask("GetSettings", {}))
  const { attempt, problem } = useAttempt()
  return (
    <>
      {SWITCHES.map(([name, label]) => (
        <Check
          key={name}
          isOn={settings?.[name] === "on"}
          isDisabled={!settings}
          onChange={(is_on) => attempt(() => ask("SwitchSetting", { name, is_on }).then(reload))}
        >
          {label}
        </Check>
      ))}
      <Problem>{failure || problem}</Problem>
    </>
  )
}
