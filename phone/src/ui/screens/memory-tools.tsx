/** The ways into what the owner can mend that belongs to no single file. */

import { Eraser, History, Lightbulb } from "lucide-preact"
import { useState } from "preact/hooks"
import { Beliefs } from "./beliefs.tsx"
import { ForgetSheet } from "./forget.tsx"
import { RecentChanges } from "./history.tsx"

const TOOLS = [
  { name: "Beliefs", Icon: Lightbulb, Tool: Beliefs },
  { name: "Recent changes", Icon: History, Tool: RecentChanges },
  { name: "Forget a phrase…", Icon: Eraser, Tool: ForgetSheet },
]

export function MemoryTools({ isListed }: { isListed: boolean }) {
  const [open, setOpen] = useState<(typeof TOOLS)[number] | null>(null)
  return (
    <>
      {isListed && (
        <section>
          <h2>Look after its memory</h2>
          <div class="chips">
            {TOOLS.map((tool) => (
              <button key={tool.name} type="button" onClick={() => setOpen(tool)}>
                <tool.Icon aria-hidden /> {tool.name}
              </button>
            ))}
          </div>
        </section>
      )}
      {open && <open.Tool onClose={() => setOpen(null)} />}
    </>
  )
}
