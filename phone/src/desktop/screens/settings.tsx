/** This computer's settings, and those that all devices share. */

import { useState } from "preact/hooks"
import { Choice } from "../../ui/parts/controls.tsx"
import { ChannelSetting } from "../settings/channels.tsx"
import { ModelSetting, useModelSettings } from "../settings/model.tsx"
import { TaskSetting, ToolSetting } from "../settings/permissions.tsx"
import { LauncherSetting, PhoneSetting } from "../settings/reach.tsx"
import { SharedSetting } from "../settings/shared.tsx"

const PARTS = {
  model: { name: "Model", Part: () => <ModelSetting loaded={useModelSettings()} /> },
  channels: { name: "Channels", Part: ChannelSetting },
  tools: { name: "Tools", Part: ToolSetting },
  tasks: { name: "Tasks", Part: TaskSetting },
  phone: { name: "Phone", Part: PhoneSetting },
  launcher: { name: "Launcher", Part: LauncherSetting },
  shared: { name: "All devices", Part: SharedSetting },
}

export function Settings() {
  const [chosen, choose] = useState<keyof typeof PARTS>("model")
  const { Part } = PARTS[chosen]
  return (
    <>
      <header>
        <h1>Settings</h1>
        <p class="quiet">
          {chosen === "shared" ? "These sync to all your devices." : "These are this computer's own, and do not sync."}
        </p>
      </header>
      <Choice label="Settings for" options={PARTS} value={chosen} onChange={choose} />
      <div class="stack settings">
        <Part />
      </div>
    </>
  )
}
