/** The soul card: who this is, how it feels, whom it knows, and what it has noted lately. */

import { useMemo } from "preact/hooks"
import { folderOf, MAIN, pathIn } from "../../soul.ts"
import type { FileInfo } from "../../types.ts"
import { useAsked } from "../asking.ts"
import { useThreads } from "../chat/hooks.ts"
import { useSession, useTexts } from "../hooks.ts"
import { counted, dayName } from "../model/formatting.ts"
import { isDaily, isMemory, newestFirst } from "../model/notes.ts"
import { PORTRAIT_PATHS, portraitOf } from "../model/portrait.ts"
import { FileList } from "../parts/file-list.tsx"
import { MemoryTools } from "./memory-tools.tsx"
import { Proposals } from "./proposals.tsx"

const LATEST = 3
const TINTS = 6
/** Among so many, the latest answer is looked for. */
const THREADS = 10

const WAITING = {
  offline: "No node is in reach. Check that soulchain runs on your computer, and that this phone is on its network.",
  connecting: "Looking for your computer…",
  syncing: "Your soul is on its way…",
  synced: "Your soul is on its way…",
  refused: "The computer does not know these words. Enter the right ones under Devices.",
  retired: "This phone has been retired. Enter the words under Devices to bring it back.",
  wiped: "This browser no longer holds the soul. Reload the app.",
}

export function Card() {
  const { files, folder, status } = useSession()
  const { texts, isComplete } = useTexts(PORTRAIT_PATHS.map((path) => pathIn(folder, path)))
  const notes = useMemo(
    () => newestFirst(files.filter(({ path }) => folderOf(path) === folder && (isDaily(path) || isMemory(path)))),
    [files, folder],
  )

  if (status.syncedMs === null && !files.length) {
    return (
      <header class="portrait">
        <div class="orb" />
        <h1>{status.connection === "refused" ? "Not this soul" : "Nearly there"}</h1>
        <p class="quiet">{WAITING[status.connection]}</p>
      </header>
    )
  }
  // The texts go for a moment with each forget, which must not close a sheet with a half typed correction.
  return (
    <>
      {isComplete && <Portrait key={folder} {...portraitOf((path) => texts.get(pathIn(folder, path)))} notes={notes} />}
      <MemoryTools isListed={isComplete} />
    </>
  )
}

function Portrait(props: ReturnType<typeof portraitOf> & { notes: FileInfo[] }) {
  const { name, emoji, about, born, axioms, bonds, notes } = props
  const [mood, feeling] = useMood(props.mood)
  const { folder } = useSession()
  return (
    <>
      <header class="portrait">
        <div class={`orb ${tintOf(mood)}`} aria-hidden>
          {emoji}
        </div>
        <h1 dir="auto">{name || (folder === MAIN ? "Your soul" : folder)}</h1>
        {mood && <p class="mood">{feeling}</p>}
        {about && (
          <p class="about" dir="auto">
            {about}
          </p>
        )}
        <p class="quiet">
          {born && `Born ${dayName(born).replace(/^(?:To|Yester)day/, (word) => word.toLowerCase())} · `}
          {counted(notes.length, "note")}
        </p>
      </header>
      <Proposals />
      {axioms.length > 0 && (
        <section>
          <h2>Axioms</h2>
          <ol class="axioms card">
            {axioms.map((axiom, at) => (
              <li key={at}>{axiom}</li>
            ))}
          </ol>
        </section>
      )}
      {bonds.length > 0 && (
        <section>
          <h2>Bonds</h2>
          <ul class="card people">
            {bonds.map(({ name, facets }, at) => (
              <li key={at}>
                <span class={`avatar ${tintOf(name)}`} aria-hidden>
                  {[...name][0]}
                </span>
                <span>
                  <strong class="name">{name}</strong>
                  <span class="quiet">{facets.join(" · ")}</span>
                </span>
              </li>
            ))}
          </ul>
        </section>
      )}
      {notes.length > 0 && (
        <section>
          <h2>Lately</h2>
          <FileList files={notes.slice(0, LATEST)} />
        </section>
      )}
    </>
  )
}

/** Once the soul has talked, its mood is the one that it answers in, which only a node can work out. */
function useMood(ofFiles: string): [mood: string, sentence: string] {
  const { soul, files, folder } = useSession()
  const { answer: present } = useAsked(() => soul.ask("NameMood", { folder }), [files])
  const { threads, isComplete } = useThreads(THREADS)
  const last = folder === MAIN && threads.findLast(({ answer }) => answer?.grounds?.mood)?.answer?.grounds?.mood
  if (present) return [present, `feels ${present}`]
  if (last) return [last, `felt ${last} when it last answered`]
  return isComplete ? [ofFiles, `feels ${ofFiles}`] : ["", ""]
}

/** A word always has the same colour, so a change of mood shows at a glance. */
function tintOf(word: string): string {
  return `tint-${[...word].reduce((sum, letter) => sum + letter.codePointAt(0)!, 0) % TINTS}`
}
