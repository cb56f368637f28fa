import type {
  MessageCreateParamsBase,
  OutputConfig,
  Tool,
  ToolChoice,
  ToolUnion,
} from '@anthropic-ai/sdk/resources/messages'
import type { ChatCompletionToolChoiceOption } from 'openai/resources/chat/completions'
import { type Fields, fieldsOf } from '../../../core/json.ts'
import type { ToolDefinition } from '../../../core/messages.ts'
import type { ChatRequest } from '../../model.ts'
import { adaptParams, DROPPED, dropRefusedParam, isRefusal } from '../adapt.ts'
import { CHAT_ONLY, type ChatRules, translateParams } from '../chat-params.ts'
import type { Failure } from '../failure.ts'
import { omit, refuse } from '../fields.ts'
import { conversationOptions, originalIn } from '../original.ts'
import { CACHE_MARK, cacheScopeOf, markOf, withLastMarked } from '../prompt-cache.ts'
import type { Adaptations, BodyOptions, BuiltRequest } from '../protocol.ts'
import { conversationOf } from './conversation.ts'

export const VERSION_HEADER = { 'anthropic-version': '2023-06-01' }

/** Messages needs an output cap. Every Claude from 4 on takes this one, and a server that does not says what it takes. */
const REQUIRED_CAP = 32_000

/** The thinking budget that stands for each effort, where one side of a translation has no efforts. */
export const THINKING_BUDGETS = { low: 2048, medium: 8192, high: 16_384, xhigh: 32_768, max: 65_536 }
const MIN_THINKING_BUDGET = 1024

function toolOf(tool: ToolDefinition): ToolUnion {
  // The provider's own tools have no chat form, so they are given in its own.
  if (tool.type !== 'function') return tool as object as ToolUnion
  const { name, description, parameters, strict } = fieldsOf(tool.function)
  const input_schema = { type: 'object', ...fieldsOf(parameters) }
  return {
    ...({ name, description, input_schema } as Tool),
    ...(strict === true && { strict }),
    ...markOf({ ...tool }),
  }
}

function toolChoiceOf(choice: ChatCompletionToolChoiceOption): ToolChoice | undefined {
  if (choice === 'auto' || choice === 'none') return { type: choice }
  if (choice === 'required') return { type: 'any' }
  return choice.type === 'function' ? { type: 'tool', name: choice.function?.name } : undefined
}

const RULES: ChatRules<MessageCreateParamsBase> = {
  ...CHAT_ONLY,
  tools: (tools) => (tools.length > 0 ? { tools: (tools as ToolDefinition[]).map(toolOf) } : {}),
  tool_choice(choice) {
    const tool_choice = toolChoiceOf(choice)
    return tool_choice && { tool_choice }
  },
  // It is part of `tool_choice` here: see `buildBody`.
  parallel_tool_calls: omit,
  stop: (stop) => ({ stop_sequences: [stop].flat() }),
  response_format(format) {
    if (format.type === 'text') return {}
    const schema = format.type === 'json_schema' && format.json_schema?.schema
    if (!schema) return undefined
    const { description } = format.json_schema
    return {
      output_config: { format: { type: 'json_schema', schema: { ...(description && { description }), ...schema } } },
    }
  },
  reasoning_effort(given) {
    if (given === 'none') return { thinking: { type: 'disabled' } }
    const effort = (given === 'minimal' ? 'low' : given) as OutputConfig['effort']
    return { thinking: { type: 'adaptive' }, output_config: { effort } }
  },
  service_tier: (tier) =>
    tier === 'auto' || tier === 'default' ? { service_tier: tier === 'auto' ? tier : 'standard_only' } : undefined,
  verbosity: (verbosity) => (verbosity === 'medium' ? {} : undefined),
  top_logprobs: refuse,
  user: (user_id) => ({ metadata: { user_id } }),
  safety_identifier: (user_id) => ({ metadata: { user_id } }),
  // These concern OpenAI's own records and its cache.
  store: omit,
  prompt_cache_key: omit,
  prompt_cache_retention: omit,
}

/** Claude before 4.6 takes a budget in place of an effort. Half of the cap is left for the answer. */
function withThinkingBudget({ output_config, ...params }: Fields, cap: number): Fields {
  const { effort, ...config } = fieldsOf(output_config)
  const wanted = THINKING_BUDGETS[effort as keyof typeof THINKING_BUDGETS] ?? THINKING_BUDGETS.medium
  const budget_tokens = Math.max(MIN_THINKING_BUDGET, Math.min(wanted, Math.floor(cap / 2)))
  const thinking = { type: 'enabled', budget_tokens }
  return { ...params, thinking, ...(Object.keys(config).length > 0 && { output_config: config }) }
}

/** Whether the body asks for adaptive thinking because of a `reasoning_effort`, and not in the caller's own words. */
function hasTranslatedEffort(request: ChatRequest, body: Fields): boolean {
  const isCallers = request.thinking !== undefined || originalIn('messages', request)?.fields.thinking !== undefined
  return !isCallers && fieldsOf(body.thinking).type === 'adaptive'
}

export function buildBody(request: ChatRequest, options: BodyOptions): BuiltRequest {
  const { id, model, stream, adaptations } = options
  const original = originalIn('messages', request)
  const repairs = new Set<string>()
  const cap = original?.fields.max_tokens === 0 ? 0 : (options.cap ?? Number(adaptations.required_cap ?? REQUIRED_CAP))

  let params = translateParams(request, RULES, 'messages', id)
  if (!params.tools && !original) delete params.tool_choice
  else if (request.parallel_tool_calls === false && params.tools && !original && request.tool_choice !== 'none') {
    params.tool_choice = { type: 'auto', ...fieldsOf(params.tool_choice), disable_parallel_tool_use: true }
  }
  // Chat completions goes up to 2, and Anthropic's own chat endpoint lowers it in the same way.
  if (!original && Number(params.temperature) > 1) {
    params.temperature = 1
    repairs.add('capped_temperature')
  }
  if (adaptations['thinking.adaptive'] && hasTranslatedEffort(request, params)) {
    params = withThinkingBudget(params, cap)
    repairs.add('effort_as_budget')
  }
  const { system, turns } = conversationOf(
    request.messages,
    conversationOptions('messages', request, options),
    /claude/i.test(model),
  )
  const cacheScope = cacheScopeOf(request, options)
  // A mark after the instructions lets other conversations share them, which one at the end alone does not.
  if (system.length > 0) params.system = cacheScope ? withLastMarked(system) : system
  if (cacheScope === 'conversation') params.cache_control = CACHE_MARK
  if (stream) params.stream = true

  const body = { ...adaptParams(params, request, adaptations, repairs), model, max_tokens: cap, messages: turns }
  return { body, headers: { ...VERSION_HEADER, ...original?.headers }, repairs }
}

export function adaptationFor(failure: Failure, body: Fields, request: ChatRequest): Adaptations | undefined {
  const { kind, serverMessage } = failure
  const [, mostTokens] = /max_tokens: \d+ > (\d+)/.exec(serverMessage) ?? []
  if (kind === 'output_cap' && mostTokens)
    return body.max_tokens === REQUIRED_CAP ? { required_cap: mostTokens } : undefined
  const refusesEffort = /adaptive|(not support|unsupported).{0,20}effort (param|on|for)|output_config\.effort: extra/i
  if (kind === 'request' && hasTranslatedEffort(request, body) && refusesEffort.test(serverMessage)) {
    return { 'thinking.adaptive': 'budget' }
  }
  if (isRefusal(failure) && serverMessage.includes('cache_control')) return { cache_control: DROPPED }
  return dropRefusedParam(failure, body, request)
}
