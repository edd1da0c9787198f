/** Telegram and WhatsApp. A token goes in once, and never comes back. */

import { useState } from "preact/hooks"
import { useAttempt } from "../../ui/hooks.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Check, Confirm, Field, Form, QrCode, useLoaded } from "../forms.tsx"
import { useHost } from "../host.ts"
import type { ChannelCode, SoulChannel } from "./requests.ts"
import { useWork, WorkView } from "./work.tsx"

const POLL_MS = 2000

interface Props {
  channel: SoulChannel | undefined
  onChange(): Promise<void>
}

export function ChannelSetting() {
  const { ask } = useHost()
  const { value, problem, reload } = useLoaded(() => ask("ListChannels", {}), POLL_MS)
  const named = (wanted: string) => value?.find(({ name }) => name === wanted)
  return (
    <>
      <Problem>{problem}</Problem>
      {value && <Telegram channel={named("telegram")} onChange={reload} />}
      {value && <WhatsApp channel={named("whatsapp")} onChange={reload} />}
    </>
  )
}

function Telegram({ channel, onChange }: Props) {
  const { ask } = useHost()
  const [token, setToken] = useState("")
  const [url, setUrl] = useState("")
  const [deletesWebhook, setDeletesWebhook] = useState(false)
  const [code, setCode] = useState<ChannelCode | null>(null)
  const { attempt, isBusy, problem } = useAttempt()
  async function add() {
    setCode(await ask("AddTelegram", { token, url, deletes_webhook: deletesWebhook }))
    setToken("")
    await onChange()
  }
  return (
    <div class="card stack">
      <h2>Telegram</h2>
      {channel && <Standing channel={channel} code={code} onCode={setCode} onChange={onChange} />}
      {!channel?.is_here && (
        <Form onSubmit={() => attempt(add)}>
          <Field
            label="The bot's token"
            hint="In Telegram, send /newbot to @BotFather. Telegram can read a bot's chats."
            isSecret
            isRequired
            value={token}
            onInput={setToken}
          />
          <details>
            <summary>More for Telegram</summary>
            <Field label="A Bot API server of your own" value={url} onInput={setUrl} />
            <Check isOn={deletesWebhook} onChange={setDeletesWebhook}>
              Take the bot away from the service that has it now
            </Check>
          </details>
          <Problem>{problem}</Problem>
          <div class="buttons">
            <button type="submit" disabled={isBusy}>
              Add Telegram
            </button>
          </div>
        </Form>
      )}
    </div>
  )
}

function WhatsApp({ channel, onChange }: Props) {
  const { ask } = useHost()
  const warning = useLoaded(() => ask("AboutWhatsApp", {})).value
  const [isAccepted, setAccepted] = useState(false)
  const [code, setCode] = useState<ChannelCode | null>(null)
  const { attempt, isBusy, problem } = useAttempt()
  const work = useWork("whatsapp", onChange)
  const isLinked = !!channel && Object.keys(channel.accounts).length > 0
  return (
    <div class="card stack">
      <h2>WhatsApp</h2>
      {isLinked ? (
        <Standing channel={channel} code={code} onCode={setCode} onChange={onChange} />
      ) : (
        <Form onSubmit={() => attempt(() => work.begin(() => ask("LinkWhatsApp", {})))}>
          <p class="quiet">{warning}</p>
          <div class="buttons">
            <Check isOn={isAccepted} onChange={setAccepted}>
              I take that risk
            </Check>
            <button type="submit" disabled={!isAccepted || isBusy || work.state?.is_running}>
              Link WhatsApp
            </button>
          </div>
        </Form>
      )}
      <Problem>{problem}</Problem>
      {!channel?.owner && !code && <WorkView work={work} />}
    </div>
  )
}

interface StandingProps extends Props {
  channel: SoulChannel
  code: ChannelCode | null
  onCode(code: ChannelCode | null): void
}

function Standing({ channel: { name, owner, accounts, is_here }, code, onCode, onChange }: StandingProps) {
  const { ask } = useHost()
  const { attempt, problem } = useAttempt()
  const pair = () => attempt(() => ask("PairChannel", { name }).then(onCode).then(onChange))
  const remove = () =>
    attempt(() =>
      ask("RemoveChannel", { name })
        .then(() => onCode(null))
        .then(onChange),
    )
  const aftermath = name === "whatsapp" ? " Also log this device out on the phone, under Linked devices." : ""
  return (
    <>
      <p role="status">
        {Object.entries(accounts).map(([device, account]) => `${device} listens as ${account}. `)}
        {owner ? `The owner is ${owner.name || "nameless"} (${owner.id}).` : "It has no owner yet."}
      </p>
      {code && !owner && (
        <div class="beside">
          {code.link && <QrCode label="Opens the chat with the bot" modules={code.picture} />}
          <p>
            Within an hour, {code.link && "scan this with your phone, or "}send <code>/start {code.code}</code> there.
            Whoever does becomes the owner, and can read all that the companion knows.
          </p>
        </div>
      )}
      <div class="buttons">
        {owner ? (
          <Confirm label="Change the owner" warning="The present one will no longer be heard." onConfirm={pair} />
        ) : (
          <button type="button" onClick={pair}>
            Make a new code
          </button>
        )}
        {is_here && (
          <Confirm label="Remove from this computer" warning={`Its secret goes too.${aftermath}`} onConfirm={remove} />
        )}
      </div>
      <Problem>{problem}</Problem>
    </>
  )
}
