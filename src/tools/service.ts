// Requests to a search service or an MCP server, and what their failures mean for billing and retries.

import { ModelError, messageOf, quote } from '../core/errors.ts'
import { HttpError, isTransientStatus, sendRequest, withTimeout } from '../core/http.ts'
import { redactSecrets } from '../core/redact.ts'
import { retry } from '../core/retry.ts'

const MAX_BYTES = 8_000_000

const WAITS_MS = [200, 1000]

/** 432 and 433 are Tavily's, for a plan that is used up. */
const FATAL_STATUSES = [401, 402, 403, 432, 433]

export interface ToolService {
  id: string
  url: string
  apiKey: string | undefined
}

/** A failure of a tool's service. `billable` means that it accepted the request, and so may charge for it. */
export class ServiceError extends ModelError {
  constructor(
    service: ToolService,
    problem: string,
    readonly traits: { billable?: boolean; transient?: boolean; fatal?: boolean } = {},
  ) {
    const { id, url } = service
    const message = `The tool "${id}" at ${new URL(url).origin} ${redactSecrets(problem, service)}`
    super(502, 'tool_failed', message, { model: id, fatal: traits.fatal ?? false })
  }
}

/** The error for a response with a failure status. */
export async function statusErrorOf(service: ToolService, response: Response, hint?: string): Promise<ServiceError> {
  const { status } = response
  const body = quote(redactSecrets(await response.text().catch(() => ''), service))
  const fatal = FATAL_STATUSES.includes(status)
  const remedy = hint ?? (fatal ? 'Check its apiKey and its credit.' : status === 404 ? 'Check its url.' : '')
  // After a gateway's timeout the service may still finish and charge, and would do so for each retry.
  const billable = status === 504 || status === 524
  const transient = !billable && isTransientStatus(status)
  return new ServiceError(service, `answered ${status}: ${body}. ${remedy}`.trim(), { billable, transient, fatal })
}

function serviceErrorOf(service: ToolService, error: unknown): ServiceError {
  if (error instanceof ServiceError) return error
  if (error instanceof HttpError) {
    const billable = error.kind === 'timeout' || error.kind === 'too_large'
    return new ServiceError(service, error.message, { billable, transient: error.kind === 'unreachable' })
  }
  const problem = `gave an answer that cannot be read: ${quote(messageOf(error))}.`
  return new ServiceError(service, problem, { billable: true })
}

export function sendToService(service: ToolService, url: URL | string, init: RequestInit): Promise<Response> {
  return sendRequest(url, { ...init, apiKey: service.apiKey, maxBytes: MAX_BYTES }).catch((error: unknown) => {
    throw error instanceof HttpError ? serviceErrorOf(service, error) : error
  })
}

/** Runs `work` with a timeout. Any failure but the caller's abort becomes a `ServiceError`. */
export async function callService<Value>(
  service: ToolService,
  seconds: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  try {
    return await withTimeout(seconds, (timeout) => work(AbortSignal.any([signal, timeout])))
  } catch (error) {
    signal.throwIfAborted()
    throw serviceErrorOf(service, error)
  }
}

/** Only for work without side effects. */
export function retryTransient<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
  const shouldRetry = (error: unknown): boolean => error instanceof ServiceError && error.traits.transient === true
  return retry(work, { waitsMs: WAITS_MS, shouldRetry, signal })
}
