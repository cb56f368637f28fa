// The interface of a conductor's formats, and what their implementations share.

import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { liftCalls } from '../../models/wire/tool-arguments.ts'

export interface ConductorTurn {
  /** Its `maxCostUsd` is lowered by the reserve for a final answer. */
  context: CallContext
  /** With the whole `maxCostUsd`, for a call that ends the request. */
  finalContext: CallContext
}

/** Builds a conductor's prompts and handles its replies, for one request. */
export interface ConductorFormat {
  prompt(): ChatRequest
  /** Runs the reply's calls. Returns the reply for the caller if the work is done. */
  act(reply: Reply, turn: ConductorTurn): Promise<Reply | undefined>
}

export function withSubpath(context: CallContext, subpath: string): CallContext {
  return { ...context, path: `${context.path}/${subpath}` }
}

/** What is wrong with a reply without tool calls, if anything. One that was cut off or refused is passed on as it is. */
export function problemWithReply({ message, finishReason }: Reply): string | undefined {
  if (finishReason === 'length' || finishReason === 'content_filter' || message.refusal) return undefined
  if (!message.content?.trim()) return 'Your reply was empty. Call a tool, or reply to the user.'
  const { calls } = liftCalls('', message.content, [])
  return calls.length > 0 ? 'Your tool call could not be read. Write it again.' : undefined
}

/** Removes the `<message>` tag in which Orchestrator-8B may wrap its reply. */
export function withoutMessageTag(reply: Reply): Reply {
  const inner = reply.message.content?.match(/^\s*<message>(.*?)(<\/message>\s*)?$/s)?.[1]
  return inner === undefined ? reply : { ...reply, message: { ...reply.message, content: inner.trim() } }
}
