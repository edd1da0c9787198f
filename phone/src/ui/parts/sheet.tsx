/** A panel that rises over the screen. As a modal dialog it holds the focus, and Android's back gesture closes it. */

import { X } from "lucide-preact"
import type { ComponentChildren } from "preact"
import { useEffect, useLayoutEffect, useRef } from "preact/hooks"
import { useSession } from "../hooks.ts"
import { Message } from "./controls.tsx"
import { Reload, SyncState } from "./sync-state.tsx"

interface Props {
  title: string
  subtitle?: string
  isTall?: boolean
  /** The sheet stays until its owner removes it, so a save that fails can keep it open. */
  onClose(): void
  action?: ComponentChildren
  children: ComponentChildren
}

export function Sheet({ title, subtitle, isTall, onClose, action, children }: Props) {
  const isWiped = useSession().status.connection === "wiped"
  const dialog = useRef<HTMLDialogElement>(null)
  useLayoutEffect(() => {
    const element = dialog.current!
    element.showModal()
    // iOS lays its keyboard over the page and does not shrink it, which would hide the sheet's buttons.
    const avoidKeyboard = () => {
      const { height, offsetTop, scale } = visualViewport!
      element.style.setProperty("--keyboard", `${scale === 1 ? Math.max(0, innerHeight - height - offsetTop) : 0}px`)
    }
    visualViewport?.addEventListener("resize", avoidKeyboard)
    return () => {
      visualViewport?.removeEventListener("resize", avoidKeyboard)
      element.close()
    }
  }, [])

  // Where nothing in it takes the focus, a keyboard could not scroll it otherwise.
  useEffect(() => {
    const content = dialog.current!.querySelector<HTMLElement>(":scope > .content")!
    if (content.querySelector("a, button, input, select, textarea")) content.removeAttribute("tabindex")
    else content.tabIndex = 0
  })

  function closedByBrowser() {
    if (!dialog.current?.isConnected) return
    dialog.current.showModal()
    onClose()
  }

  return (
    <dialog ref={dialog} class={isTall ? "sheet tall" : "sheet"} aria-label={title} onClose={closedByBrowser}>
      <header>
        <h2>{title}</h2>
        {subtitle && <p class="quiet">{subtitle}</p>}
      </header>
      <div class="content">{children}</div>
      <footer class="row">
        <Message />
        <button type="button" class="round" aria-label="Close" onClick={onClose}>
          <X aria-hidden />
        </button>
        <SyncState />
        {isWiped ? <Reload /> : action}
      </footer>
    </dialog>
  )
}
