/** The sidebar: the phone's screens, and then those that only a desktop has. To add one, add its line. */

import { Brain as BrainIcon, Coins, HeartPulse, History, Laptop, SlidersHorizontal } from "lucide-preact"
import { TABS, type Tab } from "../ui/app.tsx"
import { Brain } from "./insight/brain.tsx"
import { Cost } from "./insight/cost.tsx"
import { Health } from "./insight/health.tsx"
import { Timeline } from "./insight/timeline.tsx"
import { Devices } from "./screens/devices.tsx"
import { Settings } from "./screens/settings.tsx"

const DESKTOP_TABS: Tab[] = [
  // Each line is a screen. It has `useSession()` as on the phone, and `useHost().ask` for the desktop's requests.
  { hash: "#brain", name: "Brain", Icon: BrainIcon, Screen: Brain },
  { hash: "#timeline", name: "Timeline", Icon: History, Screen: Timeline },
  { hash: "#health", name: "Health", Icon: HeartPulse, Screen: Health, isOfOneFolder: true },
  { hash: "#cost", name: "Cost", Icon: Coins, Screen: Cost },
  { hash: "#devices", name: "Devices", Icon: Laptop, Screen: Devices },
  { hash: "#settings", name: "Settings", Icon: SlidersHorizontal, Screen: Settings },
]

export const ALL_TABS = [...TABS.filter(({ hash }) => !DESKTOP_TABS.some((own) => own.hash === hash)), ...DESKTOP_TABS]
