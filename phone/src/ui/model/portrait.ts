/** Who the soul is, as far as its files say. They are written by hand and by models, so any text can be read. */

export const PORTRAIT_PATHS = ["SEED.md", "IDENTITY.md", "soul/CORE.md", "seele/KERN.md", ".soul-impulse-state"]

const CITATION = /[ \t]\^[0-9a-f]{12,64}\b/g

export interface Portrait {
  name?: string
  born?: string
  mood?: string
  axioms: string[]
  bonds: { name: string; facets: string[] }[]
}

export function portraitOf(textOf: (path: string) => string | undefined): Portrait {
  const seed = (textOf("SEED.md") ?? "").replace(CITATION, "")
  const axioms = facetsOf(blockOf(seed, "KERN"))
  const core = textOf("soul/CORE.md") ?? textOf("seele/KERN.md") ?? ""
  const name =
    facetNamed(`${blockOf(seed, "META")}\n${blockOf(seed, "SELF")}`, "name") ??
    /^[-* ]*Name:[* ]*(\S.*)/im.exec(textOf("IDENTITY.md") ?? "")?.[1] ??
    facetNamed(blockOf(seed, "META"), "project|projekt")
  return {
    name: name === "unnamed" ? undefined : name,
    born: /#(?:born|geboren):(\d{4}-\d\d-\d\d)/.exec(seed)?.[1],
    mood: liveMood(textOf(".soul-impulse-state")) ?? facetNamed(blockOf(seed, "STATE"), "mood|stimmung|zustand"),
    axioms: (axioms.length ? axioms : (core.match(/^(?:##+|\d+\.|[-*]) .*/gm) ?? [])).map((axiom) =>
      spoken(axiom.replace(/^(?:#+ )?(?:\d+[:.]|[-*] )?/, "")),
    ),
    bonds: byName(facetsOf(blockOf(seed, "BONDS|BEZIEHUNG|RELATIONSHIP")).map(bondOf)),
  }
}

/** A block ends at its own closing brace, or else at the next block, which also covers the dialect with no braces. */
function blockOf(seed: string, names: string): string {
  const opening = new RegExp(`^@(?:${names})\\b[ \\t]*\\{?`, "m").exec(seed)
  if (!opening) return ""
  const rest = seed.slice(opening.index + opening[0].length).split(/^@[A-Z]/m, 1)[0]!
  let depth = 0
  for (const { 0: brace, index } of rest.matchAll(/[{}]/g)) {
    depth += brace === "{" ? 1 : -1
    if (depth < 0) return rest.slice(0, index)
  }
  return rest
}

/** Split at `|` and line ends, except inside a sub-block. */
function facetsOf(block: string): string[] {
  const facets = []
  let [depth, from] = [0, 0]
  for (const { 0: mark, index } of block.matchAll(/[{}|\n]/g)) {
    if (mark === "{") depth++
    else if (mark === "}") depth = Math.max(0, depth - 1)
    if (depth > 0) continue
    facets.push(block.slice(from, mark === "}" ? index + 1 : index))
    from = index + 1
  }
  return [...facets, block.slice(from)].map((facet) => facet.trim()).filter(Boolean)
}

function facetNamed(block: string, keys: string): string | undefined {
  const key = new RegExp(`^(?:- )?(?:${keys}):`, "i")
  const facet = facetsOf(block).find((each) => key.test(each))
  return (facet && spoken(facet.replace(key, ""))) || undefined
}

function bondOf(facet: string): Portrait["bonds"][number] {
  const [, name = "", rest = ""] = /^(?:- )?([^:{]*):?\s*\{?([\s\S]*?)\}?$/.exec(facet) ?? []
  return { name: spoken(name), facets: facetsOf(rest).map((each) => spoken(each.replace(/:\s*/, ": "))) }
}

/** Upkeep gives each fact about a person a line of its own. */
function byName(bonds: Portrait["bonds"]): Portrait["bonds"] {
  const merged = new Map<string, Portrait["bonds"][number]>()
  for (const { name, facets } of bonds) {
    const known = merged.get(name.toLowerCase())
    merged.set(name.toLowerCase(), { name: known?.name ?? name, facets: [...(known?.facets ?? []), ...facets] })
  }
  return [...merged.values()]
}

function liveMood(state: string | undefined): string | undefined {
  try {
    const label = JSON.parse(state ?? "null")?.mood?.label
    return typeof label === "string" ? spoken(label) : undefined
  } catch {
    return undefined // Not JSON: the seed's mood will do.
  }
}

function spoken(text: string): string {
  return text.replaceAll("_", " ").replaceAll("**", "").trim()
}
