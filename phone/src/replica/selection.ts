/**
 * The large media that this phone knows of and does not hold. soulchain/sync/skipping/ is the reference.
 *
 * A document is held whole or not at all, and one that is held stays in sync. Use it only inside `Database.exclusive`.
 */

import { fromUtf8, type Hex, utf8 } from "../bytes.ts"
import { RecordError } from "../errors.ts"
import { type Keys, seal, tagOf, unseal } from "../protocol/keys.ts"
import type { Position } from "../protocol/records.ts"
import type { Facts, Outline, Selector, Stub } from "../protocol/skipping.ts"
import type { FileInfo } from "../types.ts"
import { type Database, put } from "./database.ts"
import type { Store } from "./store.ts"

export const MEDIA_BYTES_MAX = 1_000_000

const MARK = "skipped"

interface SkippedDocument extends Outline {
  /** Whether it has been asked for, and has yet to arrive whole. */
  isWanted: boolean
}

type Documents = Map<Hex, SkippedDocument>

export class Selection implements Selector {
  readonly ids = new Set<Hex>()
  tally = { documents: 0, files: 0 }
  documents: Documents = new Map()
  /** Paths that are taken whatever their size. */
  kept: ReadonlySet<string> = new Set()
  isForgotten: (facts: Facts) => boolean = () => false
  /** The paths that have changed since the caller last emptied this. */
  readonly news: string[] = []

  constructor(
    private readonly database: Database,
    private readonly store: Store,
    private readonly keys: Keys,
  ) {}

  /** Damaged stubs are simply lost: the next reconciliation brings them back. */
  async load(): Promise<void> {
    const sealed = await this.database.reader.get("marks", MARK)
    try {
      const plain = sealed instanceof Uint8Array ? await unseal(this.keys.local, sealed, utf8(MARK)) : utf8("[]")
      this.index(new Map(JSON.parse(fromUtf8(plain)!)))
    } catch (error) {
      if (!(error instanceof RecordError)) throw error
      this.index(new Map())
    }
  }

  /** The files of which nothing is here. */
  files(): FileInfo[] {
    return [...this.documents].flatMap(([tag, { facts, isWanted }]) => {
      const { path, sizeBytes, timeMs } = facts
      if (sizeBytes === null || this.store.dossiers.has(tag) || this.isForgotten(facts)) return []
      const absence = isWanted ? "fetching" : "skipped"
      return { path, sizeBytes, timeMs, device: "", isText: false, conflicts: 0, absence }
    })
  }

  /** The records that have been asked for, and are not here. */
  wanted(): Hex[] {
    const stubs = [...this.documents.values()].flatMap((each) => (each.isWanted ? each.stubs : []))
    return stubs.flatMap(({ id }) => (this.store.ids.has(id) ? [] : id))
  }

  missing(ids?: Iterable<Hex>): Map<Hex, boolean> {
    const asked = new Set(ids)
    const found = [...this.documents].filter(([, { isWanted, stubs }]) =>
      ids ? stubs.some(({ id }) => asked.has(id) && this.ids.has(id)) : isWanted,
    )
    return new Map(found.map(([tag, { facts }]) => [tag, facts.sizeBytes !== null]))
  }

  async takeOutlines(outlines: Outline[]): Promise<Hex[]> {
    const documents = new Map(this.documents)
    const wanted = []
    for (const outline of outlines) {
      const tag = await tagOf(this.keys, outline.facts.path)
      const known = documents.get(tag)
      const facts = known?.facts.path && known.facts.timeMs > outline.facts.timeMs ? known.facts : outline.facts
      const isWanted = known?.isWanted || this.store.dossiers.has(tag) || !this.skips(facts)
      if (known || !isWanted) documents.set(tag, { facts, stubs: live(known?.stubs ?? [], outline.stubs), isWanted })
      if (isWanted) wanted.push(...outline.stubs.flatMap(({ id }) => (this.store.ids.has(id) ? [] : id)))
    }
    await this.save(documents)
    return wanted
  }

  /** Nothing happens if the file is here already. */
  async want(path: string): Promise<void> {
    const tag = await tagOf(this.keys, path)
    const known = this.documents.get(tag)
    if (known) await this.save(new Map(this.documents).set(tag, { ...known, isWanted: true }))
  }

  /** Follow the store and the forget rules: a document with a record here is wanted until it is whole. */
  async tidy(): Promise<void> {
    const documents = new Map(this.documents)
    for (const [tag, each] of this.documents) {
      const isWanted = each.isWanted || this.store.dossiers.has(tag)
      const isNamed = each.facts.path !== "" && !this.isForgotten(each.facts)
      const facts = isNamed ? each.facts : { ...each.facts, path: "", sizeBytes: null }
      if (isWanted && each.stubs.every(({ position }) => this.hasPosition(tag, position))) documents.delete(tag)
      else if (isWanted !== each.isWanted || facts.path !== each.facts.path) {
        documents.set(tag, { ...each, facts, isWanted })
      }
    }
    await this.save(documents)
  }

  /** This also keeps out a snapshot that lists a large file. */
  private skips({ path, largestBytes }: Facts): boolean {
    return largestBytes > MEDIA_BYTES_MAX && !this.kept.has(path)
  }

  private hasPosition(tag: Hex, position: Position): boolean {
    return this.store.entries(tag).some(({ envelope: { writer, counter, covers } }) => {
      return (writer === position[0] && counter === position[1]) || isWithin(position, covers)
    })
  }

  private async save(documents: Documents): Promise<void> {
    const tags = new Set([...documents.keys(), ...this.documents.keys()])
    const changed = [...tags].filter((tag) => documents.get(tag) !== this.documents.get(tag))
    if (!changed.length) return
    const sealed = await seal(this.keys.local, utf8(JSON.stringify([...documents])), utf8(MARK))
    await this.database.write("strict", [put("marks", MARK, sealed)])
    const paths = changed.map((tag) => (this.documents.get(tag) ?? documents.get(tag)!).facts.path)
    this.news.push(...paths.filter((path) => path && !path.startsWith("/")))
    this.index(documents)
  }

  private index(documents: Documents): void {
    const skipped = [...documents.values()].filter(({ isWanted }) => !isWanted)
    this.documents = documents
    this.ids.clear()
    for (const { id } of skipped.flatMap(({ stubs }) => stubs)) this.ids.add(id)
    this.tally = { documents: skipped.length, files: skipped.filter(({ facts }) => facts.sizeBytes !== null).length }
  }
}

/** Stubs follow the rules of the live set, so that the ids here agree with the node's. */
function live(held: Stub[], added: Stub[]): Stub[] {
  const beats = (one: Stub, other: Stub) =>
    String(one.position) === String(other.position) ? one.id <= other.id : isWithin(other.position, one.covers)
  return added.reduce(
    (stubs, stub) =>
      stubs.some((each) => beats(each, stub)) ? stubs : [...stubs.filter((each) => !beats(stub, each)), stub],
    held,
  )
}

function isWithin([writer, counter]: Position, covers: Position[]): boolean {
  return covers.some(([other, last]) => other === writer && last >= counter)
}
