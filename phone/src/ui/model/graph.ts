/** The knowledge graph, and a part of it laid out to fit a screen. The same graph always gives the same picture. */

import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force"
import { withoutCitations } from "./markup.ts"
import { fold, hasAll, type Term } from "./search.ts"

/** A folder's graph is in the first of these that exists. */
export const GRAPH_PATHS = ["knowledge-graph.jsonl", "memory.jsonl"]
/** From the rim of a dot down to its label's baseline. */
export const LABEL_DROP = 14

/** With less of the picture for each, labels cannot be read, nor their dots hit. */
const AREA_PER_DOT = 5700
const DRAWN_MAX = 48
const LABEL_CHARACTERS_MAX = 14
const MARGIN = { x: 48, y: 36 }
const GAP = 4
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5))
const TICKS = 300

export interface Relation {
  from: string
  to: string
  type: string
}

export interface Entity {
  name: string
  type: string
  observations: string[]
  relations: Relation[]
}

/** In the picture's own units, which grow with the text size. */
export interface Canvas {
  width: number
  height: number
  widthOf(label: string): number
}

export interface Dot {
  entity: Entity
  label: string
  radius: number
  x: number
  y: number
}

/** Best connected first. Lines that make no sense are passed over, and a relation's end need not be declared. */
export function entitiesOf(text: string): Entity[] {
  const entities = new Map<string, Entity>()
  const named = (name: string) => {
    if (!entities.has(name)) entities.set(name, { name, type: "", observations: [], relations: [] })
    return entities.get(name)!
  }
  const rows = text.trim().split("\n").map(fieldsOf)
  for (const { type, name, entityType, observations, from, to, relationType } of rows) {
    if (type === "entity" && isText(name)) {
      named(name).type = isText(entityType) ? entityType : ""
      named(name).observations = Array.isArray(observations) ? observations.filter(isText) : []
    } else if (type === "relation" && isText(from) && isText(to) && isText(relationType)) {
      for (const end of new Set([from, to])) named(end).relations.push({ from, to, type: relationType })
    }
  }
  return [...entities.values()].sort((a, b) => b.relations.length - a.relations.length)
}

/** Those that hold all the terms: first by how much of the name these are, and then in their order. */
export function find(entities: Entity[], terms: Term[]): Entity[] {
  const matches = entities.flatMap((entity) => {
    const facts = withoutCitations([entity.name, entity.type, ...entity.observations].join("\n"))
    if (!hasAll(fold(facts), terms)) return []
    const shareOf = (name: string) => terms.reduce((sum, it) => sum + (it.exec(name)?.[0].length ?? 0), 0) / name.length
    return {
      entity,
      share: Math.max(
        ...fold(entity.name)
          .split("\n")
          .map((name) => shareOf(name) || 0),
      ),
    }
  })
  return matches.sort((a, b) => b.share - a.share).map(({ entity }) => entity)
}

/** The best connected entities. If not all fit, those around `chosen` come first. No dot or label touches another. */
export function layOut(entities: Entity[], canvas: Canvas, chosen?: Entity): { dots: Dot[]; links: [Dot, Dot][] } {
  const room = Math.min(Math.round((canvas.width * canvas.height) / AREA_PER_DOT), DRAWN_MAX)
  const near = new Set(chosen?.relations.flatMap(({ from, to }) => [from, to]))
  const rank = (entity: Entity) => (entity === chosen ? 0 : near.has(entity.name) ? 1 : 2)
  const drawn = entities.length > room ? entities.toSorted((a, b) => rank(a) - rank(b)) : entities
  // The simulation starts dots with no position on a spiral.
  const dots = drawn.slice(0, room).map((entity) => ({ ...looksOf(entity), entity, x: Number.NaN, y: Number.NaN }))
  const links = dots.flatMap((dot, at) => {
    const ends = new Set(dot.entity.relations.flatMap(({ from, to }) => [from, to]))
    return dots.slice(at + 1).flatMap((other): [Dot, Dot][] => (ends.has(other.entity.name) ? [[dot, other]] : []))
  })
  const simulation = forceSimulation(dots)
    .force("links", forceLink(links.map(([source, target]) => ({ source, target }))).distance(50))
    .force("charge", forceManyBody().strength(-400))
    .force("x", forceX().strength(0.06))
    .force("y", forceY().strength(0.06))
    .velocityDecay(0.15)
    .stop()
    .tick(TICKS)
  // Dots get room for their labels only now, because until they can pass each other the links stay tangled.
  simulation.force("room", forceCollide(48)).velocityDecay(0.4).alpha(0.2).tick(TICKS)
  stretch(dots, "x", canvas.width)
  stretch(dots, "y", canvas.height)
  const placed = separate(dots, canvas)
  return { dots: placed, links: links.filter((link) => link.every((dot) => placed.includes(dot))) }
}

function looksOf({ name, relations }: Entity): Pick<Dot, "label" | "radius"> {
  const letters = [...name]
  const label = letters.length > LABEL_CHARACTERS_MAX ? `${letters.slice(0, LABEL_CHARACTERS_MAX - 1).join("")}…` : name
  return { label, radius: Math.min(6 + 3 * Math.sqrt(relations.length), 17) }
}

/** Move each dot in turn along a spiral, to the nearest place that is free. One that finds none is left out. */
function separate(dots: Dot[], { width, height, widthOf }: Canvas): Dot[] {
  const taken: { left: number; right: number; top: number; bottom: number }[] = []
  return dots.filter((dot) => {
    const reach = Math.max(widthOf(dot.label) / 2, dot.radius) + GAP
    for (let step = 0, away = 0; away < width + height; away = GAP * Math.sqrt(++step)) {
      const [x, y] = [dot.x + away * Math.cos(step * GOLDEN_ANGLE), dot.y + away * Math.sin(step * GOLDEN_ANGLE)]
      const [left, right, top, bottom] = [x - reach, x + reach, y - dot.radius - GAP, y + dot.radius + LABEL_DROP + GAP]
      if (left < 0 || right > width || top < 0 || bottom > height) continue
      if (taken.some((box) => left < box.right && box.left < right && top < box.bottom && box.top < bottom)) continue
      taken.push({ left, right, top, bottom })
      Object.assign(dot, { x, y })
      return true
    }
    return false
  })
}

function stretch(dots: Dot[], axis: "x" | "y", length: number): void {
  const places = dots.map((dot) => dot[axis])
  const [least, most] = [Math.min(...places), Math.max(...places)]
  const scale = Math.min(2, (length - 2 * MARGIN[axis]) / (most - least || 1))
  for (const dot of dots) dot[axis] = length / 2 + (dot[axis] - (least + most) / 2) * scale
}

function fieldsOf(line: string): Record<string, unknown> {
  try {
    return JSON.parse(line) ?? {}
  } catch {
    return {}
  }
}

function isText(value: unknown): value is string {
  return typeof value === "string"
}
