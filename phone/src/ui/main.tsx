/** Opens the paired soul, or else asks for the words. */

import { render } from "preact"
import { open } from "../soul.ts"
import type { Soul } from "../types.ts"
import { App } from "./app.tsx"
import { explain } from "./model/formatting.ts"
import { Pairing } from "./screens/pairing.tsx"
import "./styles/index.css"

/** Shared with public/browser.js, which speaks for a browser in which this script does not get as far as here. */
declare const window: { hasAppStarted: boolean; whyUnfit(): Promise<string> }
window.hasAppStarted = true

const root = document.getElementById("app")!

function show(soul: Soul | null): void {
  render(soul ? <App key={soul} soul={soul} onReplaced={replaced} /> : <Pairing onPaired={show} />, root)
}

function replaced(soul: Soul | null): void {
  if (!soul) history.replaceState(null, "", "./") // so that the next soul opens at its first screen
  show(soul)
}

function refuse(title: string, advice: string): void {
  render(
    <main class="welcome">
      <h1>{title}</h1>
      <p role="alert">{advice}</p>
    </main>,
    root,
  )
}

/** A browser that holds a soul has proved itself, so only the others are tried. */
async function start(): Promise<void> {
  const [opening] = await Promise.allSettled([open()])
  const reason = opening.status === "fulfilled" && opening.value ? "" : await window.whyUnfit()
  if (reason) return refuse("The app cannot run here", reason)
  // The app works without the worker, and the Devices screen says that it will then not open offline.
  navigator.serviceWorker?.register("worker.js").catch(console.warn)
  if (opening.status === "fulfilled") show(opening.value)
  else refuse("The soul did not open", explain(opening.reason))
}

if (isSecureContext) {
  void start()
} else {
  refuse(
    "This needs HTTPS",
    'A browser keeps keys only for a trusted address. Open the one that "soulchain pair" shows.',
  )
}
