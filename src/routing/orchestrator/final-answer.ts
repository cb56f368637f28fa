// The final answer when a conductor reaches a limit, and the part of `maxCostUsd` that is reserved for it.

import { ConstraintError } from '../../core/errors.ts'
import { type Nano, toNano, toUsd } from '../../core/money.ts'
import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { recoverableIfConstraint, tryJournaled } from '../../tools/recovery.ts'
import { inRole } from '../../tools/tool.ts'
import { eligibilityOf, specsOn, worstCaseOf } from '../constraints.ts'
import { takeTurn } from '../handover.ts'
import { problemWithReply, withoutMessageTag, withSubpath } from './format.ts'
import { type ConductorSession, logDecision, NOTES_LENGTH, withNotes, withUserText } from './session.ts'

export type StopReason = 'turn_limit' | 'cost_limit' | 'context_limit' | 'unusable_replies'

/** After this many turns in a row that ran nothing, the conductor is stopped. */
export const MAX_WASTED_TURNS = 3

/** The length allowed for the next turn's result, and for all notes once the conductor's context has overflowed. */
const SHORT_NOTES_LENGTH = 4000

function describeStop(reason: StopReason, { maxTurns }: ConductorSession): string {
  return {
    turn_limit: `it reached its limit of ${maxTurns} ${maxTurns === 1 ? 'turn' : 'turns'}`,
    cost_limit: 'more work could have passed the cost limit, maxCostUsd',
    context_limit: "the results no longer fitted the conductor's context",
    unusable_replies: `${MAX_WASTED_TURNS} of the conductor's replies in a row were unusable`,
  }[reason]
}

function finalRequest(session: ConductorSession, notesLength?: number): ChatRequest {
  const request = withNotes(session, notesLength)
  return { ...request, messages: withUserText(request.messages, session.prompts.closing) }
}

/** A conductor that is a router needs room only for the cheapest of its models. */
async function worstCase({ conductor }: ConductorSession, request: ChatRequest, context: CallContext): Promise<Nano> {
  const { host, constraints } = context
  const { leaves } = await eligibilityOf(specsOn(host), conductor.record.spec.id, { constraints })
  const costs = await Promise.all(leaves.map((spec) => worstCaseOf(spec, request)))
  return costs.length > 0 ? Math.min(...costs.map((cost) => cost ?? 0)) : 0
}

/** Lowers `maxCostUsd` by what a final answer could cost after one more turn. */
export async function reserveFinalAnswer(session: ConductorSession, context: CallContext): Promise<CallContext> {
  const { maxCostUsd } = context.constraints
  if (maxCostUsd === undefined) return context
  const notes = [...session.notes, { source: '', asked: '', content: '.'.repeat(SHORT_NOTES_LENGTH) }]
  const left = toNano(maxCostUsd) - (await worstCase(session, finalRequest({ ...session, notes }), context))
  return { ...context, constraints: { ...context.constraints, maxCostUsd: toUsd(Math.max(0, left)) } }
}

/** The final request with as much of the notes as can be paid for, up to `most` characters. */
async function affordableRequest(session: ConductorSession, most: number, context: CallContext): Promise<ChatRequest> {
  const { maxCostUsd } = context.constraints
  const room = maxCostUsd === undefined ? Number.POSITIVE_INFINITY : context.meter.room(maxCostUsd)
  for (let length = most; length > 100; length = Math.floor(length * 0.8)) {
    const request = finalRequest(session, length)
    if ((await worstCase(session, request, context)) <= room) return request
  }
  return finalRequest(session, 0)
}

/** The reply without any call that the caller could not run. Undefined if that leaves no answer. */
function replyForCaller(reply: Reply, { request }: ConductorSession): Reply | undefined {
  const { tool_calls: calls = [], ...message } = reply.message
  const runnable = calls.filter((call) => request.tools?.some((tool) => tool.function?.name === call.function.name))
  if (runnable.length > 0) return { ...reply, message: { ...message, tool_calls: runnable } }
  const { brokenCalls: _, ...rest } = reply
  const answer = withoutMessageTag({ ...rest, message, finishReason: calls.length > 0 ? 'stop' : reply.finishReason })
  return problemWithReply(answer) ? undefined : answer
}

function textReply(model: string, content: string): Reply {
  return { model, message: { role: 'assistant', content }, finishReason: 'stop' }
}

function lastExpertAnswer({ experts, notes }: ConductorSession): Reply | undefined {
  const note = notes.findLast(({ source, failed }) => !failed && experts.some(({ id }) => id === source))
  return note && textReply(note.source, note.content)
}

/** Asks the conductor once more, without the inner tools. If that fails, the last answer of an expert is used. */
export async function finalAnswer(session: ConductorSession, reason: StopReason, outer: CallContext): Promise<Reply> {
  const { conductor, role, modelId } = session
  const context = { ...inRole(role, withSubpath(outer, 'closing')), onDelta: undefined }
  const most = reason === 'context_limit' ? SHORT_NOTES_LENGTH : NOTES_LENGTH
  const ask = async (): Promise<Reply> => takeTurn(conductor, await affordableRequest(session, most, context), context)
  const tried = await tryJournaled(context, ask, recoverableIfConstraint)
  const best = ('value' in tried ? replyForCaller(tried.value, session) : undefined) ?? lastExpertAnswer(session)
  if (!best && !('value' in tried)) throw new ConstraintError('maxCostUsd', tried.failure.message)

  const why = describeStop(reason, session)
  const reply = best ?? textReply(conductor.record.spec.id, `There is no answer: the work stopped because ${why}.`)
  const message = `"${modelId}" stopped because ${why}.`
  logDecision(session, context, reply.model, message)
  return {
    ...reply,
    warnings: [...(reply.warnings ?? []), message],
    extra: { ...reply.extra, body: { ...reply.extra?.body, stopped: { reason, message } } },
  }
}
