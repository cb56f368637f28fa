import type { ErrorType } from '@anthropic-ai/sdk/resources/shared'
import { z } from 'zod'
import { type ApiError, ModelError } from '../../../core/errors.ts'
import type { ErrorFormat } from '../../http/errors.ts'

const TYPES: Record<number, ErrorType | 'request_too_large'> = {
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
}

const OVERLOADED = 529

/** Claude Code recovers by an error's wording. So Claude's own is kept, and another model's overflow gets its opening. */
function describe(error: ApiError): { status: number; type: string; message: string; details?: unknown } {
  const upstream = error instanceof ModelError ? error.details.upstream : undefined
  if (upstream?.route === 'messages') {
    const { type, message, details } = upstream
    return { status: type === 'overloaded_error' ? OVERLOADED : error.status, type, message, details }
  }
  const { status, code } = error
  const message = code === 'context_length_exceeded' ? `prompt is too long: ${error.message}` : error.message
  const type = TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error')
  return { status, type, message, details: { error_code: code } }
}

export const messagesErrors: ErrorFormat = {
  schema: z
    .object({
      type: z.literal('error'),
      error: z.object({ type: z.string(), message: z.string(), details: z.unknown().optional() }),
      request_id: z.string(),
    })
    .meta({ id: 'MessagesError' }),
  write(error, requestId) {
    const { status, ...described } = describe(error)
    return { status, body: { type: 'error', error: described, request_id: requestId } }
  },
}
