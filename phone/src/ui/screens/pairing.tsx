/**
 * Takes the 16 words, which go to `pair` or `rejoin` and nowhere else.
 *
 * The field has no name and is in no form, and spelling help is off, because browsers send or keep such text.
 */

import { ScanLine } from "lucide-preact"
import type { ComponentChildren } from "preact"
import { useRef, useState } from "preact/hooks"
import { checkToken, completeWord, pair, splitWords, type TokenCheck, WORD_COUNT } from "../../soul.ts"
import type { Soul } from "../../types.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { Problem } from "../parts/controls.tsx"
import { canScan, Scanner } from "../parts/scanner.tsx"
import { Sheet } from "../parts/sheet.tsx"

const COMPLETIONS_MAX = 4
const DEVICE_NAME_MAX = 40

export function Pairing({ onPaired }: { onPaired(soul: Soul): void }) {
  const [name, setName] = useState("phone")
  return (
    <main class="welcome">
      <Words action="Pair" onSubmit={async (token) => onPaired(await pair(token, name.trim() || "phone"))}>
        <div class="orb" />
        <h1>Bring your soul along</h1>
        <Introduction />
        <label class="field">
          Name of this device
          <input value={name} maxLength={DEVICE_NAME_MAX} onInput={(event) => setName(event.currentTarget.value)} />
        </label>
      </Words>
    </main>
  )
}

export function Rejoining({ onClose, onJoined }: { onClose(): void; onJoined(soul: Soul): void }) {
  const { soul } = useSession()
  async function rejoin(token: string) {
    onJoined(await soul.rejoin(token))
    onClose()
  }
  return (
    <Sheet isTall title="Enter the words" subtitle="Your unsent edits and drafts are kept." onClose={onClose}>
      <Words action="Join" onSubmit={rejoin}>
        <Introduction />
      </Words>
    </Sheet>
  )
}

function Introduction() {
  return (
    <p class="quiet">
      Enter the {WORD_COUNT} words that <code>soulchain token</code> shows. They never leave this phone.
    </p>
  )
}

interface Props {
  action: string
  onSubmit(token: string): Promise<void>
  children: ComponentChildren
}

function Words({ action, onSubmit, children }: Props) {
  const field = useRef<HTMLTextAreaElement>(null)
  const [text, setText] = useState("")
  const [fault, setFault] = useState<Extract<TokenCheck, { isValid: false }> | null>(null)
  const [isScanning, setScanning] = useState(false)
  const { attempt, isBusy, problem } = useAttempt()

  const words = splitWords(text)
  const unfinished = /\p{L}+$/u.exec(text)?.[0] ?? ""
  const completions = fault ? [] : completeWord(unfinished).slice(0, COMPLETIONS_MAX)
  const unknown = words.findIndex((word) => !completeWord(word).length)

  function type(typed: string) {
    setText(typed)
    setFault(null)
  }

  function complete(word: string) {
    type(`${text.slice(0, -unfinished.length)}${word} `)
    field.current?.focus()
  }

  function submit(token: string) {
    const check = checkToken(token)
    if (!check.isValid) return setFault(check)
    void attempt(() => onSubmit(token))
  }

  function scanned(code: string) {
    // The computer also shows the app's address as a code, which the camera may pass on its way.
    if (code.includes("://") || splitWords(code).length !== WORD_COUNT) return
    setScanning(false)
    type(splitWords(code).join(" "))
  }

  function cameraFailed() {
    setScanning(false)
    setFault({ isValid: false, message: "The camera could not be used. Allow it for this site, or type the words." })
  }

  return (
    <>
      {isScanning && <Scanner onText={scanned} onFailure={cameraFailed} />}
      {children}
      {isScanning && (
        <p class="notice">
          Point the camera at the code of <code>soulchain pair --words</code>.
        </p>
      )}
      <div class="field">
        <div class="row">
          <label for="words">Your words</label>
          <span class="quiet">
            {words.length} of {WORD_COUNT}
          </span>
        </div>
        <textarea
          id="words"
          ref={field}
          rows={4}
          value={text}
          placeholder="Four letters of each are enough"
          autocomplete="off"
          autocapitalize="none"
          spellcheck={false}
          {...{ autoCorrect: "off", writingsuggestions: "false" }}
          onInput={(event) => type(event.currentTarget.value)}
        />
      </div>
      <div class="completions" aria-live="polite">
        {completions.map((word) => (
          <button key={word} type="button" onClick={() => complete(word)}>
            {word}
          </button>
        ))}
        {unknown >= 0 && !fault && <span class="quiet">Word {unknown + 1} is not a token word.</span>}
      </div>
      <Problem>{fault?.message ?? problem}</Problem>
      <div class="actions">
        {canScan() && (
          <button type="button" onClick={() => setScanning(!isScanning)}>
            <ScanLine aria-hidden /> {isScanning ? "Stop" : "Scan"}
          </button>
        )}
        {fault?.repaired ? (
          <button type="button" class="primary" onClick={() => type(`${fault.repaired!.join(" ")} `)}>
            Correct it
          </button>
        ) : (
          <button type="button" class="primary" disabled={isBusy || !words.length} onClick={() => submit(text)}>
            {isBusy ? "Joining…" : action}
          </button>
        )}
      </div>
    </>
  )
}
