import type {
  BetaJSONOutputFormat,
  BetaThinkingConfigParam,
  BetaTool,
  BetaToolUnion,
  MessageCreateParamsNonStreaming,
} from '@anthropic-ai/sdk/resources/beta/messages'
import type { ReasoningEffort, ResponseFormatJSONSchema } from 'openai/resources/shared'
import type { ToolDefinition } from '../../../core/messages.ts'
import type { ChatRequest } from '../../../models/model.ts'
import { omit } from '../../../models/wire/fields.ts'
import { THINKING_BUDGETS } from '../../../models/wire/messages/request.ts'
import type { OriginalRequest } from '../../../models/wire/original.ts'
import {
  addedMessage,
  type ClientRules,
  finishTranslation,
  markUnknownFields,
  shortUserId,
  startOriginal,
  translateClientFields,
} from '../translation/translation.ts'
import { contentOf, messagesOf, noteMark } from './conversation.ts'
import type { CountTokensBody } from './schema.ts'

const TOOL_FIELDS = [
  ...['type', 'name', 'description', 'input_schema', 'strict', 'input_examples', 'cache_control'],
  // These concern when a definition is loaded and how its input is streamed.
  ...['defer_loading', 'eager_input_streaming'],
]

function toolOf(tool: BetaToolUnion, index: number, original: OriginalRequest): ToolDefinition {
  const mark = noteMark(tool, original)
  if (tool.type && tool.type !== 'custom') {
    original.untranslatable ??= { param: `tools[${index}]`, what: `Anthropic's own tool ${tool.type}` }
    return tool as object as ToolDefinition
  }
  markUnknownFields(original, tool, TOOL_FIELDS, `tools[${index}]`)
  const { name, description, input_schema, strict, input_examples } = tool as BetaTool
  const examples = input_examples && `Examples of its input: ${JSON.stringify(input_examples)}`
  const described = [description, examples].filter(Boolean).join('\n\n')
  const definition = {
    name,
    ...(described && { description: described }),
    parameters: input_schema,
    ...(strict && { strict }),
  }
  return { type: 'function', function: definition, ...mark }
}

function responseFormatOf({ schema }: BetaJSONOutputFormat): ResponseFormatJSONSchema {
  return { type: 'json_schema', json_schema: { name: 'output', schema } }
}

/** The effort that a thinking budget comes closest to. Past `high`, few models would take it. */
function effortOf(thinking: BetaThinkingConfigParam): ReasoningEffort | undefined {
  if (thinking.type !== 'enabled') return thinking.type === 'disabled' ? 'none' : undefined
  if (thinking.budget_tokens >= THINKING_BUDGETS.high) return 'high'
  return thinking.budget_tokens > 2 * THINKING_BUDGETS.low ? 'medium' : 'low'
}

/** The SDK has dropped these from its types, and clients still send them. */
type Sampling = Record<'temperature' | 'top_p' | 'top_k', number>

const RULES: ClientRules<MessageCreateParamsNonStreaming & Sampling> = {
  system: omit,
  tools: omit,
  temperature: (temperature) => ({ temperature }),
  top_p: (top_p) => ({ top_p }),
  top_k: (top_k) => ({ top_k }),
  stop_sequences: (stop) => (stop.length > 0 ? { stop } : {}),
  metadata: ({ user_id }) => (user_id ? { user: shortUserId(user_id) } : {}),
  cache_control: (cache_control) => ({ cache_control }),
  service_tier: omit,
  speed: (speed) => (speed === 'standard' ? {} : undefined),
  tool_choice(choice) {
    if (choice.type === 'none') return { tool_choice: 'none' }
    const serial = choice.disable_parallel_tool_use && { parallel_tool_calls: false }
    if (choice.type === 'tool') return { tool_choice: { type: 'function', function: { name: choice.name } }, ...serial }
    if (choice.type === 'any') return { tool_choice: 'required', ...serial }
    return choice.type === 'auto' ? { tool_choice: 'auto', ...serial } : undefined
  },
  // Adaptive thinking is what other models do unasked. The effort is set in `readRequest`.
  thinking: ({ type }) => (['adaptive', 'enabled', 'disabled'].includes(type) ? {} : undefined),
  output_format: (format) => ({ response_format: responseFormatOf(format) }),
  output_config({ effort: _, format, ...others }) {
    if (Object.values(others).some((value) => value !== null)) return undefined
    return format ? { response_format: responseFormatOf(format) } : {}
  },
  // Claude Code asks to clear no thinking, which is what happens anyway.
  context_management: ({ edits }) =>
    (edits ?? []).every((edit) => edit.type === 'clear_thinking_20251015' && edit.keep === 'all') ? {} : undefined,
}

export function readRequest(body: CountTokensBody, headers: Headers): ChatRequest {
  const {
    model,
    messages,
    max_tokens,
    stream: _stream,
    preferences: _preferences,
    constraints: _constraints,
    ...fields
  } = body
  const { system, tools, thinking, output_config } = fields as Partial<MessageCreateParamsNonStreaming>
  // A cap of 0 only fills Claude's cache, so it stays among the fields that no other protocol has.
  const original = startOriginal('messages', max_tokens === 0 ? { ...fields, max_tokens } : fields, headers)
  const params = translateClientFields(original, RULES)
  noteMark(fields, original)

  const ofThinking = thinking ? effortOf(thinking) : undefined
  const effort = ofThinking === 'none' ? ofThinking : (output_config?.effort ?? ofThinking)
  const instructions = system?.length ? [addedMessage('system', contentOf(system, 'system', original))] : []
  return finishTranslation(original, {
    ...params,
    messages: [...instructions, ...messagesOf(messages, original, model)],
    ...(tools?.length && { tools: tools.map((tool, index) => toolOf(tool, index, original)) }),
    ...(effort && { reasoning_effort: effort }),
    ...(max_tokens !== undefined && { max_tokens: max_tokens || 1 }),
  })
}
