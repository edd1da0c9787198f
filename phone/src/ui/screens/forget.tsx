/** Erasing for good. Nothing can be confirmed that has not been shown, and no double tap can confirm it. */

import { useState } from "preact/hooks"
import type { Finding, Subject } from "../../node/owner.ts"
import { UnreachableError, UserError } from "../../soul.ts"
import { useAsked, useIsInReach } from "../asking.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { counted } from "../model/formatting.ts"
import { withoutCitations } from "../model/markup.ts"
import { wordsIn } from "../model/wording.ts"
import { Finality, Problem, usePaged } from "../parts/controls.tsx"
import { NeedsNode, Waiting } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"

const FINDINGS_AT_ONCE = 40
const LETTERS_SHOWN_MAX = 300
const UNKNOWN = "The connection broke, so the forget may or may not have begun. The preview shows what is left."
const SCOPES = {
  text: "Every line and fact that holds these words goes, with all that was made from them.",
  entity: "The entity goes, with its facts and relations. Mentions elsewhere stay.",
  path: "The file goes, under every name that it has had, with all that was made from it.",
}

interface Props {
  /** Without one, it asks for a phrase. */
  subject?: Subject
  onClose(): void
  onForgotten?(): void
}

export function ForgetSheet({ subject, onClose, onForgotten = onClose }: Props) {
  const [phrase, setPhrase] = useState("")
  const [chosen, setChosen] = useState(subject)
  const choose = () => phrase.trim() && setChosen({ kind: "text", subject: phrase })
  return (
    <Sheet isTall title="Forget" subtitle="On every device, and in all history" onClose={onClose}>
      {!subject && (
        <div class="phrase">
          <label class="field">
            Words to forget
            <input
              value={phrase}
              dir="auto"
              autocomplete="off"
              spellcheck={false}
              onKeyDown={({ key }) => key === "Enter" && choose()}
              onInput={(event) => {
                setPhrase(event.currentTarget.value)
                setChosen(undefined)
              }}
            />
          </label>
          <button type="button" disabled={!phrase.trim()} onClick={choose}>
            Preview
          </button>
        </div>
      )}
      {chosen ? <Preview key={chosen.subject} subject={chosen} onForgotten={onForgotten} /> : <NeedsNode />}
    </Sheet>
  )
}

function Preview({ subject, onForgotten }: { subject: Subject; onForgotten(): void }) {
  const { soul, tell } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const [isUnderstood, setUnderstood] = useState(false)
  const isInReach = useIsInReach()
  const forget = (is_confirmed: boolean) =>
    soul.ask("Forget", { ...subject, reason: "", is_substring: false, is_confirmed })
  const preview = useAsked(async () => (isBusy ? undefined : forget(false)), [problem])

  async function confirm() {
    const { unconfirmed } = await forget(true).catch((error) => {
      throw error instanceof UnreachableError ? new UserError(UNKNOWN) : error
    })
    const own = (await soul.devices()).find(({ isThis }) => isThis)?.name ?? ""
    const others = unconfirmed.filter((_, at) => at !== unconfirmed.indexOf(own))
    tell(others.length ? `Forgotten. Yet to confirm: ${others.join(", ")}.` : "Forgotten.")
    onForgotten()
  }

  if (isBusy) return <p role="alert">Forgetting…</p>
  return (
    <>
      <p class="quiet">{SCOPES[subject.kind]}</p>
      <Problem>{problem}</Problem>
      <Waiting asked={preview} />
      {preview.answer && (
        <>
          <Findings findings={preview.answer.findings} />
          {preview.answer.notices.map((notice) => (
            <p key={notice} class="notice">
              {notice}
            </p>
          ))}
          <div class="decision">
            <Finality isUnderstood={isUnderstood} onChange={setUnderstood} />
            <button
              type="button"
              class="danger"
              disabled={!isUnderstood || !isInReach}
              onClick={() => attempt(confirm)}
            >
              Forget for good
            </button>
          </div>
        </>
      )}
    </>
  )
}

function Findings({ findings }: { findings: Finding[] }) {
  const [shown, more] = usePaged(findings, FINDINGS_AT_ONCE)
  const files = new Set(findings.map(({ path }) => path)).size
  return (
    <>
      <p role="alert">
        {findings.length
          ? `This erases what is listed here, from ${counted(files, "file")}. All earlier history there goes too.`
          : "The computer holds none of it. A forget still erases it wherever else it is."}
      </p>
      <ul class="findings">
        {shown.map(({ path, where, text, is_derived }, at) => (
          <li key={at} class="card">
            <span class="row">
              <span class="quiet">{path}</span>
              <span class="tag">{is_derived ? `${where}, derived` : where}</span>
            </span>
            <p dir="auto">{shortened(text)}</p>
          </li>
        ))}
      </ul>
      {more}
    </>
  )
}

function shortened(line: string): string {
  const words = withoutCitations(wordsIn(line) || line)
  return words.length > LETTERS_SHOWN_MAX ? `${words.slice(0, LETTERS_SHOWN_MAX).toWellFormed()}…` : words
}
