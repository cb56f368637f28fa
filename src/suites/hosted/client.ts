import type { z } from 'zod'
import { messageOf, quote } from '../../errors.ts'
import { LIMITS } from '../../limits.ts'
import { isTooDeep, parseJson } from '../../models/wire/json.ts'
import { SuiteError } from '../problem.ts'

export interface Server {
  url: string
  apiKey?: string
}

type Route = 'describe' | 'reset' | 'call' | 'grade'

const TIMEOUT_SECONDS = 60
/** Every route is idempotent, so a request whose fate is unknown is simply sent again after each of these waits. */
const WAITS_MS = [200, 1000, 3000]
const MAX_BYTES: Record<Route, number> = { describe: 8_000_000, reset: 500_000, call: 500_000, grade: 500_000 }

interface Attempt {
  text?: string
  problem?: string
  retry?: boolean
}

/** Asks one route of a hosted suite. Whatever goes wrong is a SuiteError that names the route, and never the key. */
export async function ask<Answer>(
  server: Server,
  route: Route,
  schema: z.ZodType<Answer>,
  body?: object,
): Promise<Answer> {
  const url = new URL(server.url)
  url.pathname = `${url.pathname.replace(/\/+$/, '')}/${route}`
  const fault = (problem: string): SuiteError =>
    new SuiteError(`${body ? 'POST' : 'GET'} ${url.origin}${url.pathname} ${problem}`)

  let attempt = await send(url, server, MAX_BYTES[route], body)
  // Someone who is adding a suite would rather hear of a wrong address at once.
  for (const wait of route === 'describe' ? [] : WAITS_MS) {
    if (!attempt.retry) break
    await new Promise((resolve) => setTimeout(resolve, wait))
    attempt = await send(url, server, MAX_BYTES[route], body)
  }
  if (attempt.text === undefined) throw fault(attempt.problem ?? 'failed.')

  if (isTooDeep(attempt.text)) throw fault(`answered with JSON that nests over ${LIMITS.nesting} levels deep.`)
  const answer = parseJson(attempt.text)
  if (answer === undefined) throw fault(`answered ${quote(attempt.text)}, which is not JSON.`)
  const parsed = schema.safeParse(answer)
  if (parsed.success) return parsed.data
  const issues = parsed.error.issues.slice(0, 3).map(({ path, message }) => `${path.join('.') || 'body'}: ${message}`)
  throw fault(`answered in the wrong shape. ${issues.join('; ')}. See docs/hosted-suites.md.`)
}

async function send(url: URL, { apiKey }: Server, maxBytes: number, body: object | undefined): Promise<Attempt> {
  const timeout = new AbortController()
  const timer = setTimeout(() => timeout.abort(), TIMEOUT_SECONDS * 1000)
  try {
    const response = await fetch(url, {
      method: body ? 'POST' : 'GET',
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      body: body && JSON.stringify(body),
      redirect: 'manual',
      signal: timeout.signal,
    })
    const whole = await readAtMost(response, maxBytes)
    if (whole === undefined) return { problem: `answered with over ${maxBytes} bytes.` }
    // A very short key, such as "x", would be found in every answer, and is no secret.
    const text = apiKey && apiKey.length >= 8 ? whole.replaceAll(apiKey, '[key]') : whole
    if (response.ok) return { text }
    const { status } = response
    return { problem: `answered ${status}: ${quote(text)}.${hintFor(status)}`, retry: status === 429 || status >= 500 }
  } catch (error) {
    if (timeout.signal.aborted) return { problem: `gave no answer in ${TIMEOUT_SECONDS} seconds.`, retry: true }
    return { problem: `could not be reached (${messageOf(error)}). Is the suite's server running?`, retry: true }
  } finally {
    clearTimeout(timer)
  }
}

function hintFor(status: number): string {
  if (status === 401 || status === 403) return ' Add the suite with the apiKey that its server expects.'
  return status >= 300 && status < 400 ? ' Redirects are not followed: give the final address.' : ''
}

async function readAtMost({ body }: Response, maxBytes: number): Promise<string | undefined> {
  const decoder = new TextDecoder()
  let text = ''
  let bytes = 0
  for await (const chunk of body ?? []) {
    bytes += chunk.length
    if (bytes > maxBytes) return undefined
    text += decoder.decode(chunk, { stream: true })
  }
  return text + decoder.decode()
}
