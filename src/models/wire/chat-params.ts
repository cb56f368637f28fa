// What Responses and Messages share in translating a chat request's parameters.

import type { ChatCompletionCreateParamsBase } from 'openai/resources/chat/completions'
import type { Fields } from '../../core/json.ts'
import { type Message, ORIGINAL } from '../../core/messages.ts'
import type { ChatRequest } from '../model.ts'
import { type FieldRules, omit, overlay, refuse, translateFields } from './fields.ts'
import { describeTarget, originalIn, untranslatableError } from './original.ts'
import type { ProtocolName } from './routes.ts'

/** Fields of Responses and Messages with which a chat request would reach past its messages, or its cap, to what no budget has counted. */
const UNMETERED = [
  'input',
  'instructions',
  'system',
  'prompt',
  'conversation',
  'previous_response_id',
  'thread',
  'background',
  'max_output_tokens',
]

export type ChatRules<To> = FieldRules<ChatCompletionCreateParamsBase & { cache_control: object }, To>

/** What neither protocol takes from a chat request, except at a value that asks for nothing. */
export const CHAT_ONLY: ChatRules<object> = {
  n: (n) => (n === 1 ? {} : undefined),
  logprobs: (wanted) => (wanted ? undefined : {}),
  logit_bias: (bias) => (Object.keys(bias).length === 0 ? {} : undefined),
  modalities: (modalities) => (String(modalities) === 'text' ? {} : undefined),
  audio: refuse,
  prediction: refuse,
  functions: refuse,
  function_call: refuse,
  web_search_options: refuse,
  ...Object.fromEntries(UNMETERED.map((name) => [name, refuse])),
  messages: omit,
  max_tokens: omit,
  max_completion_tokens: omit,
  stream_options: omit,
}

/**
 * A request's parameters in a server's protocol. Those without a rule go as they are, for the server to judge. If the
 * client speaks that protocol too, only the model's own `params` are translated, under the client's fields.
 */
export function translateParams<To>(
  request: ChatRequest,
  rules: ChatRules<To>,
  protocol: ProtocolName,
  id: string,
): Fields {
  const original = originalIn(protocol, request)
  const params = original
    ? Object.fromEntries(Object.entries(request).filter(([name]) => !original.translated.includes(name)))
    : request
  const { fields, refused } = translateFields(params, rules)
  const [param] = refused
  if (param === undefined) return original ? overlay(fields, original.fields) : fields
  const what = request[ORIGINAL] && !original ? 'as chat completions names it' : undefined
  throw untranslatableError({ param, what }, describeTarget(id, protocol))
}

/** Neither protocol has a field for who is speaking, so a user's name opens the message. */
export function withSpeaker(message: Message): Message {
  const { role, name, content } = message
  if (role !== 'user' || typeof name !== 'string' || !name) return message
  return {
    ...message,
    content: Array.isArray(content) ? [{ type: 'text', text: `${name}:` }, ...content] : `${name}: ${content ?? ''}`,
  }
}
