/** The knowledge graph, and a part of it laid out to fit a phone. The same graph always gives the same picture. */

import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "d3-force"

export const GRAPH_PATH = "knowledge-graph.jsonl"
export const PICTURE = { width: 360, height: 380 }

/** More than this many labels cannot be read, nor their dots hit, at a phone's width. */
const DRAWN_MAX = 24
const MARGIN = { x: 48, y: 36 }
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

export interface Dot {
  entity: Entity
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
  for (const { type, name, entityType, observations, from, to, relationType } of text.split("\n").map(fieldsOf)) {
    if (type === "entity" && isText(name)) {
      named(name).type = isText(entityType) ? entityType : ""
      named(name).observations = Array.isArray(observations) ? observations.filter(isText) : []
    } else if (type === "relation" && isText(from) && isText(to) && isText(relationType)) {
      for (const end of new Set([from, to])) named(end).relations.push({ from, to, type: relationType })
    }
  }
  return [...entities.values()].sort((a, b) => b.relations.length - a.relations.length)
}

/** The best connected entities. If not all fit, those around `chosen` come first. */
export function layOut(entities: Entity[], chosen?: Entity): { dots: Dot[]; links: [Dot, Dot][] } {
  const near = new Set(chosen?.relations.flatMap(({ from, to }) => [from, to]))
  const rank = (entity: Entity) => (entity === chosen ? 0 : near.has(entity.name) ? 1 : 2)
  const drawn = entities.length > DRAWN_MAX ? entities.toSorted((a, b) => rank(a) - rank(b)) : entities
  // The simulation starts dots with no position on a spiral.
  const dots = drawn.slice(0, DRAWN_MAX).map((entity) => ({ entity, x: Number.NaN, y: Number.NaN }))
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
  stretch(dots, "x", PICTURE.width)
  stretch(dots, "y", PICTURE.height)
  return { dots, links }
}

function stretch(dots: Dot[], axis: "x" | "y", length: number): void {
  const places = dots.map((dot) => dot[axis])
  const [least, most] = [Math.min(...places), Math.max(...places)]
  const scale = Math.min(2, (length - 2 * MARGIN[axis]) / (most - least))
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
