/**
 * A sealed summary of each document, so that a soul opens, and its notes are searched, without replaying any.
 *
 * A summary is *due* when its document has new records or the forget rules have changed. No text leaves the replica
 * before its summary is up to date, because the summary says what a rule hides.
 */

import { type Bytes, fromUtf8, type Hex, unhex, utf8 } from "../bytes.ts"
import { readStamp, sizeOf } from "../crdt/kind.ts"
import { sortedBy } from "../crdt/strings.ts"
import { RecordError } from "../errors.ts"
import { folderOf, innerOf, isFolderName, MAIN, pathIn } from "../paths.ts"
import { deviceId, seal, tagOf, unseal } from "../protocol/keys.ts"
import { FORMAT, type Position } from "../protocol/records.ts"
import type { Device, FileInfo } from "../types.ts"
import { holdsPersonality, isChosen, isPersona } from "./guarded.ts"
import type { DocumentHandle } from "./handle.ts"
import { IGNORE_FILE, IgnoreRules } from "./ignore.ts"
import type { Replica } from "./replica.ts"
import { isRetired, members } from "./roster.ts"
import { FORGETS, type Rule, RuleBook } from "./rules.ts"
import { findTraces, type Traces } from "./traces.ts"

const DOCUMENTS_PER_TURN = 64
/** Every summary is opened at the start and stays in memory, so a longer text is kept apart from it. */
const TEXT_CHARACTERS_MAX = 32 << 10
const SETTINGS = "/settings"
const FOLDERS = "/folders"

export interface Summary {
  /** The format that could be read when this was made. The first release did not note it. */
  format?: number
  /** Empty for a table, and where a rule has taken the name. */
  path: string
  file: FileInfo | null
  /** The file's text less what rules hide. Null if it has none, or a long one. The first release did not note it. */
  text?: string | null
  /** The document that has taken the file over, if the latest change was a move. */
  movedTo?: Hex
  /** A deleted file may have conflicts too. */
  hasConflicts: boolean
  isTable: boolean
  fault: string
  /** The rules that were tried, and the records that they were tried on. */
  edition: string
  vector: Position[]
  traces: Traces
  /** The ids of the checkpoints that have erased something. */
  erasures: Hex[]
}

export interface News {
  tag: Hex
  path: string
  isErasure: boolean
}

export class Catalog {
  readonly summaries = new Map<Hex, Summary>()
  readonly due = new Set<Hex>()
  /** What has changed since the caller last emptied this. */
  readonly news: News[] = []
  book = new RuleBook()
  isFrozen = false
  isRetired = false
  members: Device[] = []
  /** Their names, the first one first. */
  folders = [MAIN]
  /** The latest rules that have been tried on every document. */
  knows: Hex[] = []
  private areTablesDue = true
  private settings: ReadonlyMap<string, string> = new Map()
  private ignored = new Map<string, IgnoreRules>()

  constructor(private readonly replica: Replica) {
    replica.store.onChange = (tag, hasLost) => {
      if (hasLost) replica.cache.delete(tag)
      this.due.add(tag)
      this.areTablesDue = true
    }
  }

  /** Follow a store that has just been loaded. */
  async load(): Promise<void> {
    this.replica.cache.clear()
    await this.readTables()
    await Promise.all(
      [...this.replica.store.dossiers.values()].map(async ({ tag, summary: sealed, isStale }) => {
        const summary = sealed && (await this.unseal<Summary>(sealed, unhex(tag)))
        if (summary) this.accept(tag, summary)
        const isReadable = summary?.format === FORMAT && summary.text !== undefined
        if (!isReadable || isStale || summary.edition !== this.book.edition) this.due.add(tag)
      }),
    )
  }

  /** Bring these summaries up to date, or else some of those that are due. */
  async refresh(wanted?: Hex[]): Promise<void> {
    if (this.areTablesDue) await this.readTables()
    const { store, keys } = this.replica
    const tags = wanted?.filter((tag) => this.due.has(tag)) ?? [...this.due].slice(0, DOCUMENTS_PER_TURN)
    const sealed = new Map<Hex, { summary: Bytes; longText: Bytes | null }>()
    await Promise.all(
      tags.map(async (tag) => {
        const summary = await this.summarize(await this.replica.openTag(tag))
        const longText = summary.text && summary.text.length > TEXT_CHARACTERS_MAX ? summary.text : null
        if (longText) summary.text = null
        const sealing = (value: unknown, context: Bytes) => seal(keys.local, utf8(JSON.stringify(value)), context)
        sealed.set(tag, {
          summary: await sealing(summary, unhex(tag)),
          longText: longText ? await sealing(longText, longTextContext(tag)) : null,
        })
        this.accept(tag, summary)
        this.due.delete(tag)
      }),
    )
    if (!this.due.size) this.knows = this.book.latest()
    await store.putSummaries(sealed)
  }

  /** A file's document, and the rules whose subject must be hidden in it. */
  async open(path: string): Promise<{ handle: DocumentHandle; hiding: Rule[] }> {
    const tag = await tagOf(this.replica.keys, path)
    await this.refresh([tag])
    const handle = await this.replica.openTag(tag, path)
    return { handle, hiding: this.hiding(tag, this.summaries.get(tag)?.traces) }
  }

  /** Follows one move after another. */
  movedTo(path: string): string | null {
    const passed = new Set<Summary>()
    let summary = [...this.summaries.values()].find((each) => each.path === path)
    while (summary?.movedTo && !passed.has(summary)) {
      passed.add(summary)
      summary = this.summaries.get(summary.movedTo)
    }
    return passed.size && summary?.file ? summary.path : null
  }

  /** The texts of those of these files whose summaries are not due. */
  async texts(paths: ReadonlySet<string>): Promise<Map<string, string>> {
    await this.refresh([])
    const texts = new Map<string, string>()
    const addLong = async (tag: Hex, path: string) => {
      const sealed = await this.replica.store.longText(tag)
      const text = sealed && (await this.unseal<string>(sealed, longTextContext(tag)))
      if (text) texts.set(path, text)
    }
    const reading = []
    for (const [tag, { path, file, text }] of this.summaries) {
      if (!paths.has(path) || this.due.has(tag)) continue
      if (typeof text === "string") texts.set(path, text)
      else if (file?.isText) reading.push(addLong(tag, path))
    }
    await Promise.all(reading)
    return texts
  }

  isIgnored(path: string): boolean {
    return this.ignored.get(folderOf(path))?.has(innerOf(path)) ?? false
  }

  /** Beyond the axioms. */
  isGuarded(path: string): boolean {
    const hasRecords = (sign: string) => [...this.summaries.values()].some((each) => each.path === sign)
    return holdsPersonality(path) || isChosen(path, this.settings) || isPersona(path, hasRecords)
  }

  /** The rules that this device has yet to confirm, and of which nothing is left here. */
  confirmable(): Hex[] {
    const unconfirmed = this.due.size ? [] : this.book.unconfirmedBy(deviceId(this.replica.keys.deviceKey))
    return unconfirmed.filter((id) => ![...this.summaries.values()].some(({ traces }) => traces.open.includes(id)))
  }

  /** The rules that were found in a document, which then stays in no cache. */
  private hiding(tag: Hex, traces?: Traces): Rule[] {
    if (traces?.found.length) this.replica.cache.delete(tag)
    return traces?.found.flatMap((id) => this.book.rules.get(id) ?? []) ?? []
  }

  private async readTables(): Promise<void> {
    const { edition } = this.book
    this.book = new RuleBook(await this.replica.table(FORGETS))
    this.settings = await this.replica.table(SETTINGS)
    this.isFrozen = this.settings.get("frozen") === "on"
    this.isRetired = await isRetired(this.replica)
    this.members = await members(this.replica, null)
    const named = [...(await this.replica.table(FOLDERS)).keys()].filter(isFolderName)
    this.folders = [...new Set([MAIN, ...named.sort()])]
    const rulesOf = async (folder: string) => {
      const { document } = await this.replica.open(pathIn(folder, IGNORE_FILE))
      return [folder, new IgnoreRules(document.text ?? "")] as const
    }
    this.ignored = new Map(await Promise.all(this.folders.map(rulesOf)))
    this.areTablesDue = false
    if (edition === this.book.edition) return
    this.replica.cache.clear()
    for (const tag of this.summaries.keys()) this.due.add(tag)
  }

  private async summarize(handle: DocumentHandle): Promise<Summary> {
    const { tag, applied, fault } = handle
    const { edition } = this.book
    const earlier = this.summaries.get(tag)
    const cleared = earlier?.edition === edition && !earlier.traces.open.length ? earlier.vector : []
    const traces = await findTraces(this.replica, handle, this.book, new Map(cleared))
    const hiding = this.hiding(tag, traces)
    const isTable = handle.path.startsWith("/")
    const path = isTable || hiding.some((rule) => rule.takesWhole(handle.path)) ? "" : handle.path
    const erasures = applied.flatMap(({ id, body }) => (body.erases.length ? [id] : []))
    const file = path ? describe(handle, hiding) : null
    const hasConflicts = path !== "" && !hiding.length && handle.document.conflicts().length > 0
    const vector = [...handle.vector]
    const text = file && visibleText(handle, hiding)
    const movedTo = file ? undefined : sortedBy(applied, ({ body }) => body.time).at(-1)?.body.movedTo?.[0]
    return {
      format: FORMAT,
      path,
      file,
      text,
      movedTo,
      hasConflicts,
      isTable,
      fault,
      edition,
      vector,
      traces,
      erasures,
    }
  }

  private accept(tag: Hex, summary: Summary): void {
    const earlier = this.summaries.get(tag)
    this.summaries.set(tag, summary)
    const marks = (each?: Summary) => (each ? [...each.erasures, ...each.traces.found] : [])
    const isErasure = earlier !== undefined && marks(summary).some((mark) => !marks(earlier).includes(mark))
    if (isErasure || String(earlier?.vector) !== String(summary.vector)) {
      this.news.push({ tag, path: summary.path || (earlier?.path ?? ""), isErasure })
    }
  }

  /** Null for a damaged one, which the records can replace. */
  private async unseal<T>(sealed: Bytes, context: Bytes): Promise<T | null> {
    try {
      return JSON.parse(fromUtf8(await unseal(this.replica.keys.local, sealed, context))!)
    } catch (error) {
      if (error instanceof RecordError) return null
      throw error
    }
  }
}

function longTextContext(tag: Hex): Bytes {
  return utf8(`text ${tag}`)
}

export function visibleText({ path, document }: DocumentHandle, hiding: Rule[]): string | null {
  if (hiding.some((rule) => rule.takesWhole(path))) return null
  return hiding.reduce((text, rule) => text && rule.hideIn(path, text), document.text)
}

function describe({ path, document, timeMs }: DocumentHandle, hiding: Rule[]): FileInfo | null {
  const { content, text, header } = document
  if (!content) return null
  const { device } = readStamp(header.versions.at(-1)!.stamp)
  const conflicts = hiding.length ? 0 : document.conflicts().length
  return { path, sizeBytes: sizeOf(content), timeMs, device, isText: text !== null, conflicts }
}
