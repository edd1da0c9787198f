/** One file, to read. It follows the other devices' changes as they arrive. */

import { Pencil } from "lucide-preact"
import { useEffect, useState } from "preact/hooks"
import { folderOf, innerOf } from "../../soul.ts"
import type { Draft, FileInfo } from "../../types.ts"
import { useAttempt, useSession, useTexts } from "../hooks.ts"
import { explain, size } from "../model/formatting.ts"
import { bodyOf } from "../model/markup.ts"
import { titleOf } from "../model/notes.ts"
import { Empty, Problem } from "../parts/controls.tsx"
import { Markdown } from "../parts/markdown.tsx"
import { Sheet } from "../parts/sheet.tsx"
import { Editor } from "./editor.tsx"

const PICTURE = /\.(?:png|jpe?g|gif|webp|avif)$/i

export function FileSheet({ path, onClose }: { path: string; onClose(): void }) {
  const { soul, files, status } = useSession()
  const text = useTexts([path]).texts.get(path)
  const [draft, setDraft] = useState<Draft | null>(null)
  const { attempt, problem } = useAttempt()
  if (draft) return <Editor draft={draft} onClose={() => setDraft(null)} />

  const file = files.find((each) => each.path === path)
  const whyReadOnly = file?.isText && soul.whyReadOnly(path)
  const hasDraft = status.drafts.includes(path)
  const edit = (hasDraft || (file?.isText && !whyReadOnly)) && (
    <button type="button" class="primary" onClick={() => attempt(async () => setDraft(await soul.edit(path)))}>
      <Pencil aria-hidden /> {hasDraft ? "Open draft" : "Edit"}
    </button>
  )
  const isProse = path.endsWith(".md") && innerOf(path) !== "SEED.md"
  const place = status.folders.length > 1 ? `${innerOf(path)} in ${folderOf(path)}` : path
  return (
    <Sheet isTall title={titleOf(path)} subtitle={place} onClose={onClose} action={edit}>
      {whyReadOnly && <p class="notice">{whyReadOnly}</p>}
      <Problem>{problem}</Problem>
      {!file && <Empty title="This file is gone">It was deleted, moved or forgotten on another device.</Empty>}
      {file?.absence && <Absent file={file} />}
      {file && !file.isText && !file.absence && <Attachment key={file.timeMs} file={file} />}
      {text !== undefined && (isProse ? <Markdown text={bodyOf(text)} /> : <pre>{text}</pre>)}
    </Sheet>
  )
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
  const [url, setUrl] = useState("")
  const [problem, setProblem] = useState("")
  useEffect(() => {
    const made = soul.download(file.path).then((content) => {
      // A blob has the app's origin. With this type no browser opens it as a page, whatever it holds.
      const url = content ? URL.createObjectURL(new Blob([content], { type: "application/octet-stream" })) : ""
      setUrl(url)
      return url
    })
    made.catch((error) => setProblem(explain(error)))
    return () => void made.then(URL.revokeObjectURL, () => {})
  }, [])
  if (!url) return <Problem>{problem}</Problem>
  return (
    <>
      {PICTURE.test(file.path) && <img src={url} alt={file.path} />}
      <a class="button" href={url} download={titleOf(file.path)}>
        Save a copy ({size(file.sizeBytes)})
      </a>
    </>
  )
}
