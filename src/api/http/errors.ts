import { z } from 'zod'
import { ApiError, messageOf } from '../../core/errors.ts'
import type { Fields } from '../../core/json.ts'
import { log } from '../../core/log.ts'

export const errorSchema = z
  .object({
    error: z.object({ message: z.string(), type: z.string(), code: z.string(), param: z.string().nullable() }),
  })
  .meta({ id: 'Error' })

const TYPES: Record<number, string> = {
  401: 'authentication_error',
  402: 'insufficient_quota',
  403: 'permission_error',
  429: 'rate_limit_error',
}

/** What to tell the client of anything thrown. An unforeseen error is logged, and only its request's id goes out. */
export function asApiError(error: unknown, request: string): ApiError {
  if (error instanceof ApiError) return error
  log('error', 'request_failed', { request, error: error instanceof Error ? error.stack : messageOf(error) })
  const message = `The server failed. Its log has the cause, under the request id ${request}.`
  return new ApiError(500, 'internal_error', message)
}

export function errorBody({ status, code, message, param }: ApiError): z.infer<typeof errorSchema> {
  const type = TYPES[status] ?? (status >= 500 ? 'api_error' : 'invalid_request_error')
  return { error: { message, type, code, param } }
}

/** The shape of a route's errors. A proxied route has its protocol's. */
export interface ErrorFormat {
  schema: z.ZodType
  write(error: ApiError, requestId: string): { status: number; body: Fields }
}

export const apiErrors: ErrorFormat = {
  schema: errorSchema,
  write: (error) => ({ status: error.status, body: errorBody(error) }),
}
