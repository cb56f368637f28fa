import type { Call } from '../core/call.ts'
import { ApiError, quote } from '../core/errors.ts'
import type { Fields } from '../core/json.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../models/model.ts'

/** How one request to the proxy reaches its model: with a key, or with an episode's token. */
export interface ModelAccess {
  signal: AbortSignal
  complete(request: ChatRequest): Promise<Reply>
  embed(request: Fields): Promise<Fields>
  countTokens(request: ChatRequest): Promise<Fields | undefined>
  /** The calls behind the answer. */
  calls(): readonly Call[]
}

export function embedWith(model: Model, request: Fields, context: CallContext): Promise<Fields> {
  if (model.embed) return model.embed(request, context)
  const message = `${quote(model.record.spec.id)} is no endpoint or device, and vectors of different models do not compare. Name one model.`
  throw new ApiError(422, 'no_embeddings', message, 'model')
}
