/**
 * One file, as a set of rows shows it at one moment (crdt/FORMAT.md). Equal rows render equal bytes on every device.
 *
 * A document is immutable. Its methods propose a `Change`, which the caller writes.
 */

import { type Bytes, hex, sha256, utf8 } from "../bytes.ts"
import { encode, textIn } from "./encoding.ts"
import { Header } from "./header.ts"
import { type Change, type Conflict, type Content, conflictId, join, type Kind, type Stamp } from "./kind.ts"
import { distinct, sortedBy } from "./strings.ts"
import { TextKind } from "./text/kind.ts"
import { syntaxOf, TreeKind } from "./tree/kind.ts"

const WHOLE_FILE = "whole file"

export class Document {
  readonly header: Header
  private readonly kind: Kind
  private readonly parsedText: string
  private readonly parsedContent: Bytes

  constructor(
    readonly path: string,
    private readonly rows: ReadonlySet<string>,
  ) {
    const syntax = syntaxOf(path)
    this.header = new Header([...rows].filter((row) => row.startsWith("!")))
    this.kind = syntax ? new TreeKind(syntax, rows) : new TextKind(path, rows)
    this.parsedText = this.kind.render()
    this.parsedContent = encode(this.parsedText, this.header.style)
  }

  /** Null if there is no file. */
  get content(): Content | null {
    const shown = this.header.versions.at(-1)
    return shown ? (shown.raw ?? this.parsedContent) : null
  }

  /** Null if there is no file, or it is not text. */
  get text(): string | null {
    return this.content && this.textOf(this.content)
  }

  textOf(content: Content): string | null {
    if (content === this.parsedContent) return this.parsedText
    return "digest" in content ? null : textIn(content)
  }

  /** All text that can be had from the document: the file, what it keeps of a deleted one, and its conflicts. */
  texts(): string[] {
    const rivals = this.conflicts().flatMap((conflict) => conflict.rivals.map(({ content }) => content))
    const contents = [this.parsedContent, ...this.header.versions.flatMap(({ raw }) => (raw ? [raw] : [])), ...rivals]
    return contents.flatMap((content) => this.textOf(content) ?? [])
  }

  conflicts(): Conflict[] {
    const inside = this.header.hasParsedVersion ? this.kind.conflicts() : []
    const whole = this.wholeFileConflict()
    return whole ? [whole, ...inside] : inside
  }

  /** The structured kinds have no writer here, so they can only choose between whole files. */
  canResolve(conflict: Conflict): boolean {
    return this.kind instanceof TextKind || conflict.id === this.wholeFileConflict()?.id
  }

  /** The change after which `text` shows, in the file's own encoding and line ends. Only for the text kind. */
  save(text: string, stamp: Stamp): Change {
    const change = join(this.writer.save(text, stamp), this.header.replaceVersions(null, stamp))
    const removed = new Set(change.removed)
    const after = new Set([...this.rows].filter((row) => !removed.has(row)).concat(change.added))
    // Rows from a faulty peer can keep the kind from giving the text back. The save must stand all the same.
    return new TextKind(this.path, after).render() === text ? change : this.header.replaceVersions(utf8(text), stamp)
  }

  /** Keep `rivals[choice]`, or with null what shows now. */
  resolve(conflict: Conflict, choice: number | null, stamp: Stamp): Change {
    if (conflict.id !== this.wholeFileConflict()?.id) {
      return join(this.writer.resolve(conflict.id, choice, stamp), this.header.renewParsedVersion(stamp))
    }
    const kept = choice === null ? this.content! : conflict.rivals[choice]!.content
    const isParsed = this.header.hasParsedVersion && identity(kept) === identity(this.parsedContent)
    return this.header.replaceVersions(isParsed ? null : kept, stamp)
  }

  private get writer(): TextKind {
    if (this.kind instanceof TextKind) return this.kind
    throw new TypeError(`${this.path} is structured, which callers check first`)
  }

  private wholeFileConflict(): Conflict | null {
    if (this.header.versions.length < 2) return null
    const versions = this.header.versions.map(({ stamp, raw }) => ({ stamp, content: raw ?? this.parsedContent }))
    const byStamp = (items: typeof versions) => sortedBy(items, ({ stamp }) => stamp)
    const rivals = byStamp(distinct(byStamp(versions), ({ content }) => identity(content)))
    const id = conflictId([WHOLE_FILE, ...rivals.map(({ stamp }) => stamp)])
    return rivals.length > 1 ? { id, where: WHOLE_FILE, rivals } : null
  }
}

function identity(content: Content): string {
  return "digest" in content ? `${content.digest} ${content.size}` : hex(sha256(content))
}
