/**
 * What the app can ask of a node. Each request and field is named as in its feature's `api.py`, which describes it. A
 * time is a `Date`, and `None` is null.
 */

import type { ChatRequests } from "./chat.ts"
import type { OwnerRequests } from "./owner.ts"

export type Requests = ChatRequests & OwnerRequests

/** A refusal is a `UserError`. After an `UnreachableError` the node may or may not have done it. */
export type Ask = <Name extends keyof Requests>(
  name: Name,
  fields: Parameters<Requests[Name]>[0],
  signal?: AbortSignal,
) => Promise<ReturnType<Requests[Name]>>

export interface NodeEvent {
  kind: string
  path: string
  device: string
  detail: string
}
