// The way to a search service or an MCP server: with its key, to its address alone, and for only so many bytes.
import { messageOf, quote } from '../../errors.ts'
import { ModelError } from '../../models/model.ts'
import { redact } from '../../models/redact.ts'
import { sleep } from '../../models/retry.ts'

const MOST_BYTES = 8_000_000

/** A part of an address that may be a key: long, and more than words. */
const KEY_LIKE = /^(?=.*[\dA-Z]).{16}/

const WAITS_MS = [200, 1000]

/** 432 and 433 are Tavily's, for a plan that is used up. */
const HOPELESS = [401, 402, 403, 432, 433]

export interface Service {
  id: string
  url: string
  apiKey: string | undefined
}

/** Many services take their key in the address, and many a page of error repeats the address. */
function withoutSecrets(text: string, { url, apiKey }: Service): string {
  const { pathname, searchParams } = new URL(url)
  const keys = [...pathname.split('/'), ...searchParams.values()].filter((part) => KEY_LIKE.test(part))
  return [apiKey, ...keys].reduce<string>(redact, text)
}

/** A fault of a tool's service. `worked` means that it took the request on, and so may charge for it. */
export class ServiceError extends ModelError {
  constructor(
    service: Service,
    problem: string,
    readonly facts: { worked?: boolean; passing?: boolean; fatal?: boolean } = {},
  ) {
    const { id, url } = service
    const message = `The tool "${id}" at ${new URL(url).origin} ${withoutSecrets(problem, service)}`
    super(502, 'tool_failed', message, { model: id, fatal: facts.fatal ?? false })
  }
}

/** For a service that echoes its key in a result. A very short key would be found everywhere, and is no secret. */
export function withoutKey(text: string, { apiKey }: Service): string {
  return apiKey && apiKey.length >= 8 ? text.replaceAll(apiKey, '[key]') : text
}

function bounded(service: Service, response: Response): Response {
  let bytes = 0
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length
      if (bytes <= MOST_BYTES) return controller.enqueue(chunk)
      controller.error(new ServiceError(service, `answered with over ${MOST_BYTES} bytes.`, { worked: true }))
    },
  })
  return new Response(response.body?.pipeThrough(counter), response)
}

export async function send(service: Service, url: URL | string, init: RequestInit): Promise<Response> {
  const headers = new Headers(init.headers)
  headers.set('user-agent', 'rostrum')
  if (service.apiKey) headers.set('authorization', `Bearer ${service.apiKey}`)
  const response = await fetch(url, { ...init, headers, redirect: 'manual' }).catch((error: unknown) => {
    if (init.signal?.aborted) throw error
    const problem = `could not be reached (${messageOf(error)}). Is it running, and is its url right?`
    throw new ServiceError(service, problem, { passing: true })
  })
  if (response.status < 300 || response.status >= 400) return bounded(service, response)
  await response.body?.cancel()
  throw new ServiceError(service, 'answered with a redirect, which is not followed. Give the final address as its url.')
}

/** The error for a response that is no success. */
export async function refusalOf(service: Service, response: Response, hint?: string): Promise<ServiceError> {
  const { status } = response
  const said = quote(withoutSecrets(await response.text().catch(() => ''), service))
  const fatal = HOPELESS.includes(status)
  const remedy = hint ?? (fatal ? 'Check its apiKey and its credit.' : status === 404 ? 'Check its url.' : '')
  // Behind a gateway that gave up, the service may finish and charge, and would again for each retry.
  const worked = status === 504 || status === 524
  const passing = !worked && (status === 429 || status >= 500)
  return new ServiceError(service, `answered ${status}: ${said}. ${remedy}`.trim(), { worked, passing, fatal })
}

/** Runs `work` with a signal that also ends it after a time. Whatever else goes wrong becomes a `ServiceError`. */
export async function within<Value>(
  service: Service,
  seconds: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const timeout = new AbortController()
  const timer = setTimeout(() => timeout.abort(), seconds * 1000)
  try {
    return await work(AbortSignal.any([outer, timeout.signal]))
  } catch (error) {
    outer.throwIfAborted()
    if (timeout.signal.aborted) throw new ServiceError(service, `gave no answer in ${seconds} s.`, { worked: true })
    if (error instanceof ServiceError) throw error
    throw new ServiceError(service, `gave an answer that cannot be read: ${quote(messageOf(error))}.`, { worked: true })
  } finally {
    clearTimeout(timer)
  }
}

/** Repeats work that has no effects while its fault may pass. */
export async function persisting<Value>(signal: AbortSignal, work: () => Promise<Value>): Promise<Value> {
  for (const wait of WAITS_MS) {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof ServiceError && error.facts.passing)) throw error
      await sleep(wait, signal)
    }
  }
  return work()
}
