/**
 * One file, as a set of rows shows it at one moment (crdt/FORMAT.md). Equal rows render equal bytes on every device.
 *
 * A document is immutable. Its methods propose a `Change`, which the caller writes.
 */

import { type Bytes, hex, sha256 } from "../bytes.ts"
import { encode, textIn } from "./encoding.ts"
import { Header } from "./header.ts"
import {
  applied,
  type Change,
  type Conflict,
  type Content,
  conflictId,
  join,
  type Kind,
  type Rival,
  readStamp,
  type Stamp,
} from "./kind.ts"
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
    return contents.flatMap((content) => this.textOf(content) ?? []).concat(this.kind.remains?.() ?? [])
  }

  /** In the order that all devices share: the whole file's, the kind's, and the overwrites. */
  conflicts(): Conflict[] {
    const { listsParsedVersion, overwrites } = this.header
    const whole = this.wholeFileConflict()
    const inside = listsParsedVersion ? this.kind.conflicts() : []
    return [...(whole ? [whole] : []), ...inside, ...overwrites.map(({ conflict }) => conflict)]
  }

  /** The structured kinds have no writer here, so they can only choose between whole files. */
  canResolve(conflict: Conflict): boolean {
    return this.kind instanceof TextKind || conflict.id === this.wholeFileConflict()?.id
  }

  /**
   * The change after which `text` shows, in the file's own encoding and line ends. Versions that did not show stay
   * listed. Only for the text kind.
   */
  save(text: string, stamp: Stamp): Change {
    const seen = [encode(text, this.header.style), ...(this.text === null ? [] : [this.content!])]
    return join(this.keepListed(seen), this.saveText(text, stamp))
  }

  /** The change after which there is no file. Sides of its conflicts that it did not show stay listed. */
  delete(stamp: Stamp): Change {
    const inside = this.header.listsParsedVersion ? this.kind.conflicts() : []
    const sides = inside.flatMap(({ rivals }) => rivals.map(({ content }) => this.textOf(content) ?? ""))
    const listing = sides.some((side) => !this.parsedText.includes(side)) ? [`!h${stamp} kind`] : []
    return join(this.keepListed([this.content!]), this.header.removeVersions(), { added: listing, removed: [] })
  }

  /** Keep `rivals[choice]`, or with null what shows now. */
  resolve(conflict: Conflict, choice: number | null, stamp: Stamp): Change {
    const { header } = this
    const overwrite = header.overwrites.find((each) => each.conflict.id === conflict.id)
    if (overwrite) {
      const closing = { added: [], removed: [overwrite.row] }
      if (choice !== 0) return closing
      return join(closing, this.save(overwrite.undo(this.path, this.text ?? this.parsedText), stamp))
    }
    const shown = header.versions.at(-1)
    if (conflict.id !== this.wholeFileConflict()?.id) {
      const change = this.writer.resolve(conflict.id, choice, stamp)
      return shown || choice !== null ? join(change, header.renewParsedVersion(stamp)) : change
    }
    if (choice !== null) return join(header.hide([]), this.choose(conflict.rivals[choice]!.content, stamp))
    const closing = { added: [], removed: header.hidden.flatMap(({ row, raw }) => (raw ? row : [])) }
    return shown ? join(closing, header.replaceVersions(shown.raw, stamp)) : closing
  }

  /** Whether the header's rows make this conflict, and not the kind's. */
  isOfHeader({ id }: Conflict): boolean {
    return id === this.wholeFileConflict()?.id || this.header.overwrites.some(({ conflict }) => conflict.id === id)
  }

  /** The change that brings back an earlier document's text and header. */
  revert(earlier: Document, stamp: Stamp): Change {
    const [now, then] = [this.header.rows, earlier.header.rows]
    const header = {
      added: then.filter((row) => !now.includes(row)),
      removed: now.filter((row) => !then.includes(row)),
    }
    return earlier.parsedText === this.parsedText ? header : join(this.writer.save(earlier.parsedText, stamp), header)
  }

  private get writer(): TextKind {
    if (this.kind instanceof TextKind) return this.kind
    throw new TypeError(`${this.path} is structured, which callers check first`)
  }

  private saveText(text: string, stamp: Stamp): Change {
    const { header } = this
    const undone = { added: [], removed: header.overwrites.flatMap((each) => (each.isUndoneIn(text) ? each.row : [])) }
    const edits = this.writer.save(text, stamp)
    // Rows from a faulty peer can keep the kind from giving the text back. The save must stand all the same.
    return new TextKind(this.path, applied(this.rows, edits)).render() === text
      ? join(undone, edits, header.replaceVersions(null, stamp))
      : join(undone, header.replaceVersions(encode(text, header.style), stamp))
  }

  /** A text goes back into the kind's rows where it can, so that later edits merge. */
  private choose(content: Content, stamp: Stamp): Change {
    const { header } = this
    const is = (other: Content) => identity(other) === identity(content)
    if (header.hasParsedVersion && is(this.parsedContent)) return header.replaceVersions(null, stamp)
    const text = this.kind instanceof TextKind ? this.textOf(content) : null
    const fits = text !== null && is(encode(text, header.style))
    return fits ? this.saveText(text, stamp) : header.replaceVersions(content, stamp)
  }

  /** Before all versions are replaced: of those that the writer has not seen, each device's latest stays. */
  private keepListed(contents: Content[]): Change {
    const seen = contents.map(identity)
    const unseen = this.rivalVersions().filter(({ content }) => !seen.includes(identity(content)))
    return this.header.hide(distinct(unseen, ({ stamp }) => readStamp(stamp).device))
  }

  private wholeFileConflict(): Conflict | null {
    const { versions, hidden } = this.header
    if (versions.length < 2 && !hidden.length) return null
    const rivals = this.rivalVersions()
    const id = conflictId([WHOLE_FILE, ...rivals.map(({ stamp }) => stamp)])
    return rivals.length > (versions.length ? 1 : 0) ? { id, where: WHOLE_FILE, rivals } : null
  }

  /** Each content with its latest stamp, oldest first. */
  private rivalVersions(): Rival[] {
    const versions = [...this.header.versions, ...this.header.hidden.filter(({ raw }) => raw)]
    const rivals = versions.map(({ stamp, raw }) => ({ stamp, content: raw ?? this.parsedContent }))
    const byStamp = (items: Rival[]) => sortedBy(items, ({ stamp }) => stamp)
    return byStamp(distinct(byStamp(rivals), ({ content }) => identity(content)))
  }
}

function identity(content: Content): string {
  return "digest" in content ? `${content.digest} ${content.size}` : hex(sha256(content))
}
