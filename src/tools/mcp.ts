// A remote MCP server, through the official SDK. Each call has a session of its own, so episodes share no state.
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { type CallToolResult, type ContentBlock, ErrorCode, McpError } from '@modelcontextprotocol/sdk/types.js'
import { CfWorkerJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/cfworker'
import { version } from '../../package.json'
import { isTooDeep } from '../core/json.ts'
import { redactKey } from '../core/redact.ts'
import { callService, retryTransient, ServiceError, sendToService, statusErrorOf, type ToolService } from './service.ts'
import { type ToolFunction, type ToolOutput, toolError, truncateText } from './tool.ts'

const LIST_SECONDS = 30
const CALL_SECONDS = 300
const CLOSE_TIMEOUT_MS = 2000
const MAX_PAGES = 20
const DESCRIPTION_LENGTH = 4000

const NOT_STREAMABLE = 'Give the address of its Streamable HTTP transport, which often ends in /mcp.'

type McpCall = Parameters<Client['callTool']>[0]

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

async function connect(service: ToolService, signal: AbortSignal): Promise<[Client, StreamableHTTPClientTransport]> {
  // The SDK's usual validator compiles code, which a Worker may not do.
  const client = new Client({ name: 'rostrum', version }, { jsonSchemaValidator: new CfWorkerJsonSchemaValidator() })
  const transport = transportTo(service)
  await client.connect(transport, { signal })
  return [client, transport]
}

function withSession<Value>(
  service: ToolService,
  seconds: number,
  outer: AbortSignal,
  work: (client: Client, signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  return callService(service, seconds, outer, async (signal) => {
    const [client, transport] = await retryTransient(signal, () => connect(service, signal))
    try {
      return await work(client, signal)
    } finally {
      const timer = setTimeout(() => transport.close(), CLOSE_TIMEOUT_MS)
      await transport.terminateSession().catch(() => undefined)
      clearTimeout(timer)
      await client.close()
    }
  })
}

export function listFunctions(service: ToolService, outer: AbortSignal): Promise<ToolFunction[]> {
  return withSession(service, LIST_SECONDS, outer, async (client, signal) => {
    const listed: ToolFunction[] = []
    let cursor: string | undefined
    for (let page = 0; page < MAX_PAGES; page++) {
      const { tools, nextCursor } = await client.listTools({ cursor }, { signal })
      for (const tool of tools) {
        // Gemini refuses a schema that names its dialect.
        const { $schema: _, ...parameters } = tool.inputSchema
        if (isTooDeep(JSON.stringify(parameters)))
          throw new ServiceError(service, 'lists a schema that nests too deeply.')
        const description = redactKey(truncateText(tool.description ?? tool.title ?? '', DESCRIPTION_LENGTH), service)
        listed.push({ name: tool.name, description, parameters })
      }
      if (!nextCursor) return listed
      cursor = nextCursor
    }
    throw new ServiceError(service, `lists over ${MAX_PAGES} pages of tools.`)
  })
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
export async function callFunction(service: ToolService, call: McpCall, outer: AbortSignal): Promise<ToolOutput> {
  const output = await withSession(service, CALL_SECONDS, outer, async (client, signal) => {
    try {
      const result = await client.callTool(call, undefined, { signal, timeout: CALL_SECONDS * 1000 })
      return outputOf(result as CallToolResult)
    } catch (error) {
      if (error instanceof McpError && error.code === ErrorCode.InvalidParams) return toolError(error.message)
      throw error
    }
  })
  return { ...output, content: redactKey(output.content, service) }
}
