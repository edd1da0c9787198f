/** One file, and what its owner can do with it. It follows the other devices' changes as they arrive, moves too. */

import { Pencil } from "lucide-preact"
import { useState } from "preact/hooks"
import { folderOf, innerOf } from "../../soul.ts"
import type { Draft, FileInfo } from "../../types.ts"
import { useErasure } from "../asking.ts"
import { LOG } from "../chat/log.ts"
import { useAddress, useAnswer, useAttempt, useSession, useTexts } from "../hooks.ts"
import { size } from "../model/formatting.ts"
import { bodyOf } from "../model/markup.ts"
import { titleOf } from "../model/notes.ts"
import { wordsIn } from "../model/wording.ts"
import { Empty, Problem } from "../parts/controls.tsx"
import { Markdown } from "../parts/markdown.tsx"
import { type Done, Outcome } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { Conflicts } from "./conflicts.tsx"
import { Editor } from "./editor.tsx"
import { ForgetSheet } from "./forget.tsx"
import { HistorySheet } from "./history.tsx"
import { MoveSheet } from "./move.tsx"

const PICTURE = /\.(?:png|jpe?g|gif|webp|avif)$/i

export function FileSheet({ path: opened, onClose }: { path: string; onClose(): void }) {
  const { soul, files, status, tell } = useSession()
  const [known, setKnown] = useState(opened)
  const exists = (path: string) => files.some((each) => each.path === path)
  const path = (!exists(known) && soul.movedTo?.(known)) || known
  const text = useTexts([path]).texts.get(path)
  const [draft, setDraft] = useState<Draft | null>(null)
  const [tool, setTool] = useState<"history" | "move" | "forget" | null>(null)
  const [done, setDone] = useState<Done | null>(null)
  const { attempt, isBusy, problem } = useAttempt()
  const back = () => setTool(null)
  function showHistory() {
    setDone(null) // which going back would make untrue
    setTool("history")
  }

  // Even its name may be what was forgotten.
  useErasure((paths) => {
    if (![known, path].some((each) => paths.includes(each))) return
    setDone(null)
    if (soul.files().some((each) => each.path === path) || (draft && draft.forgotten !== "file" && !exists(path)))
      return
    if (tool !== "forget") tell("That file was forgotten, so it has closed.")
    onClose()
  })

  async function remove() {
    setDone({ news: "Deleted. It stays in history.", undo: await soul.remove(path) })
  }

  function moved(from: string, to: string) {
    const undo = () => soul.ask("MoveFile", { path: to, to: from }).then(() => setKnown(from))
    setDone({ news: `Moved to ${to}.`, undo })
    setKnown(to)
    back()
  }

  if (draft) return <Editor draft={draft} onClose={() => setDraft(null)} />
  if (tool === "history") return <HistorySheet path={path} onClose={back} />
  if (tool === "move") return <MoveSheet path={path} onClose={back} onMoved={moved} />
  if (tool === "forget") {
    return <ForgetSheet subject={{ kind: "path", subject: path }} onClose={back} onForgotten={onClose} />
  }

  const file = files.find((each) => each.path === path)
  const whyReadOnly = file?.isText && soul.whyReadOnly(path)
  const hasDraft = status.drafts.includes(path)
  const edit = (hasDraft || (file?.isText && !whyReadOnly)) && (
    <button type="button" class="primary" onClick={() => attempt(async () => setDraft(await soul.edit(path)))}>
      <Pencil aria-hidden /> {hasDraft ? "Open draft" : "Edit"}
    </button>
  )
  const place = status.folders.length > 1 ? `${innerOf(path)} in ${folderOf(path)}` : path
  const isFree = file && !whyReadOnly && !file.absence && !isBusy
  return (
    <Sheet isTall title={titleOf(path)} subtitle={place} onClose={onClose} action={edit}>
      {done && <Outcome done={done} onUndone={() => setDone(null)} />}
      {path !== known && !done && <p class="notice">This file was moved here from {known}.</p>}
      {whyReadOnly && <p class="notice">{whyReadOnly}</p>}
      <Problem>{problem}</Problem>
      <Conflicts key={path} path={path} />
      {!file && !done && <Empty title="This file is gone">It was deleted. Its history can bring it back.</Empty>}
      {file?.absence && <Absent file={file} />}
      {file && !file.isText && !file.absence && <Attachment key={file.timeMs} file={file} />}
      {text !== undefined && <Content path={path} text={text} />}
      <div class="decision file-tools">
        <button type="button" onClick={showHistory}>
          History
        </button>
        <button type="button" disabled={!isFree} onClick={() => setTool("move")}>
          Move…
        </button>
        <button type="button" disabled={!isFree} onClick={() => attempt(remove)}>
          Delete
        </button>
        <button type="button" class="danger" onClick={() => setTool("forget")}>
          Forget…
        </button>
      </div>
    </Sheet>
  )
}

function Content({ path, text }: { path: string; text: string }) {
  if (path.endsWith(".md") && innerOf(path) !== "SEED.md") return <Markdown text={bodyOf(text)} />
  if (!LOG.test(path)) return <pre>{text}</pre>
  const said = text.split("\n").map(wordsIn).filter(Boolean)
  return <p class="prose verbatim">{said.join("\n\n")}</p>
}

function Absent({ file }: { file: FileInfo }) {
  const { soul, status } = useSession()
  const { attempt, problem } = useAttempt()
  if (file.absence === "fetching") {
    const isComing = status.connection === "syncing"
    return <p class="notice">{isComing ? "Fetching…" : "It will arrive when a computer that has it is in reach."}</p>
  }
  return (
    <>
      <p class="notice">Large media stays off this device until you fetch it.</p>
      <Problem>{problem}</Problem>
      <button type="button" class="primary" onClick={() => attempt(() => soul.fetch(file.path))}>
        Fetch ({size(file.sizeBytes)})
      </button>
    </>
  )
}

function Attachment({ file }: { file: FileInfo }) {
  const { soul } = useSession()
  const content = useAnswer(async () => {
    const bytes = await soul.download(file.path)
    // A blob has the app's origin. With this type no browser opens it as a page, whatever it holds.
    return bytes && new Blob([bytes], { type: "application/octet-stream" })
  }, [])
  const url = useAddress(content)
  if (!url) return null
  return (
    <>
      {PICTURE.test(file.path) && <img src={url} alt={file.path} />}
      <a class="button" href={url} download={titleOf(file.path)}>
        Save a copy ({size(file.sizeBytes)})
      </a>
    </>
  )
}
