/** The knowledge graph as a picture. All that it shows can also be reached as text, by the list below it. */

import type { ComponentChildren } from "preact"
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks"
import { pathIn } from "../../soul.ts"
import { useSession, useTexts, useTyped } from "../hooks.ts"
import { counted } from "../model/formatting.ts"
import { type Canvas, type Entity, entitiesOf, find, GRAPH_PATHS, LABEL_DROP, layOut } from "../model/graph.ts"
import { termsOf } from "../model/search.ts"
import { Empty, SearchBox, usePaged } from "../parts/controls.tsx"
import { Fact, Facts } from "./facts.tsx"

const PAGE = 40
const UNITS_PER_REM = 16
const HEIGHT_MAX = 440
const LABEL_FONT = "600 11.5px system-ui, sans-serif" // as in the style sheet
const TINTS = 6

interface Props {
  entities: Entity[]
  chosen?: Entity
  tintOf(entity: Entity): string
  onChoose(name: string | null): void
}

export function GraphScreen() {
  const { files, folder } = useSession()
  const paths = GRAPH_PATHS.map((name) => pathIn(folder, name))
  const path = paths.find((each) => files.some((file) => file.path === each)) ?? paths[0]!
  const { texts, isComplete } = useTexts([path])
  const text = texts.get(path) ?? ""
  const entities = useMemo(() => entitiesOf(text), [text])
  const types = useMemo(() => [...new Set(entities.map((entity) => entity.type))], [entities])
  const [name, setName] = useState<string | null>(null)
  const [query, setQuery] = useTyped()
  // Kept here, since the details go for a moment with each forget, and a correction may be half typed.
  const [edited, setEdited] = useState<{ entity: string; fact: string } | null>(null)
  const header = useRef<HTMLElement>(null)
  useLayoutEffect(() => {
    if (query) header.current?.closest("main")?.scrollTo(0, 0)
  }, [query])

  const terms = termsOf(query)
  const chosen = entities.find((entity) => entity.name === name)
  const found = useMemo(() => (terms.length ? find(entities, terms) : entities), [entities, query])
  const tintOf = (entity: Entity) => `tint-${types.indexOf(entity.type) % TINTS}`
  function onChoose(name: string | null) {
    setName(name)
    setQuery("")
  }

  return (
    <>
      <header class="row" ref={header}>
        <h1>Graph</h1>
        <p class="quiet">{counted(found.length, "entity", "entities")}</p>
      </header>
      {isComplete && !entities.length && (
        <Empty title="Nothing is linked yet">The people, places and things that your agents note appear here.</Empty>
      )}
      {entities.length > 0 && !terms.length && <Picture {...{ entities, chosen, tintOf, onChoose }} />}
      {chosen && !terms.length ? (
        <Details
          key={chosen.name}
          entity={chosen}
          onChoose={onChoose}
          onEdit={(fact) => setEdited({ entity: chosen.name, fact })}
        />
      ) : (
        <div class="chips">
          <Paged key={query} items={found}>
            {(entity) => (
              <button key={entity.name} type="button" class={tintOf(entity)} onClick={() => onChoose(entity.name)}>
                {entity.name}
              </button>
            )}
          </Paged>
        </div>
      )}
      <search class="tools">
        <SearchBox label="Find an entity" value={query} onInput={setQuery} />
      </search>
      {edited && (
        <Fact
          {...edited}
          isGone={isComplete && !chosen?.observations.includes(edited.fact)}
          onClose={() => setEdited(null)}
        />
      )}
    </>
  )
}

function Paged<T>({ items, children }: { items: T[]; children(item: T, at: number): ComponentChildren }) {
  const [shown, more] = usePaged(items, PAGE)
  return (
    <>
      {shown.map(children)}
      {more}
    </>
  )
}

/** A wider window has room for more dots, and larger text for fewer. */
function useCanvas() {
  const frame = useRef<SVGSVGElement>(null)
  const [width, setWidth] = useState(0)
  useLayoutEffect(() => {
    const remPx = () => Number.parseFloat(getComputedStyle(document.documentElement).fontSize)
    const measure = () => frame.current && setWidth(Math.round((frame.current.clientWidth / remPx()) * UNITS_PER_REM))
    const observer = new ResizeObserver(() => requestAnimationFrame(measure))
    observer.observe(frame.current!)
    measure()
    return () => observer.disconnect()
  }, [])
  const canvas = useMemo((): Canvas => {
    const ruler = Object.assign(document.createElement("canvas").getContext("2d")!, { font: LABEL_FONT })
    return { width, height: Math.min(width * 1.1, HEIGHT_MAX), widthOf: (label) => ruler.measureText(label).width }
  }, [width])
  return { frame, canvas }
}

function Picture({ entities, chosen, tintOf, onChoose }: Props) {
  const { frame, canvas } = useCanvas()
  const { dots, links } = useMemo(() => layOut(entities, canvas, chosen), [entities, canvas, chosen])
  const chosenLinks = links.filter((link) => link.some((dot) => dot.entity === chosen))
  const near = new Set([chosen, ...chosenLinks.flat().map((dot) => dot.entity)])
  const label = `${dots.length} of ${counted(entities.length, "entity", "entities")}, with ${counted(links.length, "link")}`
  return (
    <svg ref={frame} class="graph card" viewBox={`0 0 ${canvas.width} ${canvas.height}`} role="img" aria-label={label}>
      {links.map((link, at) => {
        const [from, to] = link
        return (
          <line key={at} class={chosenLinks.includes(link) ? "near" : ""} x1={from.x} y1={from.y} x2={to.x} y2={to.y} />
        )
      })}
      {dots.map(({ entity, label, radius, x, y }) => (
        // biome-ignore lint/a11y/noStaticElementInteractions: the buttons below the picture do the same
        <g
          key={entity.name}
          class={`${tintOf(entity)} ${entity === chosen ? "chosen" : chosen && !near.has(entity) ? "far" : ""}`}
          transform={`translate(${x} ${y})`}
          onClick={() => onChoose(entity === chosen ? null : entity.name)}
        >
          <circle class="reach" r={24} />
          <circle r={radius} />
          <text y={radius + LABEL_DROP}>{label}</text>
        </g>
      ))}
    </svg>
  )
}

function Details({
  entity,
  onChoose,
  onEdit,
}: { entity: Entity; onEdit(fact: string): void } & Pick<Props, "onChoose">) {
  const title = useRef<HTMLHeadingElement>(null)
  useLayoutEffect(() => void title.current?.scrollIntoView({ block: "nearest" }), [])
  return (
    <section class="card entity" aria-live="polite">
      <div class="row">
        <h2 ref={title}>{entity.name}</h2>
        {entity.type && <span class="tag">{entity.type}</span>}
      </div>
      <Facts entity={entity} onEdit={onEdit} />
      <div class="chips">
        <Paged items={entity.relations}>
          {({ from, to, type }, at) => (
            <button key={at} type="button" onClick={() => onChoose(from === entity.name ? to : from)}>
              {from !== entity.name && from} <span class="quiet">{type.replaceAll("_", " ")}</span>{" "}
              {from === entity.name ? to : <span class="quiet">{to}</span>}
            </button>
          )}
        </Paged>
        <button type="button" onClick={() => onChoose(null)}>
          Show all
        </button>
      </div>
    </section>
  )
}
