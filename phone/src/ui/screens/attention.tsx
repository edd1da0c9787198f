/** The dot that leads the owner to Devices. */

import { useSession } from "../hooks.ts"
import { useProposals } from "./proposals.tsx"

export function Attention() {
  const { connection, problems, drafts, hasConflicts, hasNamesake } = useSession().status
  const waiting = useProposals().length + problems.length + drafts.length
  const isNeeded = waiting > 0 || hasConflicts || hasNamesake || ["refused", "retired", "wiped"].includes(connection)
  return isNeeded ? <span class="badge" role="img" aria-label="needs attention" /> : null
}
