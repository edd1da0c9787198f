/** soulchain/frontends/app/settings/api.py describes these. */

import type { Nothing } from "../../node/insight.ts"

/** Of a QR code, by rows. */
export type Modules = number[][]

export type WorkName = "model" | "whatsapp"

export interface WorkState {
  is_running: boolean
  stage: string
  seconds: number
  done_bytes: number
  total_bytes: number
  code: Modules
  failure: string
  may_insist: boolean
  notes: string[]
}

export interface ProviderOffer {
  name: string
  title: string
  is_hosted: boolean
  url: string
  suggestion: string
  key_variable: string
}

export interface ModelSettings {
  present: {
    provider: string
    name: string
    url: string
    has_key: boolean
    daily_tokens: number | null
    context_tokens: number
    summary: string
  } | null
  thinking: { models: Record<string, string>; calls_today: number; tokens_today: number }
  providers: ProviderOffer[]
  download: string
}

export interface ModelChoice {
  provider: string
  name: string
  url: string
  key: string
  daily_tokens: number | "unlimited" | null
  context_tokens: number | null
  insists: boolean
}

export interface SoulChannel {
  name: string
  owner: { id: string; name: string } | null
  accounts: Record<string, string>
  is_here: boolean
  has_code: boolean
}

export interface ChannelCode {
  code: string
  link: string
  picture: Modules
}

export interface ToolServer {
  name: string
  place: string
  works: boolean
  tools: { name: string; description: string; asks: boolean; is_allowed: boolean }[]
}

export interface TaskFolder {
  path: string
  edits: boolean
  commands: "off" | "sandboxed" | "unsandboxed"
}

export interface PhoneOffer {
  url: string
  code: Modules
  setup_url: string
  setup_code: Modules
  fingerprint: string
  is_loopback: boolean
  caveat: string
}

export type SwitchName = "heartbeat" | "frozen"

export interface SettingsRequests {
  WatchWork(fields: { name: WorkName }): WorkState
  CancelWork(fields: { name: WorkName }): null
  GetModelSettings(fields: Nothing): ModelSettings
  FindOllama(fields: Nothing): string[]
  ChooseModel(fields: ModelChoice): null
  DropModel(fields: Nothing): null
  ListChannels(fields: Nothing): SoulChannel[]
  AddTelegram(fields: { token: string; url: string; deletes_webhook: boolean }): ChannelCode | null
  AboutWhatsApp(fields: Nothing): string
  LinkWhatsApp(fields: Nothing): null
  PairChannel(fields: { name: string }): ChannelCode
  RemoveChannel(fields: { name: string }): null
  SurveyToolServers(fields: Nothing): ToolServer[]
  PermitTool(fields: { server: string; tool: string; is_allowed: boolean }): null
  RemoveToolServer(fields: { name: string }): null
  ListTaskFolders(fields: Nothing): TaskFolder[]
  PermitFolder(fields: { path: string; edits: boolean; keeps_commands: boolean }): null
  RevokeFolder(fields: { path: string }): null
  GetPhoneOffer(fields: Nothing): PhoneOffer | null
  OfferPhone(fields: { reach: "as before" | "lan" | "local" | "off" }): PhoneOffer | null
  GetSettings(fields: Nothing): Record<string, string>
  SwitchSetting(fields: { name: SwitchName; is_on: boolean }): null
  GetLauncher(fields: Nothing): string | null
  SetLauncher(fields: { is_wanted: boolean }): string | null
}
