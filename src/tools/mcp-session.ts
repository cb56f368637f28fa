// The connection to a remote MCP server, through the official SDK, in whichever revision of MCP the server speaks.
import {
  Client,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  StreamableHTTPClientTransport,
  UnsupportedProtocolVersionError,
} from '@modelcontextprotocol/client'
import { version } from '../../package.json'
import { oneOf } from '../core/errors.ts'
import { callService, retryTransient, ServiceError, sendToService, statusErrorOf, type ToolService } from './service.ts'

const CLOSE_TIMEOUT_MS = 2000
const MAX_LIST_PAGES = 20

const NOT_STREAMABLE = 'Give the address of its Streamable HTTP transport, which often ends in /mcp.'

interface Session {
  client: Client
  transport: StreamableHTTPClientTransport
}

function transportTo(service: ToolService): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL(service.url), {
    async fetch(url, init = {}) {
      // The SDK would hold a stream open for the server's own requests, which we do not accept.
      const listens = init.method === 'GET' && !new Headers(init.headers).has('last-event-id')
      return listens ? new Response(null, { status: 405 }) : sendToService(service, url, init)
    },
  })
}

/** Throws an error of the SDK's as a `ServiceError`, where it says what to do or whether to retry and bill. */
async function rethrow(service: ToolService, error: unknown): Promise<never> {
  if (error instanceof SdkHttpError) {
    const { status, text } = error.data
    const hint = [404, 405].includes(status) ? NOT_STREAMABLE : undefined
    throw await statusErrorOf(service, new Response(String(text ?? ''), { status }), hint)
  }
  if (error instanceof UnsupportedProtocolVersionError) {
    const problem = `is too new: it speaks only MCP ${oneOf(error.supported)}. Upgrade Rostrum, or have it accept ${error.requested}.`
    throw new ServiceError(service, problem)
  }
  if (error instanceof SdkError && error.code === SdkErrorCode.ListPaginationExceeded) {
    throw new ServiceError(service, `lists over ${MAX_LIST_PAGES} pages of tools.`)
  }
  throw error instanceof SdkError && error.cause instanceof ServiceError ? error.cause : error
}

/** The SDK takes a 4xx for an older server's answer to `server/discover`, but not a 500 or a reply that is no JSON-RPC. */
function mayPredateDiscovery(error: unknown): boolean {
  if (!(error instanceof SdkError) || error.code !== SdkErrorCode.EraNegotiationFailed) return false
  return error instanceof SdkHttpError ? error.status === 500 : !(error.cause instanceof ServiceError)
}

/** `auto` asks `server/discover`, of revision 2026-07-28, and else sends `initialize`. `legacy` sends only that. */
async function connect(service: ToolService, signal: AbortSignal, mode: 'auto' | 'legacy'): Promise<Session> {
  const client = new Client(
    { name: 'rostrum', version },
    { versionNegotiation: { mode }, listMaxPages: MAX_LIST_PAGES },
  )
  const transport = transportTo(service)
  try {
    await client.connect(transport, { signal })
    return { client, transport }
  } catch (error) {
    signal.throwIfAborted()
    return mode === 'auto' && mayPredateDiscovery(error) ? connect(service, signal, 'legacy') : rethrow(service, error)
  }
}

/** Runs `work` in a session of its own, so that episodes share no state. */
export function withSession<Value>(
  service: ToolService,
  seconds: number,
  outer: AbortSignal,
  work: (client: Client, signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  return callService(service, seconds, outer, async (signal) => {
    const { client, transport } = await retryTransient(signal, () => connect(service, signal, 'auto'))
    try {
      return await work(client, signal).catch((error: unknown) => rethrow(service, error))
    } finally {
      const timer = setTimeout(() => transport.close(), CLOSE_TIMEOUT_MS)
      await transport.terminateSession().catch(() => undefined)
      clearTimeout(timer)
      await client.close()
    }
  })
}
