/** A set of strings in which additions win, as one Y.Text with a line per row (FORMAT.md, "Rows"). */

import * as Y from "yjs"
import { type Bytes, fromBigEndian, random } from "../bytes.ts"
import { Gate, ROOT } from "./gate.ts"
import type { Change } from "./kind.ts"

const CLIENT_BYTES = 6 // Yjs draws only 32 bits, and a clash would corrupt the document

export class Rows {
  private readonly doc = new Y.Doc()
  private readonly text = this.doc.getText(ROOT)
  private readonly gate = new Gate()
  private cached?: ReadonlySet<string>

  constructor() {
    this.doc.clientID = fromBigEndian(random(CLIENT_BYTES))
  }

  /** The same object until the rows change. */
  get all(): ReadonlySet<string> {
    this.cached ??= new Set(this.text.toString().split("\n").slice(0, -1))
    return this.cached
  }

  state(): Bytes {
    return Y.encodeStateAsUpdate(this.doc) as Bytes
  }

  /** Take in an update or a state, after all that it builds on. Throws `RecordError`, and then changes nothing. */
  apply(update: Uint8Array): void {
    this.gate.admit(update)
    Y.applyUpdate(this.doc, update)
    this.cached = undefined
  }

  /** Make a change, and return its update. */
  write({ added, removed }: Change): Bytes {
    const gone = new Set(removed)
    const delta: { retain?: number; delete?: number; insert?: string }[] = []
    const pass = (step: "retain" | "delete", length: number) => {
      const last = delta.at(-1)
      if (last?.[step]) last[step] += length
      else if (length) delta.push({ [step]: length })
    }
    const lines = this.text.toString().split("\n")
    const unfinished = lines.pop()! // it would spoil the next row
    for (const row of lines) pass(gone.has(row) ? "delete" : "retain", row.length + 1)
    pass("delete", unfinished.length)
    if (added.length) delta.push({ insert: `${added.join("\n")}\n` })

    let update: Bytes = Uint8Array.of(0, 0) // the empty update, in case nothing changes
    const keep = (made: Uint8Array) => {
      update = made as Bytes
    }
    this.doc.on("update", keep)
    this.text.applyDelta(delta)
    this.doc.off("update", keep)
    this.gate.admit(update)
    this.cached = undefined
    return update
  }
}
