// What the translation of a client's request into chat completions notes on the way.

import type { ChatCompletionCreateParamsBase } from 'openai/resources/chat/completions'
import { fingerprint } from '../../../core/hash.ts'
import type { Fields } from '../../../core/json.ts'
import { type ContentPart, type Message, ORIGINAL } from '../../../core/messages.ts'
import type { ChatRequest } from '../../../models/model.ts'
import { type FieldRules, translateFields } from '../../../models/wire/fields.ts'
import type { OriginalRequest, Untranslatable } from '../../../models/wire/original.ts'
import { isProtocolHeader, type ProtocolName } from '../../../models/wire/routes.ts'

export type ClientRules<From> = FieldRules<
  From,
  ChatCompletionCreateParamsBase & { top_k: number; cache_control: object }
>

/** Starts the original of a request. `fields` is its body without its conversation, its cap and Rostrum's own fields. */
export function startOriginal(protocol: ProtocolName, fields: Fields, all: Headers): OriginalRequest {
  const headers = Object.fromEntries([...all].filter(([name]) => isProtocolHeader(name)))
  return { protocol, fields, headers, translated: [], untranslatable: undefined, opaque: [], isLinked: false }
}

/** Notes a part that only a server of the client's protocol can take. Any other model refuses the request for it. */
export function markUntranslatable(original: OriginalRequest, part: Untranslatable, value: unknown): void {
  original.untranslatable ??= part
  original.opaque.push(value)
}

export function markUnknownFields(
  original: OriginalRequest,
  value: object,
  known: readonly string[],
  at: string,
): void {
  for (const [name, field] of Object.entries(value)) {
    if (field !== null && !known.includes(name)) markUntranslatable(original, { param: `${at}.${name}` }, field)
  }
}

/** An untranslatable field stays in the result, where a budget and a key's list of models can see it. */
export function translateClientFields<From>(original: OriginalRequest, rules: ClientRules<From>): Fields {
  const { fields, refused, unknown } = translateFields(original.fields, rules)
  for (const param of [...refused, ...unknown]) markUntranslatable(original, { param }, fields[param])
  return fields
}

export function finishTranslation(original: OriginalRequest, request: ChatRequest): ChatRequest {
  if (!request.tools?.length) {
    // Chat servers refuse these without tools.
    delete request.parallel_tool_calls
    if (request.tool_choice === 'auto' || request.tool_choice === 'none') delete request.tool_choice
  }
  original.translated = Object.keys(request)
  request[ORIGINAL] = original
  return request
}

/** OpenAI takes at most 64 characters, and Claude Code sends hundreds. */
export function shortUserId(id: string): string {
  return id.length <= 64 ? id : fingerprint(id).toString(36)
}

/** A chat tool message holds text alone, so the rest of a result is shown in a user message after all the results. */
export function splitResult(
  parts: ContentPart[],
  callId: string,
): { content: ContentPart[] | string; shown: ContentPart[] } {
  const words = parts.filter(({ type }) => type === 'text')
  const media = parts.filter(({ type }) => type !== 'text')
  if (media.length === 0) return { content: words.length > 0 ? words : '', shown: [] }
  return {
    content: [...words, { type: 'text', text: 'The attachments of this result follow.' }],
    shown: [{ type: 'text', text: `The attachments of the result of ${callId}:` }, ...media],
  }
}

/** A message that the original has no place for, since its content is already in another. */
export function addedMessage(role: Message['role'], content: ContentPart[] | string): Message {
  return { role, content, [ORIGINAL]: [] }
}
