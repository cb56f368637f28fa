// The interface of a conductor's formats, and what their implementations share.

import type { Role } from '../../core/call.ts'
import type { Preferences } from '../../core/preferences.ts'
import type { CallContext, ChatRequest, Model, Reply } from '../../models/model.ts'
import { liftCalls } from '../../models/wire/tool-arguments.ts'
import { type Tool, truncateText } from '../../tools/tool.ts'
import { handTurnTo } from './delegate.ts'
import type { Expert } from './experts.ts'
import { type Note, withNotes } from './notes.ts'
import type { Prompts } from './prompts.ts'

/** How much of a call and of its result the transcript shows. */
const DECISION_LENGTH = 1500

/** The state of one request. */
export interface ConductorSession {
  /** The id of the orchestrator, or of the plain model that was given tools. */
  modelId: string
  conductor: Model
  role: Role
  maxTurns: number
  request: ChatRequest
  preferences?: Preferences
  tools: Tool[]
  experts: Expert[]
  prompts: Prompts
  /** The results of the inner calls so far. */
  notes: Note[]
}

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

/** Adds a decision to the episode's transcript, whose messages hold none of the inner calls. */
export function logDecision({ modelId }: ConductorSession, context: CallContext, chose: string, reason: string): void {
  context.explain({ path: context.path, by: modelId, chose, reason })
}

/** Returns the note's content. */
export function addNote(session: ConductorSession, context: CallContext, note: Note): string {
  const reason = `${truncateText(note.asked, DECISION_LENGTH)} → ${truncateText(note.content, DECISION_LENGTH)}`
  logDecision(session, context, note.source, reason)
  session.notes.push(note)
  return note.content
}

/** Has an expert reply to the caller, given the notes. If it fails, returns the tool error for the conductor. */
export async function replyByExpert(
  session: ConductorSession,
  expert: Expert,
  context: CallContext,
): Promise<Reply | string> {
  const asked = `Handed the turn to ${expert.alias}`
  const result = await handTurnTo(expert, withNotes(session), context)
  if ('content' in result) return addNote(session, context, { ...result, source: expert.id, asked })
  logDecision(session, context, expert.id, `${asked}.`)
  return result
}

/** What is wrong with a reply without tool calls, if anything. One that was cut off or refused is passed on as it is. */
export function problemWithReply({ message, finishReason }: Reply): string | undefined {
  if (finishReason === 'length' || finishReason === 'content_filter' || message.refusal) return undefined
  if (!message.content?.trim()) return 'Your reply was empty. Call a tool, or reply to the user.'
  const { calls } = liftCalls('', message.content, [])
  return calls.length > 0 ? 'Your tool call could not be read. Write it again.' : undefined
}

/** Removes the `<message>` tag in which Orchestrator-8B may wrap its reply. */
export function unwrapped(reply: Reply): Reply {
  const inner = reply.message.content?.match(/^\s*<message>(.*?)(<\/message>\s*)?$/s)?.[1]
  return inner === undefined ? reply : { ...reply, message: { ...reply.message, content: inner.trim() } }
}
