import type { z } from 'zod'
import { messageOf, quote } from '../../core/errors.ts'
import { HttpError, isTransientStatus, sendRequest, withTimeout } from '../../core/http.ts'
import { isTooDeep, tryParseJson } from '../../core/json.ts'
import { LIMITS } from '../../core/limits.ts'
import { redactKey, redactSecrets } from '../../core/redact.ts'
import { retry } from '../../core/retry.ts'
import { SuiteError } from '../errors.ts'

export interface HostedServer {
  url: string
  apiKey?: string
}

type HostedRoute = 'describe' | 'reset' | 'call' | 'verify' | 'grade'

const TIMEOUT_SECONDS = 60
/** Every route is idempotent, so a failed request is sent again after each of these waits. */
const WAITS_MS = [200, 1000, 3000]
const MAX_BYTES: Record<HostedRoute, number> = {
  describe: 8_000_000,
  reset: 500_000,
  call: 500_000,
  verify: 500_000,
  grade: 500_000,
}

class StatusError extends Error {
  constructor(
    readonly status: number,
    text: string,
  ) {
    const hint = status === 401 || status === 403 ? ' Add the suite with the apiKey that its server expects.' : ''
    super(`answered ${status}: ${quote(text)}.${hint}`)
  }
}

function shouldRetry(error: unknown): boolean {
  if (error instanceof StatusError) return isTransientStatus(error.status)
  return !(error instanceof HttpError) || error.kind === 'unreachable' || error.kind === 'timeout'
}

function fetchText(url: URL, server: HostedServer, maxBytes: number, body: object | undefined): Promise<string> {
  return withTimeout(TIMEOUT_SECONDS, async (signal) => {
    const response = await sendRequest(url, {
      method: body ? 'POST' : 'GET',
      headers: { 'content-type': 'application/json' },
      body: body && JSON.stringify(body),
      apiKey: server.apiKey,
      maxBytes,
      signal,
    })
    const text = await response.text()
    if (!response.ok) throw new StatusError(response.status, redactSecrets(text, server))
    return redactKey(text, server)
  })
}

/** Calls one route of a hosted suite. Any failure is a SuiteError that names the route, and never the key. */
export async function callHosted<Answer>(
  server: HostedServer,
  route: HostedRoute,
  schema: z.ZodType<Answer>,
  body?: object,
): Promise<Answer> {
  const url = new URL(server.url)
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${route}`
  const failure = (problem: string): SuiteError =>
    new SuiteError(`${body ? 'POST' : 'GET'} ${url.origin}${url.pathname} ${problem}`)

  // Adding a suite with a wrong address should fail at once.
  const waitsMs = route === 'describe' ? [] : WAITS_MS
  const text = await retry(() => fetchText(url, server, MAX_BYTES[route], body), { waitsMs, shouldRetry }).catch(
    (error: unknown) => {
      const isExplained = error instanceof HttpError || error instanceof StatusError
      throw failure(isExplained ? error.message : `broke off its answer (${messageOf(error)}).`)
    },
  )
  if (isTooDeep(text)) throw failure(`answered with JSON that nests over ${LIMITS.nesting} levels deep.`)
  const answer = tryParseJson(text)
  if (answer === undefined) throw failure(`answered ${quote(text)}, which is not JSON.`)
  const parsed = schema.safeParse(answer)
  if (parsed.success) return parsed.data
  const issues = parsed.error.issues.slice(0, 3).map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`)
  throw failure(`answered in the wrong shape. ${issues.join('; ')}. See docs/hosted-suites.md.`)
}
