// The HTTP client for services that users register: hosted suites, search services and MCP servers.
import { messageOf } from './errors.ts'

/** The message continues a sentence that starts with the service's name. */
export class HttpError extends Error {
  constructor(
    readonly kind: 'unreachable' | 'redirect' | 'too_large' | 'timeout',
    message: string,
  ) {
    super(message)
  }
}

export interface RequestOptions extends RequestInit {
  apiKey: string | undefined
  /** Reading more of the body than this throws. */
  maxBytes: number
}

function withSizeLimit(response: Response, maxBytes: number): Response {
  let bytes = 0
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length
      if (bytes <= maxBytes) controller.enqueue(chunk)
      else controller.error(new HttpError('too_large', `answered with over ${maxBytes} bytes.`))
    },
  })
  return new Response(response.body?.pipeThrough(counter), response)
}

/** Redirects are refused, so that the key goes to the registered address alone. */
export async function sendRequest(url: URL | string, { apiKey, maxBytes, ...init }: RequestOptions): Promise<Response> {
  const headers = new Headers(init.headers)
  headers.set('user-agent', 'rostrum')
  if (apiKey) headers.set('authorization', `Bearer ${apiKey}`)
  const response = await fetch(url, { ...init, headers, redirect: 'manual' }).catch((error: unknown) => {
    if (init.signal?.aborted) throw error
    const problem = `could not be reached (${messageOf(error)}). Is it running, and is its url right?`
    throw new HttpError('unreachable', problem)
  })
  const { status } = response
  if (status < 300 || status >= 400) return withSizeLimit(response, maxBytes)
  await response.body?.cancel()
  const problem = `answered ${status}, a redirect, which is not followed. Give the final address as its url.`
  throw new HttpError('redirect', problem)
}

/** The timer is cleared afterwards. That of `AbortSignal.timeout` would keep a Durable Object awake. */
export async function withTimeout<Value>(
  seconds: number,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const timeout = new AbortController()
  const timer = setTimeout(() => timeout.abort(), seconds * 1000)
  try {
    return await work(timeout.signal)
  } catch (error) {
    throw timeout.signal.aborted ? new HttpError('timeout', `gave no answer in ${seconds} s.`) : error
  } finally {
    clearTimeout(timer)
  }
}

export function isTransientStatus(status: number): boolean {
  return status === 429 || status >= 500
}
