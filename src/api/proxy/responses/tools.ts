// Chat completions has only functions with flat names. A namespace becomes a prefix, and a custom tool a function that
// takes its text.

import type { CustomTool, FunctionTool, Tool } from 'openai/resources/responses/responses'
import { hashText } from '../../../core/hash.ts'
import type { ToolDefinition } from '../../../core/messages.ts'
import type { OriginalRequest } from '../../../models/wire/original.ts'
import { markUnknownFields } from '../translation/translation.ts'

/** The client's own name for a function that the model sees. */
export interface DeclaredTool {
  name: string
  namespace?: string | undefined
  isCustom: boolean
}

export interface Toolset {
  definitions: ToolDefinition[]
  declared: Map<string, DeclaredTool>
}

const MAX_NAME_LENGTH = 64

/** These last two concern when a definition is loaded, and what the client's function returns. */
const TOOL_FIELDS = ['type', 'name', 'description', 'parameters', 'strict', 'format', 'defer_loading', 'output_schema']

const CODEX_REMEDY = 'Drop it (in Codex, set web_search = "disabled")'

export function flatName(name: string, namespace?: string | null): string {
  if (!namespace) return name
  const joined = `${namespace}__${name}`
  if (joined.length <= MAX_NAME_LENGTH) return joined
  return `${hashText(joined).toString(36)}_${joined.slice(-(MAX_NAME_LENGTH - 8))}`
}

function customParameters({ format }: CustomTool): Record<string, unknown> {
  const grammar = format?.type === 'grammar' ? ` It follows this ${format.syntax} grammar:\n${format.definition}` : ''
  const input = { type: 'string', description: `The tool's whole input, as plain text.${grammar}` }
  return { type: 'object', properties: { input }, required: ['input'] }
}

function definitionOf(tool: FunctionTool | CustomTool, name: string, about: string | undefined): ToolDefinition {
  const description = [about, tool.description].filter(Boolean).join('\n\n')
  const parameters = tool.type === 'custom' ? customParameters(tool) : tool.parameters
  const strict = tool.type === 'function' && tool.strict
  return {
    type: 'function',
    function: {
      name,
      ...(description && { description }),
      ...(parameters && { parameters }),
      ...(strict && { strict }),
    },
  }
}

/** Adds a list of tools, which stands at `at` in the request. */
export function addTools(
  toolset: Toolset,
  tools: Tool[],
  at: string,
  original: OriginalRequest,
  group?: { name: string; description?: string },
): void {
  for (const [index, tool] of tools.entries()) {
    const param = `${at}[${index}]`
    if (tool.type === 'namespace' && !group) addTools(toolset, tool.tools as Tool[], `${param}.tools`, original, tool)
    else if (tool.type === 'function' || tool.type === 'custom') {
      const name = flatName(tool.name, group?.name)
      if (toolset.declared.has(name)) original.untranslatable ??= { param, what: `a second tool named ${name}` }
      markUnknownFields(original, tool, TOOL_FIELDS, param)
      toolset.declared.set(name, { name: tool.name, namespace: group?.name, isCustom: tool.type === 'custom' })
      toolset.definitions.push(definitionOf(tool, name, group?.description))
    } else {
      const remedy = tool.type === 'web_search' ? CODEX_REMEDY : undefined
      original.untranslatable ??= { param, what: `OpenAI's own tool ${tool.type}`, remedy }
      toolset.definitions.push(tool as object as ToolDefinition)
    }
  }
}
