/** What waits for the owner's approval. An approval counts only for the difference that was shown. */

import { useState } from "preact/hooks"
import type { Proposal } from "../../node/owner.ts"
import { useAsked, useErasure } from "../asking.ts"
import { useAttempt, useSession } from "../hooks.ts"
import { ago } from "../model/formatting.ts"
import { Finality, Problem } from "../parts/controls.tsx"
import { Difference } from "../parts/difference.tsx"
import { Waiting } from "../parts/outcome.tsx"
import { Sheet } from "../parts/sheet.tsx"

/** Empty while no node is in reach to ask. */
export function useProposals(): Proposal[] {
  const { soul, status } = useSession()
  // A sync changes the status again and again, and ends with one last change.
  const isInStep = status.connection === "synced"
  return useAsked(() => soul.ask("ListSyncedProposals", {}), [isInStep && status]).answer ?? []
}

export function Proposals() {
  const proposals = useProposals()
  const [chosen, setChosen] = useState<Proposal | null>(null)
  useErasure(() => setChosen(null))
  return (
    <>
      {proposals.length > 0 && (
        <section>
          <h2>Waiting for your approval</h2>
          <ul class="files">
            {proposals.map((proposal) => (
              <li key={proposal.id}>
                <button type="button" class="card" onClick={() => setChosen(proposal)}>
                  <span class="row">
                    <strong>{titleOf(proposal)}</strong>
                    <span class="tag warn">{proposal.kind}</span>
                  </span>
                  <span class="excerpt" dir="auto">
                    {proposal.summary}
                  </span>
                </button>
              </li>
            ))}
          </ul>
        </section>
      )}
      {chosen && <Review proposal={chosen} onClose={() => setChosen(null)} />}
    </>
  )
}

function Review({ proposal, onClose }: { proposal: Proposal; onClose(): void }) {
  const { soul, tell } = useSession()
  const { attempt, isBusy, problem } = useAttempt()
  const { id: proposal_id, kind, device, time, summary } = proposal
  const asked = useAsked(() => soul.ask("DiffProposal", { proposal_id }))
  const isFinal = kind === "forget"
  const [isUnderstood, setUnderstood] = useState(!isFinal)

  async function decide(is_approved: boolean) {
    const diff = asked.answer!
    if (await attempt(() => soul.ask("DecideSyncedProposal", { proposal_id, is_approved, diff }))) {
      tell(is_approved ? "Approved" : "Rejected")
      onClose()
    } else asked.askAgain()
  }

  return (
    <Sheet
      isTall
      title={titleOf(proposal)}
      subtitle={`Proposed on ${device}, ${ago(time.getTime())}`}
      onClose={onClose}
    >
      <p dir="auto">
        {kind === "file"
          ? "It puts this file in its place."
          : kind === "personality"
            ? `It moves ${summary}`
            : `It ${summary}.`}
      </p>
      <Waiting asked={asked} />
      {asked.answer && <Difference patch={asked.answer} />}
      {asked.answer === "" && <p class="notice">The computer cannot show what this changes. Look on {device}.</p>}
      <Problem>{problem}</Problem>
      {asked.answer !== undefined && (
        <div class="decision">
          {isFinal && <Finality isUnderstood={isUnderstood} onChange={setUnderstood} />}
          <div class="choices">
            <button type="button" disabled={isBusy} onClick={() => decide(false)}>
              Reject
            </button>
            <button
              type="button"
              class={isFinal ? "danger" : "primary"}
              disabled={isBusy || !isUnderstood}
              onClick={() => decide(true)}
            >
              Approve
            </button>
          </div>
        </div>
      )}
    </Sheet>
  )
}

function titleOf({ kind, path }: Proposal): string {
  return kind === "forget" ? "Forget a phrase" : path
}
