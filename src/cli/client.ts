import { Agent, fetch, type Response } from 'undici'
import { messageOf } from '../core/errors.ts'
import { CliError } from './output.ts'

/** A check of a slow model may take longer than the five minutes that Node waits by default. */
const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 })

const WRONG_ADDRESS = 'Is that the address of a Rostrum server?'

export interface Client {
  url: string
  key: string
  /** Its server was started for this command, and ends with it. */
  temporary: boolean
  /** Names an evaluation or a job as this command's work. A temporary server runs no other. */
  claim(id: string): void
  /** The response, if it is a success. A body that is not already bytes is sent as JSON. */
  send(method: string, path: string, body?: unknown): Promise<Response>
  /** The JSON of a success. */
  call<Answer>(method: string, path: string, body?: unknown): Promise<Answer>
  /** Every row of a list. */
  all<Row>(path: string): Promise<Row[]>
}

async function refusalOf(response: Response, url: string): Promise<CliError> {
  const body = (await response.json().catch(() => undefined)) as
    | { error?: { message?: string; code?: string } }
    | undefined
  const message = body?.error?.message ?? `${url} answered ${response.status}. ${WRONG_ADDRESS}`
  return new CliError(message, body?.error?.code)
}

/** `claim` is given for a temporary server. */
export function createClient(address: string, key: string, claim?: Client['claim']): Client {
  const url = address.replace(/\/+$/, '').replace(/\/v1$/, '')

  async function send(method: string, path: string, body?: unknown): Promise<Response> {
    const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/json' }
    const bytes = body instanceof Uint8Array ? body : JSON.stringify(body)
    const response = await fetch(url + path, { method, headers, body: bytes, dispatcher, redirect: 'manual' }).catch(
      (error: Error) => {
        throw new CliError(
          `Cannot reach ${url}: ${messageOf(error.cause ?? error)}. Is the server running?`,
          'unreachable',
        )
      },
    )
    if (!response.ok) throw await refusalOf(response, url)
    return response
  }

  async function call<Answer>(method: string, path: string, body?: unknown): Promise<Answer> {
    const response = await send(method, path, body)
    if (response.status === 204) return undefined as Answer
    const text = await response.text()
    try {
      return JSON.parse(text)
    } catch {
      throw new CliError(`${url} did not answer with JSON. ${WRONG_ADDRESS}`)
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
