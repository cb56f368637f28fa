import { Agent, fetch, type Response } from 'undici'
import { CLONE_HEADER } from '../core/commands.ts'
import { messageOf } from '../core/errors.ts'
import { fieldsOf, stringOf } from '../core/json.ts'
import { CliError, IS_CLONE, PROGRAM } from './output.ts'

/**
 * A check of a slow model may take longer than the five minutes that Node waits by default. A local server closes a
 * connection that has been idle for five seconds, and on a busy machine Node's own four are too close to that.
 */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, keepAliveTimeout: 1000 })

const WRONG_ADDRESS_HINT = 'Is that the address of a Rostrum server?'

export interface Client {
  url: string
  key: string
  /** Its server was started for this command, and ends with it. */
  temporary: boolean
  /** Marks an evaluation or a job as this command's work. A temporary server runs only such work. */
  claim(id: string): void
  /** Sends the body as JSON, and throws unless the response is a success. */
  send(method: string, path: string, body?: unknown): Promise<Response>
  /** Like `send`, but returns the response's JSON. */
  call<Answer>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Answer>
  /** The rows of every page of a list. */
  all<Row>(path: string): Promise<Row[]>
}

async function errorOf(response: Response, url: string): Promise<CliError> {
  const { message, code } = fieldsOf(fieldsOf(await response.json().catch(() => undefined)).error)
  const fallback = `${url} answered ${response.status}. ${WRONG_ADDRESS_HINT}`
  // The server's remedies name the installed command. `connect` is run on another machine.
  const text = stringOf(message).replace(/`rostrum (?!connect)/g, `\`${PROGRAM} `)
  return new CliError(text || fallback, stringOf(code) || undefined)
}

/** `claim` is given for a temporary server. */
export function createClient(address: string, key: string, claim?: Client['claim']): Client {
  const url = address.replace(/\/+$/, '').replace(/\/v1$/, '')

  async function send(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Response> {
    const headers = {
      authorization: `Bearer ${key}`,
      'content-type': 'application/json',
      ...(IS_CLONE && { [CLONE_HEADER]: 'true' }),
    }
    const request = { method, headers, body: JSON.stringify(body), dispatcher, signal, redirect: 'manual' } as const
    const response = await fetch(url + path, request).catch((error: Error) => {
      const cause = messageOf(error.cause ?? error)
      throw new CliError(`Cannot reach ${url}: ${cause}. Is the server running?`, 'unreachable')
    })
    if (!response.ok) throw await errorOf(response, url)
    return response
  }

  async function call<Answer>(method: string, path: string, body?: unknown, signal?: AbortSignal): Promise<Answer> {
    const response = await send(method, path, body, signal)
    if (response.status === 204) return undefined as Answer
    const text = await response.text()
    try {
      return JSON.parse(text)
    } catch {
      throw new CliError(`${url} did not answer with JSON. ${WRONG_ADDRESS_HINT}`)
    }
  }

  async function all<Row>(path: string): Promise<Row[]> {
    const rows: Row[] = []
    let after = ''
    for (;;) {
      const query = `${path.includes('?') ? '&' : '?'}limit=1000${after}`
      const page = await call<{ data: Row[]; next: string | null }>('GET', path + query)
      rows.push(...page.data)
      if (page.next === null) return rows
      after = `&after=${encodeURIComponent(page.next)}`
    }
  }

  return { url, key, temporary: claim !== undefined, claim: claim ?? (() => undefined), send, call, all }
}
