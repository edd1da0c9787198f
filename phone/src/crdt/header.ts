/** The rows that every file has, whatever its kind (FORMAT.md, "Header"). Each starts with "!". */

import { hex, sha256 } from "../bytes.ts"
import { escapeBytes, type Style, unescapeBytes } from "./encoding.ts"
import { type Change, type Content, type Rival, STAMP_PATTERN, type Stamp } from "./kind.ts"
import { Overwrite } from "./overwrites.ts"
import { compare } from "./strings.ts"

const VERSION = new RegExp(
  `^!(?:v[01]|h)(${STAMP_PATTERN}) (?:kind|bytes (.*)|blob ([0-9a-f]{64}) ([0-9]{1,15}))$`,
  "s",
)
const STYLE = new RegExp(`^!s${STAMP_PATTERN} (utf-8|utf-8-bom|utf-16-le|utf-16-be|latin-1)((?: [0-9]{1,9})*)$`)

/** A save that no other has replaced. The file exists while there is one. */
export interface Version {
  row: string
  stamp: Stamp
  /** Null: the content is what the kind renders. */
  raw: Content | null
}

export class Header {
  /** The last one shows. */
  readonly versions: Version[] = []
  /** Versions that are only listed. They never show, and they outlive saves and deletions. */
  readonly hidden: Version[] = []
  readonly overwrites: Overwrite[] = []
  readonly style: Style = { encoding: "utf-8", runs: [] }
  readonly isExecutable: boolean
  private readonly gone: string[]

  constructor(readonly rows: string[]) {
    for (const row of rows.toSorted(compare)) {
      const [, stamp, escaped, digest, size] = VERSION.exec(row) ?? []
      const inline = escaped === undefined ? null : unescapeBytes(escaped)
      const versions = row.startsWith("!h") ? this.hidden : this.versions
      if (stamp) versions.push({ row, stamp, raw: digest ? { digest, size: Number(size) } : inline })
      const overwrite = Overwrite.read(row)
      if (overwrite) this.overwrites.push(overwrite)
      const [, encoding, runs] = STYLE.exec(row) ?? []
      if (encoding) this.style = { encoding, runs: runs!.split(" ").slice(1).map(Number) }
    }
    this.isExecutable = rows.includes("!x")
    this.gone = rows.filter((row) => row.startsWith("!g"))
  }

  get hasParsedVersion(): boolean {
    return this.versions.some(({ raw }) => !raw)
  }

  get listsParsedVersion(): boolean {
    return this.hasParsedVersion || this.hidden.some(({ raw }) => !raw)
  }

  /** Make these the only hidden versions. One that is hidden already keeps its row. */
  hide(rivals: Rival[]): Change {
    const listed = this.hidden.map(({ row }) => row)
    const rows = rivals.map(
      ({ stamp, content }) => this.hidden.find(({ raw }) => raw === content)?.row ?? `!h${stamp} ${describe(content)}`,
    )
    return { added: rows.filter((row) => !listed.includes(row)), removed: listed.filter((row) => !rows.includes(row)) }
  }

  replaceVersions(raw: Content | null, stamp: Stamp): Change {
    return { added: [`!v1${stamp} ${describe(raw)}`], removed: [...this.versions.map(({ row }) => row), ...this.gone] }
  }

  /** Of raw content there stays enough to know an old copy by. */
  removeVersions(): Change {
    const digests = this.versions.flatMap(({ raw }) => (raw ? ("digest" in raw ? raw.digest : hex(sha256(raw))) : []))
    return { added: [...new Set(digests)].map((digest) => `!g${digest}`), removed: this.versions.map(({ row }) => row) }
  }

  /** Let a change of the kind's rows outlive a concurrent deletion, and leave raw rivals as they stand. */
  renewParsedVersion(stamp: Stamp): Change {
    const rank = this.versions.at(-1)?.raw ? 0 : 1
    return { added: [`!v${rank}${stamp} kind`], removed: this.versions.flatMap(({ row, raw }) => (raw ? [] : [row])) }
  }
}

function describe(raw: Content | null): string {
  if (!raw) return "kind"
  return "digest" in raw ? `blob ${raw.digest} ${raw.size}` : `bytes ${escapeBytes(raw)}`
}
