/** Which files change only with the owner's approval. soulchain/sync/replica/guarded.py is the reference. */

import { sha256 } from "@noble/hashes/sha2.js"
import { hex, utf8 } from "../bytes.ts"
import { innerOf } from "../paths.ts"

// In lower case, since some disks ignore case.
const AXIOM_PATHS = ["seed.md", "soul/core.md", "seele/kern.md"]
const PERSONALITY_PATHS = ["soul/personality.json", "seele/persoenlichkeit.json"]
const PERSONA = /^(?:workspace(?:-[^/]+)?\/)?(soul\.md|identity\.md)$/i
const SIGNS = ["AGENTS.md", "IDENTITY.md", "MEMORY.md", "SOUL.md", "USER.md"]
const PATH_HASH_BYTES = 16

export function holdsAxioms(path: string): boolean {
  return AXIOM_PATHS.includes(innerOf(path).toLowerCase())
}

export function holdsPersonality(path: string): boolean {
  return PERSONALITY_PATHS.includes(innerOf(path).toLowerCase())
}

export function isChosen(path: string, settings: ReadonlyMap<string, string>): boolean {
  return settings.get(`guard.${hex(sha256(utf8(path)).slice(0, PATH_HASH_BYTES))}`) === "on"
}

/** Whether this is an OpenClaw agent's SOUL.md or IDENTITY.md. A deleted file counts for `hasRecords`. */
export function isPersona(path: string, hasRecords: (path: string) => boolean): boolean {
  const name = PERSONA.exec(innerOf(path))?.[1]
  if (!name) return false
  const had = (sign: string) => hasRecords(path.slice(0, -name.length) + sign)
  return SIGNS.filter(had).length >= 2 && (had("IDENTITY.md") || !had("SEED.md"))
}
