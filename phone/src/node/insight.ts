/** The requests with which a desktop looks into the soul: its activity, its past, its health and its cost. */

import type { Difference } from "./owner.ts"

export interface Region {
  name: string
  job: string
  x: number
  y: number
  hue: number
  lit_at: Date | null
}

export interface Stimulus {
  number: number
  time: Date
  name: string
  text: string
  device: string
  regions: string[]
  repeats: number
}

export interface Activity {
  regions: Region[]
  stimuli: Stimulus[]
  version: number
  glow_s: number
}

export interface Snapshot {
  id: string
  name: string
  time: Date
  device: string
  files: number
  message: string
}

export type EvalPart = "voice" | "refusals" | "facts"
export type EvalMethod = "model" | "agent" | "plain"

export interface EvalScore {
  part: EvalPart
  score: number
  questions: number
  baseline: number | null
  has_fallen: boolean
  lost: string[]
}

export interface EvalRun {
  id: string
  time: Date
  method: EvalMethod
  model: string
  scores: EvalScore[]
}

export interface DriftAlert {
  run: EvalRun
  since: Date
  files: string[]
  has_new_personality: boolean
  earlier_model: string | null
}

export interface Evaluation {
  questions: Partial<Record<EvalPart, number>>
  runs: EvalRun[]
  alerts: DriftAlert[]
  problems: string[]
}

export interface SoulHealth {
  score: number | null
  dimensions: { name: string; score: number | null; measured: string; advice: string[] }[]
}

export type Purpose =
  "conversation" | "summary" | "learning" | "personality" | "upkeep" | "evaluation" | "thought" | "task"

export interface Expense {
  /** Such as "2026-03-02". */
  day: string
  device: string
  is_this_device: boolean
  purpose: Purpose
  tokens: number
}

export interface Expenses {
  days: string[]
  expenses: Expense[]
  background_share: number
}

export interface Thinking {
  model: string | null
  thinker: string | null
  calls_today: number
  tokens_today: number
  daily_tokens: number | null
}

/** The fields of a request that has none. */
export type Nothing = Record<string, never>

export interface InsightRequests {
  GetActivity(fields: { after: number | null }): Activity
  GetThinking(fields: Nothing): Thinking
  ListExpenses(fields: Nothing): Expenses
  ListSnapshots(fields: Nothing): Snapshot[]
  TakeSnapshot(fields: { name: string; message: string; changelog: string; scores: Nothing }): Snapshot
  GetHealth(fields: { folder: string; is_for_the_app: boolean }): SoulHealth
  GetEvaluation(fields: Nothing): Evaluation
  DraftSuite(fields: { is_plain: boolean; may_replace: boolean }): Evaluation
  RunSuite(fields: { is_plain: boolean }): EvalRun
  RollBack(fields: { is_preview: boolean }): Difference[]
  AcceptBaseline(fields: Nothing): null
}
