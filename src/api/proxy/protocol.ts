// The interface between the proxy and a client's protocol. Each protocol has a file beside this one.

import type { z } from 'zod'
import type { Call } from '../../core/call.ts'
import type { ApiError } from '../../core/errors.ts'
import type { Constraints, Preferences } from '../../core/preferences.ts'
import type { ChatRequest, Delta, Reply } from '../../models/model.ts'

/** A client's request, in Rostrum's internal form. */
export interface ProxiedRequest {
  model: string
  request: ChatRequest
  stream: boolean
  preferences: Preferences | undefined
  constraints: Constraints | undefined
}

/** Writes the reply to one request. The last three methods return server-sent events. */
export interface ReplyWriter {
  whole(reply: Reply, calls: readonly Call[]): unknown
  delta(delta: Delta, model: string): string
  /** The rest of the reply. That is all of it if the model sent no delta. */
  end(reply: Reply, calls: readonly Call[]): string
  error(error: ApiError): string
}

export interface ProxyProtocol<Body> {
  path: string
  summary: string
  requestSchema: z.ZodType<Body>
  responseSchema: z.ZodType
  readRequest(body: Body): ProxiedRequest
  createWriter(requestId: string, body: Body): ReplyWriter
}
