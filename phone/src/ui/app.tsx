/**
 * The frame around the screens. All that a thumb needs is at the bottom, with what is not yet sent.
 *
 * The address names only the tab, so the browser's history learns nothing about the soul.
 */

import {
  Activity,
  type LucideIcon,
  MessageCircle,
  NotebookText,
  Plus,
  Smartphone,
  Sparkles,
  Waypoints,
} from "lucide-preact"
import type { ComponentType } from "preact"
import { useEffect, useLayoutEffect, useState } from "preact/hooks"
import { MAIN } from "../soul.ts"
import type { Soul } from "../types.ts"
import { Chat } from "./chat/chat.tsx"
import { SessionContext } from "./hooks.ts"
import { FolderChoice, Message } from "./parts/controls.tsx"
import { Reload, SyncState } from "./parts/sync-state.tsx"
import { Attention } from "./screens/attention.tsx"
import { Capture } from "./screens/capture.tsx"
import { Card } from "./screens/card.tsx"
import { Devices } from "./screens/devices.tsx"
import { FileSheet } from "./screens/file.tsx"
import { GraphScreen } from "./screens/graph.tsx"
import { Heartbeat } from "./screens/heartbeat.tsx"
import { Notes } from "./screens/notes.tsx"

const MESSAGE_MS = 4000
const CHOSEN_FOLDER = "folder"
const CAPTURE_SHORTCUT = "#remember"

export interface Tab {
  hash: string
  name: string
  Icon: LucideIcon
  Screen: ComponentType<{ onReplaced(soul: Soul | null): void }>
  isOfOneFolder?: boolean
}

export const TABS: Tab[] = [
  { hash: "#chat", name: "Chat", Icon: MessageCircle, Screen: Chat },
  { hash: "#soul", name: "Soul", Icon: Sparkles, Screen: Card, isOfOneFolder: true },
  { hash: "#notes", name: "Notes", Icon: NotebookText, Screen: Notes },
  { hash: "#heartbeat", name: "Heartbeat", Icon: Activity, Screen: Heartbeat, isOfOneFolder: true },
  { hash: "#graph", name: "Graph", Icon: Waypoints, Screen: GraphScreen, isOfOneFolder: true },
  { hash: "#devices", name: "Devices", Icon: Smartphone, Screen: Devices },
]

export function App({
  soul,
  tabs = TABS,
  onReplaced,
}: {
  soul: Soul
  tabs?: Tab[]
  onReplaced(soul: Soul | null): void
}) {
  const { files, status } = useSoul(soul)
  const [folder, chooseFolder] = useFolder(status.folders)
  const hash = useHash()
  const [message, tell] = useMessage()
  const [openPath, setOpenPath] = useState<string | null>(null)
  const [isCapturing, setCapturing] = useState(hash === CAPTURE_SHORTCUT)

  function replace(next: Soul | null) {
    if (!next) localStorage.removeItem(CHOSEN_FOLDER)
    onReplaced(next)
  }

  const tab = tabs.find((each) => each.hash === hash) ?? tabs[0]!
  return (
    <SessionContext.Provider
      value={{ soul, files, status, folder, chooseFolder, openFile: setOpenPath, message, tell }}
    >
      <main key={tab.hash} class="screen">
        {tab.isOfOneFolder && <FolderChoice value={folder} onChange={chooseFolder} />}
        <tab.Screen key={tab.isOfOneFolder ? folder : ""} onReplaced={replace} />
      </main>
      <footer class="dock">
        <Message />
        <div class="row">
          <a href="#devices" class="plain">
            <SyncState />
          </a>
          {status.connection === "wiped" ? (
            <Reload />
          ) : (
            <button type="button" class="primary" onClick={() => setCapturing(true)}>
              <Plus aria-hidden /> Remember
            </button>
          )}
        </div>
        <nav aria-label="Screens">
          {tabs.map(({ hash, name, Icon }) => (
            <a key={hash} href={hash} aria-current={hash === tab.hash ? "page" : undefined}>
              <Icon aria-hidden />
              {name}
              {hash === "#devices" && <Attention />}
            </a>
          ))}
        </nav>
      </footer>
      {openPath !== null && <FileSheet key={openPath} path={openPath} onClose={() => setOpenPath(null)} />}
      {isCapturing && <Capture onClose={() => setCapturing(false)} />}
    </SessionContext.Provider>
  )
}

function useSoul(soul: Soul) {
  const [files, setFiles] = useState(() => soul.files())
  const [status, setStatus] = useState(() => soul.status())
  useLayoutEffect(
    () =>
      soul.subscribe(({ paths, isErasure }) => {
        if (paths.length || isErasure) setFiles(soul.files())
        setStatus(soul.status())
      }),
    [soul],
  )
  return { files, status }
}

/** A chosen folder that the soul no longer has gives way to the first. */
function useFolder(folders: string[]): [string, (name: string) => void] {
  const [chosen, setChosen] = useState(() => localStorage.getItem(CHOSEN_FOLDER))
  function choose(name: string) {
    setChosen(name)
    localStorage.setItem(CHOSEN_FOLDER, name)
  }
  return [folders.find((name) => name === chosen) ?? MAIN, choose]
}

function useHash(): string {
  const [hash, setHash] = useState(location.hash)
  useLayoutEffect(() => {
    const follow = () => setHash(location.hash)
    addEventListener("hashchange", follow)
    return () => removeEventListener("hashchange", follow)
  }, [])
  return hash
}

function useMessage(): [string, (message: string) => void] {
  const [message, setMessage] = useState("")
  useEffect(() => {
    const timer = setTimeout(() => setMessage(""), MESSAGE_MS)
    return () => clearTimeout(timer)
  }, [message])
  return [message, setMessage]
}
