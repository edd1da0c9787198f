/**
 * The live set of records, and their parts (SPEC.md, "Checkpoints").
 *
 * What a checkpoint covers is deleted in the transaction that stores it. The index in memory follows only a commit, so
 * nothing is sent or acknowledged before it is durable. Use a store only inside `Database.exclusive`.
 */

import type { Bytes, Hex } from "../bytes.ts"
import type { Archive } from "../protocol/archive.ts"
import { covers, type Envelope, parseRecord, type SealedRecord } from "../protocol/records.ts"
import { type Database, type Dossier, type Entry, put, remove, type Write } from "./database.ts"

export class Store implements Archive {
  readonly ids = new Set<Hex>()
  readonly dossiers = new Map<Hex, Dossier>()
  /** The tag of each record that no node has acknowledged, by its id. */
  readonly unsent = new Map<Hex, Hex>()
  /** Told of each document that has gained records, and whether it has lost any. */
  onChange: (tag: Hex, hasLost: boolean) => void = () => {}
  private readonly envelopes = new Map<Hex, Envelope>()
  private parts = new Set<Hex>()
  private certificates = new Map<Hex, Bytes>()

  constructor(private readonly database: Database) {}

  async load(): Promise<void> {
    const { reader } = this.database
    const [dossiers, parts, authors, certificates] = await Promise.all([
      reader.getAll("documents"),
      reader.getAllKeys("parts"),
      reader.getAllKeys("certificates"),
      reader.getAll("certificates"),
    ])
    this.unload()
    for (const dossier of dossiers) this.index(dossier)
    this.parts = new Set(parts)
    this.certificates = new Map(authors.map((author, n) => [author, certificates[n]!]))
  }

  unload(): void {
    for (const held of [this.ids, this.dossiers, this.unsent, this.envelopes]) held.clear()
  }

  entries(tag: Hex): Entry[] {
    return this.dossiers.get(tag)?.entries ?? []
  }

  envelope(id: Hex): Envelope | undefined {
    return this.envelopes.get(id)
  }

  isCovered(envelope: Envelope): boolean {
    return this.entries(envelope.tag).some((entry) => covers(entry.envelope, envelope))
  }

  /** The devices that have signed a record here. */
  get authors(): Hex[] {
    return [...this.certificates.keys()]
  }

  certificate(author: Hex): Bytes | undefined {
    return this.certificates.get(author)
  }

  hasPart(hash: Hex): boolean {
    return this.parts.has(hash)
  }

  async record(id: Hex): Promise<SealedRecord | undefined> {
    const data = await this.database.reader.get("records", id)
    return data && parseRecord(data)
  }

  part(hash: Hex): Promise<Bytes | undefined> {
    return this.database.reader.get("parts", hash)
  }

  async addPart(hash: Hex, sealed: Bytes): Promise<void> {
    await this.database.write("strict", [put("parts", hash, sealed)])
    this.parts.add(hash)
  }

  async add(records: SealedRecord[], certificates: ReadonlyMap<Hex, Bytes>, isUnsent = false): Promise<void> {
    const lists = new Map<Hex, Entry[]>()
    for (const { id, envelope } of records) {
      const live = withEntry(lists.get(envelope.tag) ?? this.entries(envelope.tag), { id, envelope, isUnsent })
      if (live) lists.set(envelope.tag, live)
    }
    const liveIds = new Set([...lists.values()].flat().map(({ id }) => id))
    const gained = records.filter(({ id }) => liveIds.has(id))
    const lost = [...lists.keys()].flatMap((tag) => this.entries(tag).filter(({ id }) => !liveIds.has(id)))
    const losers = new Set(lost.map(({ envelope }) => envelope.tag))
    const dossiers = [...lists].map(([tag, entries]): Dossier => {
      // The old summary may tell a name that is being forgotten.
      return {
        tag,
        entries,
        summary: losers.has(tag) ? null : (this.dossiers.get(tag)?.summary ?? null),
        isStale: true,
      }
    })
    const freed = this.unlisted(new Set(lost.flatMap(({ envelope }) => envelope.parts)), lists)
    const authors = new Set(gained.map(({ envelope }) => envelope.author))

    await this.database.write("strict", [
      ...gained.map(({ id, data }) => put("records", id, data)),
      ...lost.map(({ id }) => remove("records", id)),
      ...freed.map((hash) => remove("parts", hash)),
      ...[...losers].map((tag) => remove("texts", tag)),
      ...dossiers.map((dossier) => put("documents", dossier.tag, dossier)),
      ...[...authors].map((author) => put("certificates", author, certificates.get(author)!)),
    ])
    for (const hash of freed) this.parts.delete(hash)
    for (const author of authors) this.certificates.set(author, certificates.get(author)!)
    for (const dossier of dossiers) this.index(dossier)
    for (const tag of lists.keys()) this.onChange(tag, losers.has(tag))
  }

  /** A node now holds all that was made here. */
  async markSent(): Promise<void> {
    const dossiers = [...new Set(this.unsent.values())].map((tag) => this.dossiers.get(tag)!)
    const sent = (entries: Entry[]) => entries.map((entry) => ({ ...entry, isUnsent: false }))
    await this.revise(dossiers.map((dossier) => ({ ...dossier, entries: sent(dossier.entries) })))
  }

  /** A long text is written with its summary, so it is as fresh as that. */
  putSummaries(sealed: ReadonlyMap<Hex, { summary: Bytes; longText: Bytes | null }>): Promise<void> {
    return this.revise(
      [...sealed].map(([tag, { summary }]) => ({ ...this.dossiers.get(tag)!, summary, isStale: false })),
      [...sealed].map(([tag, { longText }]) => (longText ? put("texts", tag, longText) : remove("texts", tag))),
    )
  }

  longText(tag: Hex): Promise<Bytes | undefined> {
    return this.database.reader.get("texts", tag)
  }

  /** Delete the parts of records that never became complete. Call it only while none waits. */
  async sweep(): Promise<void> {
    const stray = this.unlisted(new Set(this.parts))
    if (stray.length)
      await this.database.write(
        "strict",
        stray.map((it) => remove("parts", it)),
      )
    for (const hash of stray) this.parts.delete(hash)
  }

  private async revise(dossiers: Dossier[], others: Write[] = []): Promise<void> {
    if (!dossiers.length) return
    await this.database.write("relaxed", [...dossiers.map((it) => put("documents", it.tag, it)), ...others])
    for (const dossier of dossiers) this.index(dossier)
  }

  /** Those of `parts` that no record lists, once `revised` has replaced the entries of its documents. */
  private unlisted(parts: Set<Hex>, revised = new Map<Hex, Entry[]>()): Hex[] {
    for (const tag of parts.size ? [...this.dossiers.keys(), ...revised.keys()] : []) {
      for (const { envelope } of revised.get(tag) ?? this.entries(tag)) {
        for (const hash of envelope.parts) parts.delete(hash)
      }
    }
    return [...parts]
  }

  private index(dossier: Dossier): void {
    for (const { id } of this.entries(dossier.tag)) {
      for (const held of [this.ids, this.unsent, this.envelopes]) held.delete(id)
    }
    this.dossiers.set(dossier.tag, dossier)
    for (const { id, envelope, isUnsent } of dossier.entries) {
      this.ids.add(id)
      this.envelopes.set(id, envelope)
      if (isUnsent) this.unsent.set(id, dossier.tag)
    }
  }
}

/** A document's live records once `added` has come, or null if that is not live. */
function withEntry(entries: Entry[], added: Entry): Entry[] | null {
  const beats = (one: Entry, other: Entry) => {
    const isRival = one.envelope.counter === other.envelope.counter && one.envelope.writer === other.envelope.writer
    return isRival ? one.id <= other.id : covers(one.envelope, other.envelope)
  }
  return entries.some((held) => beats(held, added)) ? null : [...entries.filter((held) => !beats(added, held)), added]
}
