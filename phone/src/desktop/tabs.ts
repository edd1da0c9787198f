/** The sidebar: the phone's screens, and then those that only a desktop has. To add one, add its line. */

import { Laptop } from "lucide-preact"
import { TABS, type Tab } from "../ui/app.tsx"
import { Devices } from "./screens/devices.tsx"

const DESKTOP_TABS: Tab[] = [
  // Each line is a screen. It has `useSession()` as on the phone, and `useHost().ask` for the desktop's requests.
  { hash: "#devices", name: "Devices", Icon: Laptop, Screen: Devices },
]

export const ALL_TABS = [...TABS.filter(({ hash }) => !DESKTOP_TABS.some((own) => own.hash === hash)), ...DESKTOP_TABS]
