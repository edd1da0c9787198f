/** Which paragraph a rewritten one used to be, judged by the sentences that they share. */

import { addTo, greatest, tally } from "../strings.ts"
import type { View } from "./view.ts"

export class Kin {
  private readonly owners = new Map<string, string[]>()
  private readonly taken = new Set<string>()

  constructor(view: View, paragraphs: string[]) {
    for (const line of paragraphs) {
      const sentences = view.sentences.get(line)!.map((part) => view.texts.get(part)!)
      for (const sentence of new Set(sentences)) addTo(this.owners, sentence, line)
    }
  }

  has(sentence: string): boolean {
    return this.owners.has(sentence)
  }

  /** Ask in the order of the file. A sentence that several paragraphs have only breaks a tie. */
  of(sentences: string[]): string | undefined {
    const shared = sentences.map((sentence) => this.owners.get(sentence) ?? [])
    const votes = tally(shared.filter((each) => each.length === 1).flat())
    const tied = shared.find((each) => each.length > 1) ?? []
    const [elected] = greatest([...votes].reverse(), ([, count]) => count) ?? []
    const line = elected ?? tied.find((owner) => !this.taken.has(owner)) ?? tied.at(-1)
    if (line) this.taken.add(line)
    return line
  }
}
