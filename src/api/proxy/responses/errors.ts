import { type ApiError, ModelError } from '../../../core/errors.ts'
import { type ErrorFormat, errorBody, errorSchema } from '../../http/errors.ts'

/** A server of the client's own protocol names the field at fault in the client's terms. */
export function errorOf(error: ApiError): ReturnType<typeof errorBody>['error'] {
  const upstream = error instanceof ModelError ? error.details.upstream : undefined
  return { ...errorBody(error).error, param: upstream?.route === 'responses' ? upstream.param : error.param }
}

export const responsesErrors: ErrorFormat = {
  schema: errorSchema,
  write: (error) => ({ status: error.status, body: { error: errorOf(error) } }),
}
