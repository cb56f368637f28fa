import { type Fields, fieldsOf } from '../../../core/json.ts'
import { type Message, ORIGINAL, textOf } from '../../../core/messages.ts'
import type { ChatRequest } from '../../model.ts'
import { adaptParams, DROPPED } from '../adapt.ts'
import { CACHE_MARK, cacheScopeOf, withLastMarked } from '../prompt-cache.ts'
import type { Adaptations, BodyOptions, BuiltRequest } from '../protocol.ts'
import { SEPARATED } from './choice.ts'
import { inPlainestForm } from './plain-form.ts'

/** OpenRouter's names for Claude, which other gateways share. */
const CLAUDE = /^~?anthropic\/claude/

/** The fields of a message that hold what was said. Others, such as reasoning state, may be dropped. */
export const ESSENTIAL_IN_MESSAGES: ReadonlySet<string> = new Set([
  ...['role', 'content', 'tool_calls', 'tool_call_id', 'function_call'],
  ...['audio', 'images', 'prefix', 'partial'],
])

function adaptMessage(message: Message, adaptations: Adaptations, repairs: Set<string>): Fields {
  const adapted: Fields = { ...message }
  if (message[SEPARATED]) delete adapted.reasoning_content
  for (const name of Object.keys(adapted)) {
    if (name.startsWith('rostrum_')) delete adapted[name]
    if (adaptations[`messages.${name}`] !== DROPPED || ESSENTIAL_IN_MESSAGES.has(name)) continue
    delete adapted[name]
    repairs.add(`dropped_${name}`)
  }
  // Twice, since a server may take neither `developer` nor the `system` that stands in for it.
  for (const role of ['developer', 'system']) {
    const replacement = adaptations[`role.${role}`]
    if (adapted.role !== role || !replacement) continue
    adapted.role = replacement
    repairs.add(`renamed_${role}_role`)
  }
  return adapted
}

function withCachedInstructions(messages: Message[]): Message[] {
  const [first, ...rest] = messages
  if (first?.role !== 'system' || !textOf(first)) return messages
  const parts = Array.isArray(first.content) ? first.content : [{ type: 'text', text: textOf(first) }]
  return [{ ...first, content: withLastMarked(parts) }, ...rest]
}

export function buildBody(given: ChatRequest, options: BodyOptions): BuiltRequest {
  const { model, stream, cap, capName, adaptations } = options
  const isClaude = CLAUDE.test(model)
  const request = given[ORIGINAL] && !isClaude ? inPlainestForm(given) : given
  const { messages, tools, max_tokens: _cap, max_completion_tokens: _newerCap, stream_options, ...params } = request
  const cacheScope = isClaude ? cacheScopeOf(request, options) : undefined
  if (cacheScope === 'conversation') params.cache_control = CACHE_MARK
  if (params.cache_control === null) delete params.cache_control
  if (cap !== undefined) params[capName] = cap
  if (stream) params.stream = true
  if (stream && !adaptations.stream) params.stream_options = { ...fieldsOf(stream_options), include_usage: true }

  const repairs = new Set<string>()
  const marked = cacheScope ? withCachedInstructions(messages) : messages
  const body = {
    ...adaptParams(params, request, adaptations, repairs),
    model,
    messages: marked.map((message) => adaptMessage(message, adaptations, repairs)),
    // Several servers refuse an empty list of tools.
    ...(tools?.length ? { tools } : {}),
  }
  return { body, repairs }
}
