/** The soul's devices, and what this phone can truthfully say of each. */

import { Laptop, Smartphone } from "lucide-preact"
import { answers } from "../../soul.ts"
import type { Device } from "../../types.ts"
import { useAnswer, useAttempt, useSession } from "../hooks.ts"
import { Problem } from "../parts/controls.tsx"

export function Members({ devices, attempts }: { devices: Device[]; attempts: number }) {
  return (
    <ul class="card people">
      {devices.map(({ id, name, isThis, isConnected, site }) => (
        <li key={id}>
          <span class="avatar">{isThis ? <Smartphone aria-hidden /> : <Laptop aria-hidden />}</span>
          <span>
            <strong>{name}</strong>
            <code class="quiet">{id}</code>
            {site && !isConnected && <Reach key={attempts} name={name} {...site} />}
          </span>
          {isThis && <span class="tag">this one</span>}
          {isConnected && <span class="tag good">connected</span>}
        </li>
      ))}
    </ul>
  )
}

/**
 * The app offers no certificate itself. Any device can write the roster, and one that was taken over could otherwise
 * have the phone trust an authority for every site.
 */
function Reach({ name, origin, hasOwnAuthority }: { name: string } & NonNullable<Device["site"]>) {
  const isOffline = useSession().status.connection === "offline"
  const isAnswering = useAnswer(() => answers(origin), [origin, isOffline])
  if (isAnswering === undefined) return <span class="quiet">Trying {origin}…</span>
  if (isAnswering) return <span class="quiet">In reach at {origin}</span>
  return (
    <span class="quiet">
      No answer from {origin}.{" "}
      {hasOwnAuthority &&
        origin !== location.origin &&
        `It is out of reach, or this phone does not trust its certificate: a browser does not say which. To trust it, run "soulchain pair" on ${name}, and do only step 1.`}
    </span>
  )
}

/** A wiped phone cannot say goodbye, and nothing but its owner can tell its ghost from a second phone. */
export function Namesakes({ devices }: { devices: Device[] }) {
  const { soul } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const own = devices.find(({ isThis }) => isThis)
  const others = devices.filter((each) => each !== own && each.name === own?.name && !each.site)
  if (!own || !others.length) return null

  const free = devices.map((_, at) => `${own.name} ${at + 2}`).find((name) => devices.every((it) => it.name !== name))!
  const retire = () => Promise.all(others.map(({ id }) => soul.ask("RetireDevice", { device: id })))
  const rename = () => soul.ask("RenameDevice", { device: own.id, name: free })
  return (
    <section class="card">
      <h3>Was this phone paired before?</h3>
      <p class="quiet">
        {others.length > 1 ? `${others.length} other devices are` : "Another device is"} called “{own.name}”. Every
        forget waits for each device that is listed, even one whose storage was cleared.
      </p>
      <Problem>{problem}</Problem>
      <button type="button" disabled={isBusy} onClick={() => attempt(retire)}>
        Yes, retire the old {others.length > 1 ? "ones" : "one"}
      </button>
      <button type="button" disabled={isBusy} onClick={() => attempt(rename)}>
        No, call this one “{free}”
      </button>
    </section>
  )
}
