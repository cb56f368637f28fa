// The interface between a leaf model and the protocol that its server speaks. Each protocol has a folder beside this file.

import type { Usage } from '../../core/call.ts'
import type { Fields } from '../../core/json.ts'
import type { ChatRequest, Delta, Reply } from '../model.ts'
import type { CapName } from '../params.ts'
import type { Failure } from './failure.ts'
import type { RouteName } from './routes.ts'

/**
 * What a server needs changed, and how: `{"temperature": "dropped", "max_tokens": "max_completion_tokens"}`. A key is a
 * parameter, one beside others (`temperature+top_p`), a field of messages (`messages.reasoning`), a role (`role.system`),
 * or `protocol`.
 */
export type Adaptations = Record<string, string>

export interface ModelOptions {
  /** The model's id, and its name upstream. */
  id: string
  model: string
  /** Names the model at its address, for the state that it alone may see. */
  owner: string
  interactive: boolean
}

export interface BodyOptions extends ModelOptions {
  stream: boolean
  cap: number | undefined
  capName: CapName
  adaptations: Adaptations
}

export interface BuiltRequest {
  body: Fields
  headers?: Record<string, string> | undefined
  /** The names of the changes that the adaptations made. */
  repairs: Set<string>
}

/** One choice of a reply, normalised. */
export interface ParsedChoice extends Pick<Reply, 'message' | 'finishReason' | 'brokenCalls'> {
  /** Further fields of the choice, such as `logprobs`. */
  rest: Fields
}

/** A reply as its server sent it, for a client that speaks the same protocol. */
export interface NativeReply {
  body: Fields
  /** The events that ended its stream. They are held back until the call is billed. */
  closing: Fields[]
}

/** What came of one attempt. With a `failure` it has no `choices`, unless the failure is the model's own. */
export interface ParsedReply {
  choices: ParsedChoice[]
  failure?: Failure
  usage: Usage | null
  /** Other models that the provider consulted, and bills at their own prices. `usage` leaves their tokens out. */
  advisors?: { model: string; usage: Usage }[]
  /** Whether the server reported a count of output tokens, even 0. Without one, the bill estimates it. */
  isOutputCounted?: boolean
  statedCostUsd?: number | undefined
  /** Whether a model seems to have worked on the request, and the characters that it wrote. */
  worked: boolean
  written: number
  repairs: Set<string>
  /** Further fields of the body, and of its usage. */
  rest: Fields
  native?: NativeReply
}

export function isAnswered({ failure, choices }: ParsedReply): boolean {
  return !failure || choices.length > 0
}

export interface ReadOptions {
  owner?: string
  onDelta?: ((delta: Delta) => void) | undefined
  onBytes?: () => void
  /** The model has written something, which a keep-alive does not show. */
  onWriting?: () => void
}

/** Translates between Rostrum's internal form of a conversation, which is chat completions, and a server's protocol. */
export interface WireProtocol {
  route: RouteName
  /** Throws a 400 that names any part of the request that the protocol cannot carry. */
  buildBody(request: ChatRequest, options: BodyOptions): BuiltRequest
  /** Reads a reply, streamed or whole. It never throws at what a server sends, because a broken reply is billed too. */
  readReply(response: Response, request: ChatRequest, options?: ReadOptions): Promise<ParsedReply>
  /** The change that would get a refused body accepted, if it leaves the question the same. */
  adaptationFor(failure: Failure, body: Fields, request: ChatRequest): Adaptations | undefined
}
