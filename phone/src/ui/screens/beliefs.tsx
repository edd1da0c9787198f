/** What the companion has learned from the owner's words, the latest first. */

import { useState } from "preact/hooks"
import type { Belief } from "../../node/owner.ts"
import { useAsked } from "../asking.ts"
import { useSession, useTyped } from "../hooks.ts"
import { ago } from "../model/formatting.ts"
import { fold, hasAll, termsOf } from "../model/search.ts"
import { Empty, SearchBox, usePaged } from "../parts/controls.tsx"
import { Waiting } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { beliefSentence, Correction } from "./correction.tsx"

const BELIEFS_AT_ONCE = 50

export function Beliefs({ onClose }: { onClose(): void }) {
  const { soul, files } = useSession()
  const asked = useAsked(() => soul.ask("ListBeliefs", { with_past: false }), [files])
  const [query, setQuery] = useTyped()
  const terms = termsOf(query)
  const found = (asked.answer ?? []).filter(({ about, text }) => hasAll(fold(`${about}\n${text}`), terms)).reverse()
  const [shown, more] = usePaged(found, BELIEFS_AT_ONCE)
  const [chosen, setChosen] = useState<Belief | null>(null)
  if (chosen) {
    const isGone = asked.answer?.every(({ id }) => id !== chosen.id) ?? false
    return <Correction sentence={beliefSentence(soul, chosen)} isGone={isGone} onClose={() => setChosen(null)} />
  }

  return (
    <Sheet isTall title="Beliefs" subtitle="Learned from your own words. Tap one to correct it." onClose={onClose}>
      <Waiting asked={asked} />
      {asked.answer?.length === 0 && (
        <Empty title="Nothing is learned yet">What you tell of yourself appears here.</Empty>
      )}
      <ul class="files">
        {shown.map((belief) => (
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
      {more}
      {!!asked.answer?.length && (
        <div class="decision">
          <SearchBox label="Find a belief" value={query} onInput={setQuery} />
        </div>
      )}
    </Sheet>
  )
}
