/** The conversation: what the log has, then what waits for an answer or a yes, then what has yet to leave. */

import { Plus } from "lucide-preact"
import { Fragment } from "preact"
import { useMemo, useRef, useState } from "preact/hooks"
import { useSession, useTexts } from "../hooks.ts"
import { dayName, localDay } from "../model/formatting.ts"
import { PORTRAIT_PATHS, portraitOf } from "../model/portrait.ts"
import { Reload, SyncState } from "../parts/sync-state.tsx"
import { Capture } from "../screens/capture.tsx"
import { Card } from "../screens/card.tsx"
import { TaskApproval } from "./approvals.tsx"
import { Composer } from "./composer.tsx"
import { Exchange, Unsent } from "./exchange.tsx"
import { Feedback } from "./feedback.tsx"
import { useDeviceNames, useTaskQuestions, useThreads } from "./hooks.ts"
import { useLive } from "./live.ts"
import type { Thread } from "./log.ts"
import { openApproval, Progress, waitOf } from "./progress.tsx"
import { timelineOf } from "./timeline.ts"
import { Why } from "./why.tsx"

const THREADS_PER_PAGE = 30

export function Chat() {
  const { soul, files, status } = useSession()
  const [limit, setLimit] = useState(THREADS_PER_PAGE)
  const { threads, hasEarlier, isComplete } = useThreads(limit)
  const { settled, open } = useMemo(() => timelineOf(threads), [threads])
  const [live, questions, nameOf, name] = [useLive(), useTaskQuestions(), useDeviceNames(), useName()]
  const [sheet, setSheet] = useState<{ kind: "why" | "feedback"; id: string } | null>(null)
  const scroller = useRef<HTMLElement>(null)

  if (status.syncedMs === null && !files.length) return <Card />

  const unsent = soul.outbox.messages().filter(({ id }) => !threads.some((thread) => thread.id === id))
  const approval = open.map((thread) => openApproval(thread, live)).find(Boolean)
  const shown = [...settled, ...open]
  const days = shown.map(({ anchor }) => localDay(new Date(anchor.time)))
  const subject = threads.find(({ id, answer }) => id === sheet?.id && answer)
  const isEmpty = isComplete && !shown.length && !unsent.length && !questions.length
  return (
    <div class="chat">
      <Header name={name} />
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <section ref={scroller} class="scroller" aria-label="Conversation" tabIndex={0}>
        <div class="talk">
          {hasEarlier && (
            <button type="button" class="small earlier" onClick={() => setLimit(limit + THREADS_PER_PAGE)}>
              Earlier messages
            </button>
          )}
          {isEmpty && <Welcome />}
          {shown.map((thread, at) => (
            <Fragment key={thread.id}>
              {days[at] !== days[at - 1] && <h2>{dayName(days[at]!)}</h2>}
              <Exchange
                {...{ thread, name, nameOf, day: days[at]!, hiddenId: approval?.id }}
                onOpen={(kind) => setSheet({ kind, id: thread.id })}
              />
              {!thread.ending && (at >= settled.length || live.waiting?.includes(thread.id)) && (
                <Progress thread={thread} live={live} />
              )}
            </Fragment>
          ))}
          {questions.map((question) => (
            <TaskApproval key={question.id} question={question} device={nameOf(question.device)} />
          ))}
          {unsent.map((message) => (
            <Unsent key={message.id} message={message} />
          ))}
        </div>
      </section>
      <Composer approval={approval?.id} onSend={() => scroller.current?.scrollTo(0, 0)} />
      <Announcer {...{ threads, name, isComplete: isComplete && status.syncedMs !== null }} />
      <p class="unseen" aria-live="polite">
        {live.waiting?.[0] && waitOf(live.replies.get(live.waiting[0]))}
        {questions.length > 0 && " A task waits for your yes."}
      </p>
      {subject && sheet?.kind === "why" && <Why thread={subject} nameOf={nameOf} onClose={() => setSheet(null)} />}
      {subject && sheet?.kind === "feedback" && <Feedback message={subject.answer!} onClose={() => setSheet(null)} />}
    </div>
  )
}

function useName(): string {
  const read = useTexts(PORTRAIT_PATHS)
  return useMemo(() => (read.isComplete ? portraitOf((path) => read.texts.get(path)).name || "Companion" : ""), [read])
}

/** On a phone the message field has the place of the dock's upper row, which is here instead. */
function Header({ name }: { name: string }) {
  const { isDesktop, connection } = useSession().status
  const [isCapturing, setCapturing] = useState(false)
  return (
    <header>
      <span class="orb" />
      <div>
        <h1 dir="auto">{name || "Chat"}</h1>
        {!isDesktop && (
          <a href="#devices" class="plain">
            <SyncState />
          </a>
        )}
      </div>
      {connection === "wiped" && <Reload />}
      {!isDesktop && connection !== "wiped" && (
        <button type="button" class="remember" onClick={() => setCapturing(true)}>
          <Plus aria-hidden /> <span>Remember</span>
        </button>
      )}
      {isCapturing && <Capture onClose={() => setCapturing(false)} />}
    </header>
  )
}

function Welcome() {
  return (
    <div class="empty">
      <div class="orb" />
      <h2>Say hello</h2>
      <p>Write, send a picture or speak. It is one conversation on all of your devices.</p>
    </div>
  )
}

/** Tells a screen reader of each reply that comes while the screen is open: once, and only when it is whole. */
function Announcer({ threads, name, isComplete }: { threads: Thread[]; name: string; isComplete: boolean }) {
  const replies = threads.flatMap(({ replies }) => replies)
  const latest = replies.reduce((most, each) => (each.order > most.order ? each : most), replies[0]!)
  const told = useRef<{ id?: string; order: number } | null>(null)
  if (!told.current && isComplete) told.current = { order: latest?.order ?? 0 }
  if (told.current && latest?.order > told.current.order) told.current = { id: latest.id, order: latest.order }
  const news = replies.find(({ id }) => id === told.current?.id)
  if (told.current && !news) told.current.id = undefined // or it would be told again when the log is read anew
  return (
    <p class="unseen announcer" aria-live="polite">
      {news && <span key={news.id}>{`${news.role === "notice" ? "" : `${name}: `}${news.text || "Stopped."}`}</span>}
    </p>
  )
}
