import { type Fields, fieldsOf } from '../../../core/json.ts'
import type { Message } from '../../../core/messages.ts'
import type { ChatRequest } from '../../model.ts'
import { BOOKKEEPING_PARAMS, SAMPLING_PARAMS } from '../../params.ts'
import type { Adaptations, BodyOptions } from '../protocol.ts'
import { SEPARATED } from './choice.ts'

export const DROPPED = 'dropped'

/** Values that mean the same as leaving the parameter out. */
const DEFAULTS = new Map<string, unknown>([
  ['tool_choice', 'auto'],
  ['parallel_tool_calls', true],
  ['n', 1],
])

/** Whether a request asks the same question without this parameter. One that is unknown here may well change it. */
export function isDroppable(name: string, value: unknown): boolean {
  if (SAMPLING_PARAMS.has(name) || BOOKKEEPING_PARAMS.has(name) || name === 'service_tier') return true
  return value === null || value === DEFAULTS.get(name)
}

/** Servers refuse a sampling parameter beside these, and take it without them. */
const CONFLICTING_PARAMS = ['temperature', 'top_p', 'reasoning_effort', 'reasoning', 'thinking']

/** The name under which a change to this parameter is remembered, so that it applies to requests like this one alone. */
export function adaptationKey(name: string, request: Fields): string {
  if (!SAMPLING_PARAMS.has(name) || name === 'seed') return name
  const present = CONFLICTING_PARAMS.filter((other) => other !== name && (request[other] ?? 'none') !== 'none')
  return [name, ...present].join('+')
}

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

export function buildBody(request: ChatRequest, options: BodyOptions): { body: Fields; repairs: Set<string> } {
  const { model, stream, cap, capName, adaptations } = options
  const { messages, tools, max_tokens: _cap, max_completion_tokens: _newerCap, stream_options, ...params } = request
  if (cap !== undefined) params[capName] = cap
  if (stream) params.stream = true
  if (stream && !adaptations.stream) params.stream_options = { ...fieldsOf(stream_options), include_usage: true }

  const repairs = new Set<string>()
  const adapted = Object.entries(params).flatMap(([name, value]) => {
    const key = adaptationKey(name, request)
    const stored = Object.hasOwn(adaptations, key) ? adaptations[key] : undefined
    const change = stored === DROPPED && !isDroppable(name, value) ? undefined : stored
    if (change) repairs.add(change === DROPPED ? `dropped_${name}` : `renamed_${name}`)
    return change === DROPPED ? [] : [[change ?? name, value]]
  })
  const body = {
    ...Object.fromEntries(adapted),
    model,
    messages: messages.map((message) => adaptMessage(message, adaptations, repairs)),
    // Several servers refuse an empty list of tools.
    ...(tools?.length ? { tools } : {}),
  }
  return { body, repairs }
}
