// A remote MCP server, through the official SDK. Each call has a session of its own, so episodes share no state.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { type CallToolResult, type ContentBlock, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js'
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/cfworker'
import { version } from '../../package.json'
import { isTooDeep } from '../core/json.ts'
import { redactKey } from '../core/redact.ts'
import { callService, retryTransient, type Service, ServiceError, send, statusErrorOf } from './service.ts'
import type { Listed } from './spec.ts'
import { clip, refusal, type ToolOutput } from './tool.ts'

const LIST_SECONDS = 30
const CALL_SECONDS = 300
const GOODBYE_MS = 2000
const MAX_PAGES = 20
const DESCRIPTION_LENGTH = 4000

const NOT_STREAMABLE = 'Give the address of its Streamable HTTP transport, which often ends in /mcp.'

function transportTo(service: Service): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL(service.url), {
    async fetch(url, init = {}) {
      // The SDK would hold a stream open for the server's own requests, and we take none.
      const listens = init.method === 'GET' && !new Headers(init.headers).has('last-event-id')
      if (listens) return new Response(null, { status: 405 })
      const response = await send(service, url, init)
      if (response.ok || init.method !== 'POST') return response
      throw await statusErrorOf(service, response, [404, 405].includes(response.status) ? NOT_STREAMABLE : undefined)
    },
  })
}

async function inSession<Value>(
  service: Service,
  signal: AbortSignal,
  work: (client: Client) => Promise<Value>,
): Promise<Value> {
  const { client, transport } = await retryTransient(signal, async () => {
    // The SDK's usual validator compiles code, which a Worker may not do.
    const client = new Client({ name: 'rostrum', version }, { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() })
    const transport = transportTo(service)
    await client.connect(transport, { signal })
    return { client, transport }
  })
  try {
    return await work(client)
  } finally {
    const timer = setTimeout(() => transport.close(), GOODBYE_MS)
    await transport.terminateSession().catch(() => undefined)
    clearTimeout(timer)
    await client.close()
  }
}

export function listFunctions(service: Service, outer: AbortSignal): Promise<Listed[]> {
  async function list(client: Client, signal: AbortSignal): Promise<Listed[]> {
    const listed: Listed[] = []
    let cursor: string | undefined
    for (let page = 0; page < MAX_PAGES; page++) {
      const { tools, nextCursor } = await client.listTools({ cursor }, { signal })
      for (const { name, title, description = title ?? '', inputSchema } of tools) {
        // Gemini refuses a schema that names its dialect.
        const { $schema: _, ...parameters } = inputSchema
        if (isTooDeep(JSON.stringify(parameters)))
          throw new ServiceError(service, 'lists a schema that nests too deeply.')
        listed.push({ name, description: redactKey(clip(description, DESCRIPTION_LENGTH), service), parameters })
      }
      if (!nextCursor) return listed
      cursor = nextCursor
    }
    throw new ServiceError(service, `lists over ${MAX_PAGES} pages of tools.`)
  }
  return callService(service, LIST_SECONDS, outer, (signal) =>
    inSession(service, signal, (client) => list(client, signal)),
  )
}

function wordsOf(block: ContentBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return block.uri
  if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : block.resource.uri
  return `[${block.mimeType}, left out]`
}

function outputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const text = content.map(wordsOf).join('\n') || (structuredContent ? JSON.stringify(structuredContent) : 'Done.')
  return isError ? refusal(text) : { content: text }
}

/** A tool may have effects, so a call that has been sent is never sent again. */
export function callFunction(
  service: Service,
  call: { name: string; arguments: Record<string, unknown> },
  outer: AbortSignal,
): Promise<ToolOutput> {
  async function run(client: Client, signal: AbortSignal): Promise<ToolOutput> {
    try {
      return outputOf(
        (await client.callTool(call, undefined, { signal, timeout: CALL_SECONDS * 1000 })) as CallToolResult,
      )
    } catch (error) {
      if (error instanceof McpError && error.code === ErrorCode.InvalidParams) return refusal(error.message)
      throw error
    }
  }
  return callService(service, CALL_SECONDS, outer, async (signal) => {
    const output = await inSession(service, signal, (client) => run(client, signal))
    return { ...output, content: redactKey(output.content, service) }
  })
}
