// A remote MCP server, through the official SDK. Each call has a session of its own, so episodes share no state.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { type CallToolResult, type ContentBlock, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js'
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/cfworker'
import { version } from '../../package.json'
import { isTooDeep } from '../core/json.ts'
import { redactKey } from '../core/redact.ts'
import { callService, retryTransient, ServiceError, sendToService, statusErrorOf, type ToolService } from './service.ts'
import type { ToolFunction } from './tool.ts'
import { type ToolOutput, toolError, truncateText } from './tool.ts'

const LIST_SECONDS = 30
const CALL_SECONDS = 300
const CLOSE_TIMEOUT_MS = 2000
const MAX_PAGES = 20
const DESCRIPTION_LENGTH = 4000

const NOT_STREAMABLE = 'Give the address of its Streamable HTTP transport, which often ends in /mcp.'

function transportTo(service: ToolService): StreamableHTTPClientTransport {
  return new StreamableHTTPClientTransport(new URL(service.url), {
    async fetch(url, init = {}) {
      // The SDK would hold a stream open for the server's own requests, which we do not accept.
      const listens = init.method === 'GET' && !new Headers(init.headers).has('last-event-id')
      if (listens) return new Response(null, { status: 405 })
      const response = await sendToService(service, url, init)
      if (response.ok || init.method !== 'POST') return response
      throw await statusErrorOf(service, response, [404, 405].includes(response.status) ? NOT_STREAMABLE : undefined)
    },
  })
}

async function withSession<Value>(
  service: ToolService,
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
    const timer = setTimeout(() => transport.close(), CLOSE_TIMEOUT_MS)
    await transport.terminateSession().catch(() => undefined)
    clearTimeout(timer)
    await client.close()
  }
}

export function listFunctions(service: ToolService, outer: AbortSignal): Promise<ToolFunction[]> {
  async function list(client: Client, signal: AbortSignal): Promise<ToolFunction[]> {
    const listed: ToolFunction[] = []
    let cursor: string | undefined
    for (let page = 0; page < MAX_PAGES; page++) {
      const { tools, nextCursor } = await client.listTools({ cursor }, { signal })
      for (const { name, title, description = title ?? '', inputSchema } of tools) {
        // Gemini refuses a schema that names its dialect.
        const { $schema: _, ...parameters } = inputSchema
        if (isTooDeep(JSON.stringify(parameters)))
          throw new ServiceError(service, 'lists a schema that nests too deeply.')
        listed.push({
          name,
          description: redactKey(truncateText(description, DESCRIPTION_LENGTH), service),
          parameters,
        })
      }
      if (!nextCursor) return listed
      cursor = nextCursor
    }
    throw new ServiceError(service, `lists over ${MAX_PAGES} pages of tools.`)
  }
  return callService(service, LIST_SECONDS, outer, (signal) =>
    withSession(service, signal, (client) => list(client, signal)),
  )
}

function textOfBlock(block: ContentBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return block.uri
  if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : block.resource.uri
  return `[${block.mimeType}, left out]`
}

function outputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const text = content.map(textOfBlock).join('\n') || (structuredContent ? JSON.stringify(structuredContent) : 'Done.')
  return isError ? toolError(text) : { content: text }
}

/** A tool may have effects, so a call that has been sent is never sent again. */
export function callFunction(
  service: ToolService,
  call: { name: string; arguments: Record<string, unknown> },
  outer: AbortSignal,
): Promise<ToolOutput> {
  async function run(client: Client, signal: AbortSignal): Promise<ToolOutput> {
    try {
      const result = await client.callTool(call, undefined, { signal, timeout: CALL_SECONDS * 1000 })
      return outputOf(result as CallToolResult)
    } catch (error) {
      if (error instanceof McpError && error.code === ErrorCode.InvalidParams) return toolError(error.message)
      throw error
    }
  }
  return callService(service, CALL_SECONDS, outer, async (signal) => {
    const output = await withSession(service, signal, (client) => run(client, signal))
    return { ...output, content: redactKey(output.content, service) }
  })
}
