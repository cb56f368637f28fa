// Requests to a search service or an MCP server, and what their failures mean for billing and retries.

import { ModelError, messageOf, quote } from '../core/errors.ts'
import { HttpError, isTransientStatus, sendRequest, withTimeout } from '../core/http.ts'
import { redactSecrets } from '../core/redact.ts'
import { retry } from '../core/retry.ts'

const MAX_BYTES = 8_000_000

const WAITS_MS = [200, 1000]

/** 432 and 433 are Tavily's, for a plan that is used up. */
const FATAL_STATUSES = [401, 402, 403, 432, 433]

export interface Service {
  id: string
  url: string
  apiKey: string | undefined
}

/** A fault of a tool's service. `worked` means that it took the request on, and so may charge for it. */
export class ServiceError extends ModelError {
  constructor(
    service: Service,
    problem: string,
    readonly facts: { worked?: boolean; transient?: boolean; fatal?: boolean } = {},
  ) {
    const { id, url } = service
    const message = `The tool "${id}" at ${new URL(url).origin} ${redactSecrets(problem, service)}`
    super(502, 'tool_failed', message, { model: id, fatal: facts.fatal ?? false })
  }
}

/** The error for a response that is no success. */
export async function statusErrorOf(service: Service, response: Response, hint?: string): Promise<ServiceError> {
  const { status } = response
  const said = quote(redactSecrets(await response.text().catch(() => ''), service))
  const fatal = FATAL_STATUSES.includes(status)
  const remedy = hint ?? (fatal ? 'Check its apiKey and its credit.' : status === 404 ? 'Check its url.' : '')
  // Behind a gateway that gave up, the service may finish and charge, and would again for each retry.
  const worked = status === 504 || status === 524
  const transient = !worked && isTransientStatus(status)
  return new ServiceError(service, `answered ${status}: ${said}. ${remedy}`.trim(), { worked, transient, fatal })
}

function serviceErrorOf(service: Service, error: unknown): ServiceError {
  if (error instanceof ServiceError) return error
  if (!(error instanceof HttpError)) {
    return new ServiceError(service, `gave an answer that cannot be read: ${quote(messageOf(error))}.`, {
      worked: true,
    })
  }
  const { kind, message } = error
  return new ServiceError(service, message, {
    transient: kind === 'unreachable',
    worked: kind === 'timeout' || kind === 'too_large',
  })
}

export function send(service: Service, url: URL | string, init: RequestInit): Promise<Response> {
  return sendRequest(url, { ...init, apiKey: service.apiKey, maxBytes: MAX_BYTES }).catch((error: unknown) => {
    throw error instanceof HttpError ? serviceErrorOf(service, error) : error
  })
}

/** Runs `work` with a timeout. Any failure but the caller's abort becomes a `ServiceError`. */
export async function callService<Value>(
  service: Service,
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
  const shouldRetry = (error: unknown): boolean => error instanceof ServiceError && error.facts.transient === true
  return retry(work, { waitsMs: WAITS_MS, shouldRetry, signal })
}
