// A proxied Responses or Messages request keeps its original beside its translation. Routers and the meter read the
// translation, and a server that speaks the client's protocol is sent the original.

import { ApiError, quote } from '../../core/errors.ts'
import type { Fields } from '../../core/json.ts'
import { type Message, ORIGINAL } from '../../core/messages.ts'
import type { ChatRequest } from '../model.ts'
import { inPlainestForm } from './chat-completions/plain-form.ts'
import type { BodyOptions } from './protocol.ts'
import { PROTOCOL_TITLES, type ProtocolName } from './routes.ts'
import { ownItemsOf } from './state.ts'

/** A part of a request that has no equivalent in another protocol. */
export interface Untranslatable {
  param: string
  /** What it is, where its place in the request does not say so. */
  what?: string
  remedy?: string
}

export interface OriginalRequest {
  protocol: ProtocolName
  /** The body without its model, its output cap and its conversation, whose parts are on the messages. */
  fields: Fields
  headers: Record<string, string>
  /** The fields of the translation. A request's other fields are the model's `params`. */
  translated: string[]
  untranslatable: Untranslatable | undefined
  /** The parts that the translation lacks, which still count towards the prompt's size. */
  opaque: unknown[]
  /** Whether it names a prompt or a conversation that the provider keeps, which may be of any size. */
  isLinked: boolean
  /** The longest that any of its cache marks asks for. */
  cacheLifetime?: '5m' | '1h'
}

export function originalIn(protocol: ProtocolName, request: ChatRequest): OriginalRequest | undefined {
  const original = request[ORIGINAL]
  return original?.protocol === protocol ? original : undefined
}

/** `target` continues the sentence "It cannot be sent to …". */
export function untranslatableError({ param, what, remedy }: Untranslatable, target: string): ApiError {
  const subject = what ? `${quote(param)}, ${what},` : quote(param)
  const message = `${subject} has no equivalent for ${target}. ${remedy ?? 'Drop it'}, or name a model that speaks the request's own protocol.`
  return new ApiError(400, 'not_translatable', message, param)
}

export function describeTarget(id: string, protocol: ProtocolName): string {
  return `${quote(id)}, which speaks ${PROTOCOL_TITLES[protocol]}`
}

export function requireTranslatable(request: ChatRequest, protocol: ProtocolName, id: string): void {
  const original = request[ORIGINAL]
  if (!original?.untranslatable || original.protocol === protocol) return
  throw untranslatableError(original.untranslatable, describeTarget(id, protocol))
}

/** What it takes to write a conversation in a server's protocol. */
export interface ConversationOptions {
  owner: string
  /** What the client sent for this message, if that can go as it is. */
  originalsOf(message: Message): Fields[] | undefined
  refuse(part: Untranslatable): never
}

export function conversationOptions(
  protocol: ProtocolName,
  request: ChatRequest,
  { id, owner }: BodyOptions,
): ConversationOptions {
  function refuse(part: Untranslatable): never {
    throw untranslatableError(part, describeTarget(id, protocol))
  }
  const isNative = originalIn(protocol, request) !== undefined
  // A turn that carries this model's own state was itself a translation.
  const originalsOf = (message: Message): Fields[] | undefined =>
    isNative && !ownItemsOf(message, protocol, owner) ? message[ORIGINAL] : undefined
  return { owner, originalsOf, refuse }
}

/** The translation alone, for a model that rewrites the conversation. Throws if it lacks part of the request. */
export function withoutOriginal(request: ChatRequest, target: string): ChatRequest {
  const { [ORIGINAL]: original, ...translation } = request
  if (!original) return request
  if (original.untranslatable) throw untranslatableError(original.untranslatable, target)
  const messages = request.messages.map(({ [ORIGINAL]: _, ...message }): Message => message)
  return inPlainestForm({ ...translation, messages })
}
