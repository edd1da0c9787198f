/** soulchain/frontends/app/wizard/api.py describes these. */

import type { Nothing } from "../../node/insight.ts"
import type { Modules } from "../settings/requests.ts"

export interface Choices {
  step: string
  language: string
  folder: string
  device: string
  question: number | null
}

export interface WizardState {
  choices: Choices
  has_soul: boolean
  is_creator: boolean
  about_the_dht: string
  may_keep_to_lan: boolean
}

export interface FolderSurvey {
  path: string
  exists: boolean
  is_of_a_soul: boolean
  files: number
  size_bytes: number
  taken: string[]
  left_out: [path: string, reason: string][]
  left_out_count: number
}

export interface Character {
  name: string
  identity: string
  axioms: string[]
}

export interface InterviewState extends Character {
  obstacle: string
  awaits_sync: boolean
  notes: Record<string, string>
  code: string
  needs_translation: boolean
  questions: { key: string; heading: string; text: string; answer: string | null }[]
  axioms_range: [least: number, most: number]
  model: string
  remarks: string[]
  is_outdated: boolean
}

export interface WizardRequests {
  GetWizard(fields: Nothing): WizardState | null
  KeepChoices(fields: { choices: Choices }): null
  FinishWizard(fields: Nothing): null
  SuggestFolders(fields: { typed: string }): string[]
  SurveyFolder(fields: { folder: string; device: string; words: string | null }): FolderSurvey
  MakeSoul(fields: { choices: Choices; words: string | null; keeps_to_lan: boolean }): null
  ShowWords(fields: Nothing): { words: string[]; code: Modules }
  GetSyncState(fields: Nothing): { connected: string[]; is_in_sync: boolean; pending: number; refusals: string[] }
  OpenInterview(fields: { language: string }): InterviewState
  TranslateQuestions(fields: Nothing): Record<string, string>
  AnswerQuestion(fields: { key: string; answer: string }): InterviewState
  DraftCharacter(fields: { is_in_own_words: boolean }): InterviewState
  ReviseCharacter(fields: Character & { based_on: Record<string, string>; is_approved: boolean }): InterviewState
}
