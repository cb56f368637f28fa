// Which protocol a model's server is spoken to in.

import { ORIGINAL } from '../core/messages.ts'
import type { ChatRequest } from './model.ts'
import { providerAt, providerOf } from './providers.ts'
import { baseUrlOf, type LeafSpec } from './spec.ts'
import { chatCompletions } from './wire/chat-completions/protocol.ts'
import type { Failure } from './wire/failure.ts'
import { messages } from './wire/messages/protocol.ts'
import type { Adaptations, WireProtocol } from './wire/protocol.ts'
import { responses } from './wire/responses/protocol.ts'
import { needsChatCompletions } from './wire/responses/request.ts'
import { PROTOCOLS, type ProtocolName } from './wire/routes.ts'

export const WIRE_PROTOCOLS: Record<ProtocolName, WireProtocol> = { chat: chatCompletions, responses, messages }

/** That of the provider at its address, or else of the provider in its id. A device's is chat completions. */
function defaultProtocolOf(spec: LeafSpec): ProtocolName {
  const baseUrl = baseUrlOf(spec)
  return (baseUrl ? (providerAt(baseUrl) ?? providerOf(spec.id))?.protocol : undefined) ?? 'chat'
}

/** The stated protocol, or the one that the server asked for, or the default. */
export function protocolOf(spec: LeafSpec, adaptations: Adaptations, request: ChatRequest): ProtocolName {
  const chosen = spec.protocol ?? PROTOCOLS.find((name) => name === adaptations.protocol)
  if (chosen) return chosen
  const usual = defaultProtocolOf(spec)
  // OpenAI serves both, so `n`, `stop` and `seed` still reach the models that take them.
  const fitsChat = usual === 'responses' && request[ORIGINAL]?.protocol !== usual && needsChatCompletions(request)
  return fitsChat ? 'chat' : usual
}

/** The protocol that a server's refusal points to, if it points to another. */
export function protocolAskedFor({ status = 0, serverMessage }: Failure, used: string): ProtocolName | undefined {
  if (status < 400 || status >= 500) return undefined
  if (used === 'chat') return /v1\/responses|use the Responses API/i.test(serverMessage) ? 'responses' : undefined
  return used === 'responses' && /not supported (with|in|by) the Responses API/i.test(serverMessage)
    ? 'chat'
    : undefined
}

/** Moves a model that states no protocol to the one that its server wants. */
export function protocolChange(spec: LeafSpec, failure: Failure, used: ProtocolName): Adaptations | undefined {
  if (spec.protocol) return undefined
  // An id such as openai/gpt-oss-120b is also what other servers call their copy of an open model.
  const isOtherServer = failure.kind === 'address' && used !== 'chat' && !providerAt(baseUrlOf(spec) ?? '')
  const protocol = isOtherServer ? 'chat' : protocolAskedFor(failure, used)
  return protocol && { protocol }
}
