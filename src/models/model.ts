import type { Role } from '../core/call.ts'
import type { Decision } from '../core/episode-result.ts'
import type { Fields } from '../core/json.ts'
import type { Assignment } from '../core/live-episode.ts'
import type { AssistantMessage, Message, ORIGINAL, ToolDefinition } from '../core/messages.ts'
import type { Constraints, Preferences } from '../core/preferences.ts'
import type { Meter } from '../ledger/meter.ts'
import type { Store } from '../store/store.ts'
import type { ModelRecord } from './spec.ts'
import type { OriginalRequest } from './wire/original.ts'
import type { NativeReply } from './wire/protocol.ts'
import type { UpstreamRequest } from './wire/routes.ts'

/** The output cap in an evaluation or under a budget, where neither the request nor the model sets one. */
export const DEFAULT_OUTPUT_CAP = 8192

/** A chat completion request without `model`, `stream` and Rostrum's own fields. Further fields go upstream. */
export interface ChatRequest {
  messages: Message[]
  tools?: ToolDefinition[]
  [ORIGINAL]?: OriginalRequest
  [field: string]: unknown
}

export type FinishReason = 'stop' | 'tool_calls' | 'length' | 'content_filter'

/** A model's answer. Plain data, because it is journaled. */
export interface Reply {
  /** The id of the model that wrote it, which for a router is one of its candidates. */
  model: string
  /** Normalised and fit to be echoed: the answer alone in `content`, unique call ids, arguments that are JSON. */
  message: AssistantMessage
  finishReason: FinishReason
  /** Calls in `message` that the model got wrong and that must not run, by id, with what it really wrote. */
  brokenCalls?: Record<string, { problem: string; written: string }>
  /** The output cap that was sent. */
  maxOutputTokens?: number
  /** Warnings that the results should show, such as a prompt that the server seems to have cut. */
  warnings?: string[]
  /** The rest of the upstream reply, which only the proxy passes on: further fields of the body and of its choice. */
  extra?: { body?: Fields; choice?: Fields; native?: NativeReply | undefined }
}

/** A piece of a reply, as a stock client expects a chunk's `delta`. */
export interface Delta {
  content?: string
  tool_calls?: { index: number; [field: string]: unknown }[]
  /** The server's own events, in place of the fields above, where the client speaks its protocol. */
  rostrum_events?: Fields[]
  [field: string]: unknown
}

/** Recorded tool calls and a closing reply, for a baseline to play. */
export interface Script {
  /** A call is the agent's unless it says otherwise. */
  calls: { name: string; arguments: unknown; by?: 'agent' | 'user' }[]
  reply: string
}

/** What a model needs of the server around it. */
export interface Host {
  store: Store
  /** A model by its id, with the settings that the evaluation pinned if there is one. Throws a 404 for an unknown id. */
  resolve(id: string): Promise<Model>
  /** Waits for one of a model's `maxConcurrency` slots. Dispose of the result to give it back. */
  admit(id: string, maxConcurrency: number, signal: AbortSignal): Promise<Disposable>
  /** Sends a request to a device, and returns the response of the server on it. */
  relay(id: string, request: UpstreamRequest, signal: AbortSignal): Promise<Response>
  /** Searches the uploaded documents. */
  search(query: string, limit: number): Promise<{ id: string; title: string; text: string }[]>
}

/** The live episode that a request to the proxy belongs to. */
export interface LiveEpisode {
  id: string
  /** Undefined for a named one. */
  opening(): Assignment['opening']
  /** Counts the episode against this trial's candidate, whatever its outcome. It never throws. */
  noteCandidateError(trial: string): Promise<void>
}

/** What a model gets from its caller with each request. */
export interface CallContext {
  host: Host
  meter: Meter
  journal: Journal
  /** This call's key in the journal. A model that calls others extends it, the same way on every replay. */
  path: string
  role: Role
  signal: AbortSignal
  preferences?: Preferences
  constraints: Constraints
  /** Keeps the reason for a choice. Called on a replay too. */
  explain(decision: Decision): void
  /** Which attempt at an episode this is, from 1. It chooses the member of a cascade that verifies. */
  attempt?: number | undefined
  live?: LiveEpisode
  /** Set where a client is waiting, as in the proxy: retries are brief. */
  interactive?: boolean
  /** Set when the caller streams. A model that sends no delta has its whole reply streamed for it. */
  onDelta?: ((delta: Delta, model: string) => void) | undefined
  /** The task's recorded solution and its tempting mistake. Only an episode has them. */
  scripts?(): Promise<{ solution: Script; mistake?: Script }>
}

/** Anything that answers a chat completion. */
export interface Model {
  record: ModelRecord
  complete(request: ChatRequest, context: CallContext): Promise<Reply>
  /** Takes and returns the bodies of OpenAI's embeddings, without `model`. */
  embed?(request: Fields, context: CallContext): Promise<Fields>
  /** Its server's own count of a Messages request's tokens, or undefined if it has none to give. It costs nothing. */
  countTokens?(request: ChatRequest, context: CallContext): Promise<Fields | undefined>
}

/** Keeps whatever cannot be recomputed, so that work which is run again after a crash pays for nothing twice. */
export interface Journal {
  /** The value kept under `path`, or else the result of `produce`, kept before it is returned. A throw keeps nothing. */
  once<Value>(path: string, produce: () => Promise<Value>): Promise<Value>
}

/** The value kept under `path`, if there is one. Asking writes nothing. */
export async function lookUp<Value>(journal: Journal, path: string): Promise<{ value: Value } | undefined> {
  const [lookup] = await Promise.allSettled([journal.once<Value>(path, () => Promise.reject())])
  return lookup.status === 'fulfilled' ? lookup : undefined
}

/** For the proxy, which keeps no conversation. */
export const noJournal: Journal = { once: (_path, produce) => produce() }
