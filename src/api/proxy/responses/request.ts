import type { ResponseCreateParamsBase } from 'openai/resources/responses/responses'
import { fieldsOf, stringOf } from '../../../core/json.ts'
import type { ChatRequest } from '../../../models/model.ts'
import { omit } from '../../../models/wire/fields.ts'
import {
  addedMessage,
  type ClientRules,
  finishTranslation,
  startOriginal,
  translateClientFields,
} from '../translation/translation.ts'
import { messagesOf } from './conversation.ts'
import type { ResolvedInput } from './history.ts'
import type { ResponsesBody } from './schema.ts'
import { addTools, flatName, type Toolset } from './tools.ts'

function isEmpty(fields: object): boolean {
  return Object.values(fields).every((value) => value === null)
}

function chosenFunction(tool: object): { type: 'function'; function: { name: string } } {
  const { name, namespace } = fieldsOf(tool)
  return { type: 'function', function: { name: flatName(stringOf(name), stringOf(namespace)) } }
}

const RULES: ClientRules<ResponseCreateParamsBase & { client_metadata: object; max_tool_calls: number }> = {
  instructions: omit,
  tools: omit,
  temperature: (temperature) => ({ temperature }),
  top_p: (top_p) => ({ top_p }),
  parallel_tool_calls: (parallel_tool_calls) => ({ parallel_tool_calls }),
  service_tier: (service_tier) => ({ service_tier }),
  user: (user) => ({ user }),
  safety_identifier: (safety_identifier) => ({ safety_identifier }),
  prompt_cache_key: (prompt_cache_key) => ({ prompt_cache_key }),
  prompt_cache_retention: (prompt_cache_retention) => ({ prompt_cache_retention }),
  tool_choice(choice) {
    if (typeof choice === 'string') return { tool_choice: choice }
    if (choice.type === 'function' || choice.type === 'custom') return { tool_choice: chosenFunction(choice) }
    if (choice.type !== 'allowed_tools') return undefined
    const allowed_tools = { mode: choice.mode, tools: choice.tools.map(chosenFunction) }
    return { tool_choice: { type: 'allowed_tools', allowed_tools } }
  },
  text({ format, verbosity, ...others }) {
    if (!isEmpty(others)) return undefined
    const length = verbosity && { verbosity }
    if (!format || format.type === 'text') return { ...length }
    if (format.type !== 'json_schema') return { ...length, response_format: format }
    const { type, ...json_schema } = format
    return { ...length, response_format: { type, json_schema } }
  },
  // Whatever reasoning a model shows is its summary, and all of it goes back.
  reasoning({ effort, summary: _summary, generate_summary: _older, context: _context, ...others }) {
    if (!isEmpty(others)) return undefined
    return effort ? { reasoning_effort: effort } : {}
  },
  // The other things that it can name belong to OpenAI's own tools, which are refused themselves.
  include: (names) => (names.includes('message.output_text.logprobs') ? undefined : {}),
  max_tool_calls: omit,
  top_logprobs: (count) => (count === 0 ? {} : undefined),
  truncation: (truncation) => (truncation === 'disabled' ? {} : undefined),
  // These concern delivery, caching and the provider's records, and never reach a model.
  store: omit,
  background: omit,
  metadata: omit,
  client_metadata: omit,
  stream_options: omit,
  prompt_cache_options: omit,
}

export function readRequest(
  body: ResponsesBody,
  input: ResolvedInput,
  headers: Headers,
): { request: ChatRequest; toolset: Toolset } {
  const { model, max_output_tokens, input: _input, previous_response_id: _previous, ...sent } = body
  const { stream: _stream, preferences: _preferences, constraints: _constraints, ...fields } = sent
  const original = startOriginal('responses', fields, headers)
  const params = translateClientFields(original, RULES)
  original.isLinked = Boolean(fields.conversation || fields.prompt)

  const toolset: Toolset = { definitions: [], declared: new Map() }
  addTools(toolset, fields.tools ?? [], 'tools', original)
  const instructions = fields.instructions ? [addedMessage('system', fields.instructions)] : []
  const messages = [...instructions, ...messagesOf(input, toolset, original, model)]
  const request = finishTranslation(original, {
    ...params,
    messages,
    ...(toolset.definitions.length > 0 && { tools: toolset.definitions }),
    ...(max_output_tokens && { max_tokens: max_output_tokens }),
  })
  return { request, toolset }
}
