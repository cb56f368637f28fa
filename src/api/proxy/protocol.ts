// The interface between the proxy and a client's protocol. Each protocol has a file or a folder beside this one.

import type { z } from 'zod'
import type { Call } from '../../core/call.ts'
import type { ApiError } from '../../core/errors.ts'
import type { Constraints, Preferences } from '../../core/preferences.ts'
import type { ResponseHistory } from '../../durable/response-history.ts'
import type { ChatRequest, Delta, Reply } from '../../models/model.ts'
import type { ErrorFormat } from '../http/errors.ts'

/** The fields that every proxied body has. They are Rostrum's to read, and never go upstream. */
export interface ProxiedBody {
  model: string
  stream?: boolean | null | undefined
  preferences?: Preferences | null | undefined
  constraints?: Constraints | null | undefined
}

export interface Client {
  requestId: string
  headers: Headers
  /** The responses that are kept for its key. */
  history: ResponseHistory
}

/** Writes the reply to one request. All methods but the first return server-sent events, or '' if there are none yet. */
export interface ReplyWriter {
  whole(reply: Reply, calls: readonly Call[]): Promise<unknown>
  delta(delta: Delta, model: string): string
  /** The rest of the reply. That is all of it if the model sent no delta. */
  end(reply: Reply, calls: readonly Call[]): Promise<string>
  error(error: ApiError): string
  /** For a protocol whose clients give up on a silent stream. */
  keepAlive?(): string
}

export interface ProxyProtocol<Body extends ProxiedBody> {
  path: string
  summary: string
  requestSchema: z.ZodType<Body>
  responseSchema: z.ZodType
  /** Default: that of the rest of the API. */
  errorFormat?: ErrorFormat
  /** The request in Rostrum's internal form, and the writer of its reply. */
  open(body: Body, client: Client): Promise<{ request: ChatRequest; writer: ReplyWriter }>
}
