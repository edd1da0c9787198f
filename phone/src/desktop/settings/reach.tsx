/** The ways into the app: from a phone, and from this desktop's menu. */

import type { ComponentChildren } from "preact"
import { useAttempt } from "../../ui/hooks.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Check, QrCode, useLoaded } from "../forms.tsx"
import { useHost } from "../host.ts"

const POLL_MS = 2000

/** `children` help with the words. */
export function PhoneSetting({ children }: { children?: ComponentChildren }) {
  const { ask } = useHost()
  const { value: offer, problem: failure, reload } = useLoaded(() => ask("GetPhoneOffer", {}))
  const others = useLoaded(() => ask("ListDevices", {}), !!offer && POLL_MS).value ?? []
  const connected = others.filter((each) => each.is_connected && !each.is_this_device).map(({ name }) => name)
  const { attempt, isBusy, problem } = useAttempt()
  const button = (reach: "as before" | "lan" | "local" | "off", label: string, style = "") => (
    <button
      type="button"
      class={style}
      disabled={isBusy}
      onClick={() => attempt(() => ask("OfferPhone", { reach }).then(reload))}
    >
      {label}
    </button>
  )
  if (offer === undefined) return <Problem>{failure}</Problem>
  if (offer === null) {
    return (
      <>
        <p>
          A phone on this computer's network gets the app from it, and then keeps its own encrypted copy, which works
          offline. Others on the network can fetch the app too, but nothing of the soul.
        </p>
        <div class="buttons">{button("as before", "Serve the phone app", "primary")}</div>
        <details>
          <summary>Not on the network</summary>
          <div class="stack">
            <p class="quiet">For a phone that reaches this computer through a cable or a tunnel.</p>
            <div class="buttons">{button("local", "Serve it as localhost only")}</div>
          </div>
        </details>
        <Problem>{problem}</Problem>
      </>
    )
  }
  return (
    <>
      <Problem>{offer.caveat}</Problem>
      <ol class="pairing">
        {offer.setup_url && (
          <li class="card beside">
            <QrCode label="Opens the steps to trust this computer" modules={offer.setup_code} />
            <div class="stack">
              <h2>Trust this computer, once</h2>
              <p>
                Scan this, or open <code>{offer.setup_url}</code>, and get the certificate. It counts for this computer
                alone.
              </p>
              <details>
                <summary>iPhone or iPad</summary>
                In Settings, tap Profile Downloaded, compare the fingerprint under More Details, and tap Install. Then
                switch "soulchain" on under General, About, Certificate Trust Settings.
              </details>
              <details>
                <summary>Android</summary>
                In Settings, search for "CA certificate", and install soulchain.crt. Compare the fingerprint under
                Trusted credentials, User.
              </details>
              <p class="quiet">
                Keep it only if the phone shows this SHA-256 fingerprint:
                <code class="fingerprint">{`${offer.fingerprint.slice(0, 47)}\n${offer.fingerprint.slice(48)}`}</code>
              </p>
            </div>
          </li>
        )}
        <li class="card beside">
          <QrCode label="Opens the app" modules={offer.code} />
          <div class="stack">
            <h2>Open the app</h2>
            <p>
              Scan this, or open <code>{offer.url}</code>, and add it to the home screen. Then give it the 16 words.
            </p>
            {children}
          </div>
        </li>
      </ol>
      <p role="status" class="notice">
        {connected.length ? `Connected now: ${connected.join(", ")}.` : "No other device is connected yet."}
      </p>
      <div class="buttons">
        {offer.is_loopback && button("lan", "Serve it on the network")}
        {button("off", "Stop serving the app")}
      </div>
      <Problem>{problem}</Problem>
    </>
  )
}

export function LauncherSetting() {
  const { ask } = useHost()
  const { value: path, problem: failure, reload } = useLoaded(() => ask("GetLauncher", {}))
  const { attempt, problem } = useAttempt()
  return (
    <>
      <Check isOn={!!path} onChange={(is_wanted) => attempt(() => ask("SetLauncher", { is_wanted }).then(reload))}>
        Put soulchain in this computer's menu of programs {path && <code class="quiet underneath">{path}</code>}
      </Check>
      <Problem>{failure || problem}</Problem>
    </>
  )
}
