/** The knowledge graph as a picture. All that it shows can also be reached as text, by the list below it. */

import { useMemo, useState } from "preact/hooks"
import { pathIn } from "../../soul.ts"
import { useSession, useTexts } from "../hooks.ts"
import { counted } from "../model/formatting.ts"
import { type Entity, entitiesOf, GRAPH_PATH, layOut, PICTURE } from "../model/graph.ts"
import { hasAll, termsOf } from "../model/search.ts"
import { Empty, SearchBox } from "../parts/controls.tsx"

const LISTED_MAX = 40
const LABEL_CHARACTERS_MAX = 14
const TINTS = 6

interface Props {
  entities: Entity[]
  chosen?: Entity
  tintOf(entity: Entity): string
  onChoose(name: string | null): void
}

export function GraphScreen() {
  const path = pathIn(useSession().folder, GRAPH_PATH)
  const { texts, isComplete } = useTexts([path])
  const text = texts.get(path) ?? ""
  const entities = useMemo(() => entitiesOf(text), [text])
  const types = useMemo(() => [...new Set(entities.map((entity) => entity.type))], [entities])
  const [name, setName] = useState<string | null>(null)
  const [query, setQuery] = useState("")

  const terms = termsOf(query)
  const chosen = entities.find((entity) => entity.name === name)
  const found = terms.length
    ? entities.filter((each) => hasAll([each.name, each.type, ...each.observations].join("\n"), terms))
    : entities
  const tintOf = (entity: Entity) => `tint-${types.indexOf(entity.type) % TINTS}`
  function onChoose(name: string | null) {
    setName(name)
    setQuery("")
  }

  return (
    <>
      <header class="row">
        <h1>Graph</h1>
        <p class="quiet">{counted(found.length, "entity", "entities")}</p>
      </header>
      {isComplete && !entities.length && (
        <Empty title="Nothing is linked yet">The people, places and things that your agents note appear here.</Empty>
      )}
      {entities.length > 0 && !terms.length && <Picture {...{ entities, chosen, tintOf, onChoose }} />}
      {chosen && !terms.length ? (
        <Details entity={chosen} onChoose={onChoose} />
      ) : (
        <div class="chips">
          {found.slice(0, LISTED_MAX).map((entity) => (
            <button key={entity.name} type="button" class={tintOf(entity)} onClick={() => onChoose(entity.name)}>
              {entity.name}
            </button>
          ))}
        </div>
      )}
      <search class="tools">
        <SearchBox label="Find an entity" value={query} onInput={setQuery} />
      </search>
    </>
  )
}

function Picture({ entities, chosen, tintOf, onChoose }: Props) {
  const { dots, links } = useMemo(() => layOut(entities, chosen), [entities, chosen])
  const chosenLinks = links.filter((link) => link.some((dot) => dot.entity === chosen))
  const near = new Set([chosen, ...chosenLinks.flat().map((dot) => dot.entity)])
  const label = `${dots.length} of ${counted(entities.length, "entity", "entities")}, with ${counted(links.length, "link")}`
  return (
    <svg class="graph card" viewBox={`0 0 ${PICTURE.width} ${PICTURE.height}`} role="img" aria-label={label}>
      {links.map((link, at) => {
        const [from, to] = link
        return (
          <line key={at} class={chosenLinks.includes(link) ? "near" : ""} x1={from.x} y1={from.y} x2={to.x} y2={to.y} />
        )
      })}
      {dots.map(({ entity, x, y }) => {
        const radius = Math.min(6 + 3 * Math.sqrt(entity.relations.length), 17)
        const letters = [...entity.name]
        return (
          // biome-ignore lint/a11y/noStaticElementInteractions: the buttons below the picture do the same
          <g
            key={entity.name}
            class={`${tintOf(entity)} ${entity === chosen ? "chosen" : chosen && !near.has(entity) ? "far" : ""}`}
            transform={`translate(${x} ${y})`}
            onClick={() => onChoose(entity === chosen ? null : entity.name)}
          >
            <circle class="reach" r={24} />
            <circle r={radius} />
            <text y={radius + 14}>
              {letters.length > LABEL_CHARACTERS_MAX
                ? `${letters.slice(0, LABEL_CHARACTERS_MAX - 1).join("")}…`
                : entity.name}
            </text>
          </g>
        )
      })}
    </svg>
  )
}

function Details({ entity, onChoose }: { entity: Entity } & Pick<Props, "onChoose">) {
  return (
    <section class="card entity" aria-live="polite">
      <div class="row">
        <h2>{entity.name}</h2>
        {entity.type && <span class="tag">{entity.type}</span>}
      </div>
      <div class="prose">
        <ul>
          {entity.observations.map((observation, at) => (
            <li key={at}>{observation}</li>
          ))}
        </ul>
      </div>
      <div class="chips">
        {entity.relations.slice(0, LISTED_MAX).map(({ from, to, type }, at) => (
          <button key={at} type="button" onClick={() => onChoose(from === entity.name ? to : from)}>
            {from !== entity.name && from} <span class="quiet">{type.replaceAll("_", " ")}</span>{" "}
            {from === entity.name ? to : <span class="quiet">{to}</span>}
          </button>
        ))}
        <button type="button" onClick={() => onChoose(null)}>
          Show all
        </button>
      </div>
    </section>
  )
}
