import type { FunctionTool, ResponseCreateParamsBase, Tool } from 'openai/resources/responses/responses'
import { fieldsOf } from '../../../core/json.ts'
import type { ToolDefinition } from '../../../core/messages.ts'
import type { ChatRequest } from '../../model.ts'
import { outputCapOf } from '../../params.ts'
import { adaptParams } from '../adapt.ts'
import { CHAT_ONLY, type ChatRules, translateParams } from '../chat-params.ts'
import { omit, translateFields } from '../fields.ts'
import { conversationOptions, originalIn } from '../original.ts'
import type { BodyOptions, BuiltRequest } from '../protocol.ts'
import { inputOf } from './conversation.ts'

const ENCRYPTED_REASONING = 'reasoning.encrypted_content'

/** OpenAI takes these on chat completions alone. Other servers take them on Responses too. */
const CHAT_SAMPLING = ['seed', 'frequency_penalty', 'presence_penalty']

/** OpenAI refuses a lower cap on Responses. */
const MIN_OUTPUT_CAP = 16

function toolOf(tool: ToolDefinition): Tool {
  // The provider's own tools have no chat form, so they are given in its own.
  if (tool.type !== 'function') return tool as object as Tool
  const { parameters = { type: 'object', properties: {} }, strict, ...named } = fieldsOf(tool.function)
  // Without the field, Responses turns strict mode on, and every optional argument becomes required.
  return { type: 'function', ...named, parameters, strict: strict ?? false } as FunctionTool
}

const RULES: ChatRules<ResponseCreateParamsBase> = {
  ...CHAT_ONLY,
  tools: (tools) => (tools.length > 0 ? { tools: (tools as ToolDefinition[]).map(toolOf) } : {}),
  tool_choice(choice) {
    if (typeof choice === 'string') return { tool_choice: choice }
    if (choice.type === 'function') return { tool_choice: { type: 'function', name: choice.function?.name } }
    if (choice.type !== 'allowed_tools' || !Array.isArray(choice.allowed_tools?.tools)) return undefined
    const tools = choice.allowed_tools.tools.map((tool) => ({ type: 'function', name: fieldsOf(tool?.function).name }))
    return { tool_choice: { type: 'allowed_tools', mode: choice.allowed_tools.mode, tools } }
  },
  stop: (stop) => (stop.length === 0 ? {} : undefined),
  response_format(format) {
    if (format.type !== 'json_schema') return { text: { format } }
    return { text: { format: { type: 'json_schema', strict: false, schema: {}, ...format.json_schema } } }
  },
  reasoning_effort: (effort) => ({ reasoning: { effort } }),
  verbosity: (verbosity) => ({ text: { verbosity } }),
  // OpenAI caches unasked.
  cache_control: omit,
}

/** Whether OpenAI would honour more of this chat request on chat completions. */
export function needsChatCompletions(request: ChatRequest): boolean {
  const hasChatOnlyPart = request.messages.some(
    ({ role, name, content }) =>
      (name && role !== 'tool') || (Array.isArray(content) && content.some(({ type }) => type === 'input_audio')),
  )
  if (hasChatOnlyPart || (outputCapOf(request) ?? MIN_OUTPUT_CAP) < MIN_OUTPUT_CAP) return true
  return CHAT_SAMPLING.some((name) => request[name]) || translateFields(request, RULES).refused.length > 0
}

export function buildBody(request: ChatRequest, options: BodyOptions): BuiltRequest {
  const { id, model, stream, cap, adaptations } = options
  const params = translateParams(request, RULES, 'responses', id)
  params.store ??= false
  // With nothing stored, reasoning can go back only if it came whole.
  if (params.store === false) params.include = [...new Set([params.include ?? [], ENCRYPTED_REASONING].flat())]
  if (stream) params.stream = true
  if (cap !== undefined) params.max_output_tokens = cap

  const repairs = new Set<string>()
  const input = inputOf(request.messages, conversationOptions('responses', request, options))
  const body = { ...adaptParams(params, request, adaptations, repairs), model, input }
  return { body, headers: originalIn('responses', request)?.headers, repairs }
}
