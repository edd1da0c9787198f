/**
 * Who the soul is, as far as its files say. They are written by hand and by models, so any text can be read.
 *
 * soulchain/frontends/portrait.py is its twin, and tests/vectors/cards.json holds both to one reading.
 */

import { plain, withoutCitations } from "./markup.ts"
import { WORKSPACE } from "./notes.ts"
import { fieldsOf, itemsOf, linesOf, openingOf, said, sectionOf } from "./profile.ts"

const PAGES = ["IDENTITY.md", "SOUL.md", "USER.md"]
const CORES = ["soul/CORE.md", "seele/KERN.md"]
const IMPULSES = ".soul-impulse-state"
export const PORTRAIT_PATHS = ["SEED.md", IMPULSES, ...CORES, ...PAGES, ...PAGES.map((page) => WORKSPACE + page)]

const VALUES = /truths|values|principles|axiom|werte|prinzipien/i
/** In a block with no sub-blocks, these keys have a person's name as their value, or say something of the last person. */
const NAMING = /^(?:mensch|human|person|name)$/i
const DESCRIBING = /^(?:status|stand|since|seit|role|rolle|trust|vertrauen|dynamic|dynamik)$/i

export interface Bond {
  name: string
  facets: string[]
}

/** What the files do not say is empty. */
export interface Portrait {
  name: string
  emoji: string
  about: string
  born: string
  mood: string
  axioms: string[]
  bonds: Bond[]
}

export function portraitOf(read: (path: string) => string | undefined): Portrait {
  const textOf = (path: string) => withoutCitations(read(path) ?? "").replace(/^\uFEFF|\r/g, "")
  const [identity = [], soul = [], user = []] = PAGES.map((page) => linesOf(textOf(page) || textOf(WORKSPACE + page)))
  const [seed, fields] = [textOf("SEED.md"), new Map([...fieldsOf(soul), ...fieldsOf(identity)])]
  const facet = (blocks: string, keys: string) => facetNamed(facetsOf(seed, blocks), keys)
  const name = facet("META|SELF", "name") || fields.get("name") || facet("META", "project|projekt")
  const nature = ["creature", "vibe"].flatMap((label) => fields.get(label) ?? []).join(" · ")
  return {
    name: name === "unnamed" ? "" : name,
    emoji: /^[^\s -~]+/u.exec(fields.get("emoji") ?? "")?.[0] ?? "",
    about: facet("SELF", "identity|bin") || nature || openingOf(soul),
    born: /#(?:born|geboren): *(\d{4}-\d\d-\d\d)/i.exec(seed)?.[1] ?? "",
    mood: (liveMood(textOf(IMPULSES)) || facet("STATE", "mood|stimmung|zustand|state")).replace(/, */g, ", "),
    axioms: axiomsOf(seed, linesOf(CORES.map(textOf).find(Boolean) ?? ""), soul),
    bonds: byName([...bondsOf(facetsOf(seed, "BONDS|BEZIEHUNG|RELATIONSHIP")), ...ownerOf(user)]),
  }
}

/** A block with no braces holds only the first 500 characters of the core's page. */
function axiomsOf(seed: string, core: string[], soul: string[]): string[] {
  const facets = facetsOf(seed, "KERN|CORE")
  const isOfFacets = /^[ \t]*@(?:KERN|CORE)[ \t]*\{/im.test(seed) || facets.some((facet) => /^\d+:/.test(facet))
  const own = isOfFacets ? facets.map((facet) => spoken(facet.replace(/^\d+[:.]/, ""))).filter(Boolean) : []
  return [own, itemsOf(core), itemsOf(facets), itemsOf(sectionOf(soul, VALUES))].find((each) => each.length) ?? []
}

/** Those of all blocks with these names. One ends at its closing brace or at the next, and without braces has lines. */
function facetsOf(seed: string, names: string): string[] {
  return [...seed.matchAll(new RegExp(`^[ \\t]*@(?:${names})[ \\t]*(\\{|$)`, "gim"))].flatMap((head) => {
    const block = seed.slice(head.index + head[0].length).split(/^[ \t]*@[A-Z][\w-]*[ \t]*(?:\{|$)/m, 1)[0]!
    return head[1] ? split(block) : block.split("\n").flatMap((line) => line.trim() || [])
  })
}

/** At `|` and line ends, except inside a sub-block. */
function split(block: string): string[] {
  const facets = []
  let [depth, from] = [0, 0]
  for (const { 0: mark, index } of `${block}\n`.matchAll(/[{}|\n]/g)) {
    depth += mark === "{" ? 1 : mark === "}" ? -1 : 0
    if (depth > 0 && index < block.length) continue
    facets.push(block.slice(from, mark === "}" && depth === 0 ? index + 1 : index))
    from = index + 1
    if (depth < 0) break
  }
  return facets.map((facet) => facet.replace(/^[\s,;]+/, "").trim()).filter(Boolean)
}

function facetNamed(facets: string[], keys: string): string {
  const key = new RegExp(`^(?:- )?(?:${keys}):`, "i")
  return facets.map((facet) => (key.test(facet) ? spoken(facet.replace(key, "")) : "")).find(Boolean) ?? ""
}

function bondsOf(facets: string[]): Bond[] {
  const bonds: Bond[] = []
  let isNamed = false
  for (const facet of facets.filter(said)) {
    const [, owner, inner] = /^([^:{]+):?\s*\{([\s\S]*)/.exec(facet) ?? []
    const [, key = facet, value = ""] = /^(?:- )?(.*?)(?::| [—–] )([\s\S]*)/.exec(facet) ?? []
    const last = facet.startsWith("- ") ? undefined : bonds.at(-1)
    if (owner) bonds.push({ name: spoken(owner), facets: split(inner!).map(labelled) })
    else if (NAMING.test(key)) bonds.push({ name: spoken(value), facets: [] })
    else if (last && (isNamed || DESCRIBING.test(key))) last.facets.push(labelled(facet))
    else bonds.push({ name: spoken(key), facets: [spoken(value)] })
    isNamed = !owner && (isNamed || NAMING.test(key))
  }
  return bonds
}

function ownerOf(user: string[]): Bond[] {
  const fields = fieldsOf(user)
  const [name = "You"] = ["name", "what to call them"].flatMap((label) => fields.get(label) ?? [])
  const known = [...fields].flatMap(([label, value]) => (value === name ? [] : `${label}: ${value}`))
  const wishes = sectionOf(user, /directives/i).filter((line) => line.startsWith("- "))
  const facets = [...known, ...wishes.map(said).filter(Boolean)]
  return fields.size || facets.length ? [{ name, facets }] : []
}

/** Upkeep gives each fact about a person a line of its own, and the founding calls the owner `owner{name:Ada}`. */
function byName(bonds: Bond[]): Bond[] {
  const isName = (facet: string) => /^name: ./i.test(facet)
  const names = new Map(
    bonds.flatMap(({ name, facets }) => facets.filter(isName).map((facet) => [name.toLowerCase(), facet.slice(6)])),
  )
  const merged = new Map<string, Bond>()
  for (const bond of bonds.filter(({ name }) => name)) {
    const name = names.get(bond.name.toLowerCase()) ?? bond.name
    const known = merged.get(name.toLowerCase()) ?? { name, facets: [] }
    known.facets.push(...bond.facets.filter((facet) => facet && !isName(facet)))
    merged.set(name.toLowerCase(), known)
  }
  return [...merged.values()]
}

function liveMood(state: string): string {
  try {
    const label = JSON.parse(state)?.mood?.label
    return typeof label === "string" ? spoken(label) : ""
  } catch {
    return "" // Not JSON: the seed's mood will do.
  }
}

function labelled(facet: string): string {
  const flat = facet.replace(/:?\s*\{([\s\S]*)\}$/, (_, inner) => `:${split(inner).join(", ")}`)
  return spoken(flat.replace(/^([\p{L}_]+):(?!\/\/)\s*/u, "$1: "))
}

function spoken(text: string): string {
  return plain(text.replace(/^\s*- /, "")).replaceAll("_", " ")
}
