// Lists and calls the tools of a remote MCP server.
import {
  type CallToolRequestParams,
  type CallToolResult,
  type ContentBlock,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/client'
import { isTooDeep } from '../core/json.ts'
import { redactKey } from '../core/redact.ts'
import { withSession } from './mcp-session.ts'
import { ServiceError, type ToolService } from './service.ts'
import { type ToolFunction, type ToolOutput, toolError, truncateText } from './tool.ts'

const LIST_SECONDS = 30
const CALL_SECONDS = 300
const DESCRIPTION_LENGTH = 4000

export function listFunctions(service: ToolService, outer: AbortSignal): Promise<ToolFunction[]> {
  return withSession(service, LIST_SECONDS, outer, async (client, signal) => {
    const { tools } = await client.listTools(undefined, { signal })
    return tools.map((tool) => {
      // Gemini refuses a schema that names its dialect.
      const { $schema: _, ...parameters } = tool.inputSchema
      if (isTooDeep(JSON.stringify(parameters)))
        throw new ServiceError(service, 'lists a schema that nests too deeply.')
      const description = redactKey(truncateText(tool.description ?? tool.title ?? '', DESCRIPTION_LENGTH), service)
      return { name: tool.name, description, parameters }
    })
  })
}

function textOfBlock(block: ContentBlock): string {
  if (block.type === 'text') return block.text
  if (block.type === 'resource_link') return block.uri
  if (block.type === 'resource') return 'text' in block.resource ? block.resource.text : block.resource.uri
  return `[${block.mimeType}, left out]`
}

function outputOf({ content, structuredContent, isError }: CallToolResult): ToolOutput {
  const text = content.map(textOfBlock).join('\n') || (JSON.stringify(structuredContent) ?? 'Done.')
  return isError ? toolError(text) : { content: text }
}

/** A tool may have effects, so a call that has been sent is never sent again. */
export async function callFunction(
  service: ToolService,
  call: CallToolRequestParams,
  outer: AbortSignal,
): Promise<ToolOutput> {
  const output = await withSession(service, CALL_SECONDS, outer, async (client, signal) => {
    try {
      return outputOf(await client.callTool(call, { signal, timeout: CALL_SECONDS * 1000 }))
    } catch (error) {
      if (error instanceof ProtocolError && error.code === ProtocolErrorCode.InvalidParams)
        return toolError(error.message)
      throw error
    }
  })
  return { ...output, content: redactKey(output.content, service) }
}
