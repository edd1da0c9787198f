/** The text kind as `Document` sees it: front matter, then lines. */

import { utf8 } from "../../bytes.ts"
import { type Change, type Conflict, join, type Kind, type Stamp } from "../kind.ts"
import { type Contest, choiceOf, unsettledContests } from "./contests.ts"
import { Draft } from "./draft.ts"
import { FrontMatter, splitFrontMatter } from "./front-matter.ts"
import { Outline } from "./outline.ts"
import { SETTLED, View } from "./view.ts"

const MARKDOWN = /\.(md|markdown|mdx)$/i
const PROSE = /\.(md|markdown|mdx|txt|text|rst|org|adoc)$/i

export class TextKind implements Kind {
  private readonly view: View
  private readonly front: FrontMatter
  private readonly contests: Contest[]

  constructor(
    private readonly path: string,
    rows: ReadonlySet<string>,
  ) {
    this.view = new View(rows)
    this.front = new FrontMatter(rows)
    this.contests = unsettledContests(this.view)
  }

  render(): string {
    return [...this.front.lines(), ...this.view.lines.values()].join("\n")
  }

  conflicts(): Conflict[] {
    const linesAbove = this.front.lines().length
    const inBody = this.contests.filter(isOpen).map(({ id, line, sides }) => ({
      id,
      where: `line ${linesAbove + line + 1}`,
      rivals: sides.map(({ stamp, text }) => ({ stamp, content: utf8(text) })),
    }))
    return [...this.front.conflicts(), ...inBody]
  }

  /** Overruled lines, which may show nowhere. */
  remains(): string[] {
    return [...this.view.overruled.keys()].flatMap((line) => this.view.texts.get(line) ?? [])
  }

  save(text: string, stamp: Stamp): Change {
    const lines = text.split("\n")
    const [entries, body] = MARKDOWN.test(this.path) ? splitFrontMatter(lines) : [new Map(), lines]
    const draft = new Draft(this.view, stamp)
    draft.write(new Outline(body, PROSE.test(this.path)))
    // Whoever edits a rival has seen the conflict, and leaves the file as they want it, unless a side is hidden.
    const isTouched = ({ units, hasHiddenSide }: Contest) =>
      !hasHiddenSide && units.some((unit) => draft.removed.has(unit))
    for (const contest of this.contests.filter((each) => !isOpen(each) || isTouched(each))) settle(draft, contest)
    return join(draft.finish(), this.front.save(entries, stamp))
  }

  resolve(id: string, choice: number | null, stamp: Stamp): Change {
    const contest = this.contests.find((each) => each.id === id)
    if (!contest) return this.front.resolve(id, choice, stamp)
    const draft = new Draft(this.view, stamp)
    if (choice !== null) draft.choose(choiceOf(this.view, contest, choice))
    settle(draft, contest)
    return draft.finish()
  }
}

function isOpen(contest: Contest): boolean {
  return contest.sides.length > 1
}

function settle(draft: Draft, contest: Contest): void {
  draft.change.added.push(SETTLED + contest.id)
  draft.dropOverruled(contest.units)
  if (isOpen(contest)) draft.free(contest.units)
}
