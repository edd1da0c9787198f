/** What the companion has learned from the owner's words, the latest first. */

import { useState } from "preact/hooks"
import type { Belief } from "../../node/owner.ts"
import { useAsked } from "../asking.ts"
import { useSession } from "../hooks.ts"
import { ago } from "../model/formatting.ts"
import { hasAll, termsOf } from "../model/search.ts"
import { Empty, SearchBox } from "../parts/controls.tsx"
import { Waiting } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { beliefSentence, Correction } from "./correction.tsx"

const BELIEFS_AT_ONCE = 50

export function Beliefs({ onClose }: { onClose(): void }) {
  const { soul, files } = useSession()
  const asked = useAsked(() => soul.ask("ListBeliefs", { with_past: false }), [files])
  const [query, setQuery] = useState("")
  const [shown, setShown] = useState(BELIEFS_AT_ONCE)
  const [chosen, setChosen] = useState<Belief | null>(null)
  if (chosen) {
    const isGone = asked.answer?.every(({ id }) => id !== chosen.id) ?? false
    return <Correction sentence={beliefSentence(soul, chosen)} isGone={isGone} onClose={() => setChosen(null)} />
  }

  const terms = termsOf(query)
  const found = (asked.answer ?? []).filter(({ about, text }) => hasAll(`${about}\n${text}`, terms)).reverse()
  return (
    <Sheet isTall title="Beliefs" subtitle="Learned from your own words. Tap one to correct it." onClose={onClose}>
      <Waiting asked={asked} />
      {asked.answer?.length === 0 && (
        <Empty title="Nothing is learned yet">What you tell of yourself appears here.</Empty>
      )}
      <ul class="files">
        {found.slice(0, shown).map((belief) => (
          <li key={belief.id}>
            <button type="button" class="card" onClick={() => setChosen(belief)}>
              <span dir="auto">{belief.text}</span>
              <span class="quiet">
                {belief.about || "You"} · {belief.kind} · {ago(belief.since.getTime())}
              </span>
            </button>
          </li>
        ))}
      </ul>
      {found.length > shown && (
        <button type="button" onClick={() => setShown(shown + BELIEFS_AT_ONCE)}>
          Show more ({found.length - shown} left)
        </button>
      )}
      {!!asked.answer?.length && (
        <div class="decision">
          <SearchBox label="Find a belief" value={query} onInput={setQuery} />
        </div>
      )}
    </Sheet>
  )
}
