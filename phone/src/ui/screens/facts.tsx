/** An entity's facts, each of which can be corrected. What a fact cites stays with it, so a forget still follows it. */

import { Pencil } from "lucide-preact"
import { useState } from "preact/hooks"
import type { Soul } from "../../types.ts"
import { useAsked } from "../asking.ts"
import { useSession } from "../hooks.ts"
import type { Entity } from "../model/graph.ts"
import { citationsOf, withoutCitations } from "../model/markup.ts"
import { Waiting } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { beliefSentence, Correction, type Sentence } from "./correction.tsx"
import { ForgetSheet } from "./forget.tsx"

export function Facts({ entity: { name, observations }, onEdit }: { entity: Entity; onEdit(fact: string): void }) {
  const [isForgetting, setForgetting] = useState(false)
  return (
    <>
      <ul class="facts">
        {observations.map((fact, at) => (
          <li key={at}>
            <button type="button" aria-label={`Correct: ${withoutCitations(fact)}`} onClick={() => onEdit(fact)}>
              <span dir="auto">{withoutCitations(fact)}</span>
              <Pencil aria-hidden />
            </button>
          </li>
        ))}
        <li>
          <button type="button" class="forget" onClick={() => setForgetting(true)}>
            Forget this entity…
          </button>
        </li>
      </ul>
      {isForgetting && <ForgetSheet subject={{ kind: "entity", subject: name }} onClose={() => setForgetting(false)} />}
    </>
  )
}

/** A fact that shows a belief is corrected there, or the companion would go on believing the old words. */
export function Fact({ entity, fact, ...rest }: { entity: string; fact: string; isGone: boolean; onClose(): void }) {
  const { soul, folder } = useSession()
  const isCiting = citationsOf(fact) !== ""
  const [sentence, setSentence] = useState(() => (isCiting ? null : factSentence(soul, folder, entity, fact)))
  const asked = useAsked(async () => {
    if (sentence) return
    const belief = (await soul.ask("ListBeliefs", { with_past: false })).find(({ id }) => fact.endsWith(`^${id}`))
    setSentence(belief ? beliefSentence(soul, belief) : factSentence(soul, folder, entity, fact))
  })
  if (sentence) return <Correction sentence={sentence} {...rest} />
  return (
    <Sheet title="Fact" onClose={rest.onClose}>
      <Waiting asked={asked} />
    </Sheet>
  )
}

function factSentence(soul: Soul, folder: string, entity: string, fact: string): Sentence {
  const replace = (old: string, next: string) => soul.ask("ReplaceObservation", { folder, entity, old, new: next })
  const items: [string, string[]][] = [[entity, [fact]]]
  return {
    title: `A fact about ${entity}`,
    text: withoutCitations(fact),
    async correct(text) {
      const corrected = text + citationsOf(fact)
      await replace(fact, corrected)
      return { news: "Corrected.", undo: () => replace(corrected, fact) }
    },
    async remove() {
      const [deleted] = await soul.ask("DeleteObservations", { folder, items })
      if (!deleted?.length) return { news: "That fact has been changed or deleted meanwhile, so nothing was deleted." }
      return { news: "Deleted. It stays in history.", undo: () => soul.ask("AddObservations", { folder, items }) }
    },
  }
}
