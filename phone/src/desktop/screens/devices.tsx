/** The soul's devices as this computer's node sees them, with all that needs the owner. */

import { MonitorSmartphone } from "lucide-preact"
import { useSession } from "../../ui/hooks.ts"
import { ago, counted } from "../../ui/model/formatting.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Conflicts } from "../../ui/screens/conflicts.tsx"
import { Proposals } from "../../ui/screens/proposals.tsx"
import { UnsavedDrafts } from "../../ui/screens/unsaved.tsx"
import type { NodeDevice } from "../requests.ts"
import type { DesktopSoul } from "../soul.ts"
import { StartNode } from "../start-node.tsx"

export function Devices() {
  const { soul, status } = useSession()
  const { report } = soul as DesktopSoul
  if (status.connection === "offline") {
    return (
      <>
        <h1>Devices</h1>
        <p>This computer's node has stopped, so nothing syncs and the app can save nothing.</p>
        <StartNode />
      </>
    )
  }
  return (
    <>
      <h1>Devices</h1>
      {status.problems.map((problem) => (
        <Problem key={problem}>{problem}</Problem>
      ))}
      {report?.notices.map(({ path, message }) => (
        <p key={path + message} class="notice">
          {path ? `${path}: ${message}` : message}
        </p>
      ))}
      <Conflicts />
      <Proposals />
      <section>
        <h2>Your devices</h2>
        <ul class="card people">
          {report?.devices.map((device) => (
            <li key={device.id}>
              <span class="avatar">
                <MonitorSmartphone aria-hidden />
              </span>
              <span>
                <strong>{device.name}</strong>
                <span class="quiet">{stateOf(device)}</span>
              </span>
              {device.is_this_device && <span class="tag">this one</span>}
              {device.is_connected && !device.is_this_device && <span class="tag good">connected</span>}
            </li>
          ))}
        </ul>
      </section>
      <UnsavedDrafts />
    </>
  )
}

function stateOf({ id, is_this_device, is_connected, is_synced, lacks, last_contact, shortfall }: NodeDevice): string {
  if (is_this_device) return id
  const holding = is_synced ? "Has everything" : lacks ? `Has yet to confirm ${counted(lacks, "change")}` : ""
  const contact = is_connected ? "" : last_contact ? `last met ${ago(+last_contact)}` : "never met"
  return [holding, shortfall, contact].filter(Boolean).join(" · ")
}
