/** This device's model and budget. The page never has the stored key: an empty field leaves it as it is. */

import { useState } from "preact/hooks"
import { UserError } from "../../errors.ts"
import { useAttempt } from "../../ui/hooks.ts"
import { counted } from "../../ui/model/formatting.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Confirm, Field, Form, type Loaded, Options, useLoaded } from "../forms.tsx"
import { useHost } from "../host.ts"
import type { ModelSettings } from "./requests.ts"
import { useWork, WorkView } from "./work.tsx"

/** Any server with OpenAI's protocol. */
const OTHER = "other"

export function useModelSettings(everyMs?: number): Loaded<ModelSettings> {
  const { ask } = useHost()
  return useLoaded(() => ask("GetModelSettings", {}), everyMs)
}

export function ModelSetting({ loaded: { value, problem, reload } }: { loaded: Loaded<ModelSettings> }) {
  const { ask } = useHost()
  const dropping = useAttempt()
  if (!value) return <Problem>{problem}</Problem>
  const { present, thinking } = value
  const models = Object.entries(thinking.models).map(([device, model]) => `${device} has ${model}.`)
  return (
    <>
      {present ? (
        <div class="card stack">
          <p>{present.summary}</p>
          <p class="quiet">
            Today it has spent {counted(thinking.tokens_today, "token")} in {counted(thinking.calls_today, "call")}.
          </p>
          <Confirm
            label="Remove the model"
            warning="Its key goes with it."
            onConfirm={() => dropping.attempt(() => ask("DropModel", {}).then(reload))}
          />
          <Problem>{dropping.problem}</Problem>
        </div>
      ) : (
        models.length > 0 && (
          <p class="notice">{models.join(" ")} This computer needs its own only to answer while none is in reach.</p>
        )
      )}
      <ModelForm settings={value} onKept={reload} />
    </>
  )
}

function ModelForm({ settings, onKept }: { settings: ModelSettings; onKept(): unknown }) {
  const { ask } = useHost()
  const { present, providers, download } = settings
  const ollama = useLoaded(() => ask("FindOllama", {})).value ?? []
  const presentKind = present && (present.provider === "openai" && present.url ? OTHER : present.provider)
  const [fields, setFields] = useState(() => fieldsFor(presentKind ?? "local"))
  const [hadModel] = useState(!!present)
  const { kind, name, url, key, budget, context } = fields
  const change = (field: keyof typeof fields) => (text: string) => setFields((old) => ({ ...old, [field]: text }))
  const { attempt, isBusy, problem } = useAttempt()
  const work = useWork("model", ({ failure }) => {
    if (!failure) change("key")("")
    onKept()
  })

  function fieldsFor(kind: string) {
    const blank = { kind, name: "", url: "", key: "", budget: "", context: "" }
    if (!present || kind !== presentKind) {
      const suggestion = kind === "ollama" ? ollama[0] : providers.find(({ name }) => name === kind)?.suggestion
      return { ...blank, name: suggestion ?? "" }
    }
    const place = kind === "local" ? { name: present.url } : { name: present.name, url: present.url }
    return { ...blank, ...place, budget: String(present.daily_tokens ?? "") }
  }

  function submit(insists: boolean) {
    const request = async () =>
      ask("ChooseModel", {
        ...{ provider: kind === OTHER ? "openai" : kind, name, url, key, insists },
        daily_tokens: budget.trim().toLowerCase() === "unlimited" ? "unlimited" : tokensIn(budget),
        context_tokens: tokensIn(context),
      })
    return attempt(() => work.begin(request))
  }

  const provider = providers.find(({ name }) => name === kind)
  const isSameServer = kind === presentKind && url.trim().replace(/\/$/, "") === present?.url
  const spareKey =
    (isSameServer && present.has_key && "A key is stored for this address. Leave this empty to keep it.") ||
    (provider?.key_variable && !url && `Leave this empty to use the key in ${provider.key_variable}.`)
  const isWorking = isBusy || work.state?.is_running
  const address = (
    <Field
      label="Address"
      hint={present?.has_key && !isSameServer && "The stored key is not sent to a new address."}
      placeholder={provider?.url ?? "https://HOST/v1"}
      isRequired={kind === OTHER}
      value={url}
      onInput={change("url")}
    />
  )
  return (
    <Form onSubmit={() => submit(false)}>
      <Options
        label="Where the model runs"
        value={kind}
        onChange={(kind) => setFields(fieldsFor(kind))}
        options={[
          { value: "local", title: "On this computer", detail: `${download}. It needs no account.` },
          {
            value: "ollama",
            title: "Ollama",
            detail: ollama.length ? `Found ${counted(ollama.length, "model")}.` : "None was found here.",
          },
          ...providers
            .filter(({ is_hosted }) => is_hosted)
            .map(({ name, title }) => ({ value: name, title, detail: "It is paid, and sees what you say." })),
          { value: OTHER, title: "Another server", detail: "Any with OpenAI's protocol." },
          ...(presentKind === "llamacpp" ? [{ value: "llamacpp", title: "llama.cpp" }] : []),
        ]}
      />
      {kind === OTHER && address}
      <div class="abreast">
        {kind === "local" ? (
          <Field
            label="Another model, if you want one"
            hint="The path of a .gguf file, or OWNER/REPO on Hugging Face."
            value={name}
            onInput={change("name")}
          />
        ) : (
          <Field
            label="Model name"
            isRequired
            suggestions={kind === "ollama" ? ollama : []}
            value={name}
            onInput={change("name")}
          />
        )}
        {kind !== "local" && kind !== "ollama" && (
          <Field
            label="Key"
            hint={spareKey || "It stays on this computer, and is never shown again."}
            isSecret
            value={key}
            onInput={change("key")}
          />
        )}
      </div>
      <details open={hadModel}>
        <summary>Budget and limits</summary>
        <div class="stack">
          <Field
            label="Tokens a day"
            hint='A number, or "unlimited". A paid model begins with 500,000.'
            value={budget}
            onInput={change("budget")}
          />
          <Field
            label="Context, in tokens"
            hint="The most that a prompt and its answer may hold."
            placeholder={isSameServer ? String(present.context_tokens) : ""}
            value={context}
            onInput={change("context")}
          />
          {kind !== OTHER && kind !== "local" && address}
        </div>
      </details>
      <Problem>{problem}</Problem>
      <WorkView work={work} />
      <div class="buttons">
        <button type="submit" class={present ? "" : "primary"} disabled={isWorking}>
          {kind === "local" && !name.trim() ? "Download, test and use" : "Test and use"}
        </button>
        {work.state?.may_insist && (
          <button type="button" disabled={isWorking} onClick={() => submit(true)}>
            Use it anyway
          </button>
        )}
      </div>
    </Form>
  )
}

/** Thousands may be set apart in any usual way. */
function tokensIn(typed: string): number | null {
  const text = typed.trim()
  if (!text) return null
  if (!/^(\d{1,13}|\d{1,3}([\s,._']\d{3}){1,3})$/.test(text)) {
    throw new UserError(`"${text}" is no number of tokens. Write it like 200000.`)
  }
  return Number(text.replace(/\D/g, ""))
}
