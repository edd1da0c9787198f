/**
 * What only the desktop may ask. soulchain/frontends/app/passed_on.py lists those that go on to the node, and api.py
 * beside it describes those that the app's process answers.
 */

import type { Bytes } from "../bytes.ts"
import type { InsightRequests, Nothing } from "../node/insight.ts"
import type { Requests } from "../node/requests.ts"
import type { SettingsRequests } from "./settings/requests.ts"
import type { WizardRequests } from "./wizard/requests.ts"

export interface ListedFile {
  path: string
  size_bytes: number
  time_ms: number
  device: string
  is_text: boolean
  conflicts: number
  is_guarded: boolean
}

export interface FileNews {
  cursor: string
  is_whole: boolean
  files: ListedFile[]
  gone: string[]
  moved: Record<string, string>
  forgets: string[]
  is_frozen: boolean
}

export interface TypedText {
  id: string
  path: string
  text: string
  base: string
  forgets: string[]
}

export interface NodeDevice {
  id: string
  name: string
  is_this_device: boolean
  is_connected: boolean
  is_synced: boolean
  lacks: number
  last_contact: Date | null
  shortfall: string
}

export interface NodeConflict {
  id: string
  path: string
  where: string
  versions: { device: string; time: Date; text: string | null; size: number }[]
}

export interface NodeStatus {
  soul: string
  device: string
  pending: number
  devices: NodeDevice[]
  conflicts: NodeConflict[]
  problems: { path: string; message: string }[]
  notices: { path: string; message: string }[]
  folders: { name: string; path: string | null; files: number }[]
}

export interface SkippedFile {
  path: string
  size_bytes: number
  state: "skipped" | "fetching" | "leaving"
}

export interface Place {
  soul: string
  has_soul: boolean
  is_running: boolean
  needs_passphrase: boolean
}

interface ViewingRequests {
  GetStatus(fields: Nothing): NodeStatus
  ListDevices(fields: Nothing): NodeDevice[]
  ReadFile(fields: { path: string }): [content: Bytes | null, version: string]
  WriteFile(fields: { path: string; content: Bytes | null; base_name: string | null }): string
  ListConflicts(fields: Nothing): NodeConflict[]
  ResolveConflict(fields: { conflict_id: string; number: number | null }): object
  ReopenConflict(fields: { resolution: object }): null
  ListSkipped(fields: Nothing): { files: SkippedFile[] }
  Fetch(fields: { path: string; is_snapshot: boolean; timeout_s: number }): unknown
  FollowFiles(fields: { cursor: string }): FileNews
  ReadTexts(fields: { paths: string[] }): Record<string, string>
  AppendText(fields: { path: string; lines: string; heading: string }): null
  BeginDraft(fields: { path: string }): TypedText
  KeepDraft(fields: { draft: TypedText }): null
  CommitDraft(fields: { draft: TypedText }): string
  CommitKeptDraft(fields: { id: string }): null
  DropDraft(fields: { id: string }): null
  ListDrafts(fields: Nothing): TypedText[]
  ScrubTexts(fields: { path: string; texts: string[]; forgets: string[] }): string[] | null
}

interface AppRequests {
  TradeLink(fields: Nothing): Bytes
  Stay(fields: Nothing): null
  GetPlace(fields: Nothing): Place
  StartNode(fields: { passphrase: string }): null
}

export type DesktopRequests = Requests &
  InsightRequests &
  ViewingRequests &
  AppRequests &
  SettingsRequests &
  WizardRequests

export type DesktopAsk = <Name extends keyof DesktopRequests>(
  name: Name,
  fields: Parameters<DesktopRequests[Name]>[0],
  signal?: AbortSignal,
) => Promise<ReturnType<DesktopRequests[Name]>>
