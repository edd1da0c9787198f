/** Pictures and voice notes. A file's type comes from a short list, so none can be a page or a drawing with scripts. */

import { Download, ImageOff } from "lucide-preact"
import { useState } from "preact/hooks"
import { MEDIA_TYPES } from "../../node/chat.ts"
import { useAddress, useAnswer, useAttempt, useSession } from "../hooks.ts"
import { size } from "../model/formatting.ts"
import { Problem } from "../parts/controls.tsx"
import { Sheet } from "../parts/sheet.tsx"

export function Attachment({ file }: { file: Blob }) {
  const address = useAddress(file)
  const [isLarge, setLarge] = useState(false)
  const [broken, setBroken] = useState<Blob | null>(null)
  if (broken === file) return <Absent>This browser cannot open this {kindOf(file.type)}.</Absent>
  if (file.type.startsWith("audio/")) {
    // biome-ignore lint/a11y/useMediaCaption: its transcript follows it
    return <audio controls preload="metadata" src={address} aria-label="Voice note" onError={() => setBroken(file)} />
  }
  return (
    <>
      <button type="button" class="picture" onClick={() => setLarge(true)}>
        <img src={address} alt="What you attached" onError={() => setBroken(file)} />
      </button>
      {isLarge && (
        <Sheet title="Picture" onClose={() => setLarge(false)}>
          <img class="large" src={address} alt="In full" />
        </Sheet>
      )}
    </>
  )
}

export function StoredAttachment({ path }: { path: string }) {
  const { soul, files } = useSession()
  const { attempt, problem } = useAttempt()
  const type = MEDIA_TYPES.get(path.slice(path.lastIndexOf(".") + 1))
  const info = type ? files.find((each) => each.path === path) : undefined
  const file = useAnswer(async () => {
    const content = info && !info.absence ? await soul.download(path) : null
    return content && new Blob([content], { type })
  }, [path, info?.timeMs, info?.absence])

  const kind = kindOf(type ?? "")
  if (!info) return <Absent>This {kind} has not arrived, or was removed.</Absent>
  if (info.absence === "fetching") return <Absent>This {kind} comes when a computer that has it is in reach.</Absent>
  if (!info.absence) return file ? <Attachment file={file} /> : null
  return (
    <>
      <button type="button" class="small" onClick={() => attempt(() => soul.fetch(path))}>
        <Download aria-hidden /> {`Fetch the ${kind} (${size(info.sizeBytes)})`}
      </button>
      <Problem>{problem}</Problem>
    </>
  )
}

export function kindOf(type: string): string {
  return type.startsWith("audio/") ? "voice note" : type ? "picture" : "file"
}

function Absent({ children }: { children: string[] }) {
  return (
    <p class="aside">
      <ImageOff aria-hidden />
      <span>{children}</span>
    </p>
  )
}
