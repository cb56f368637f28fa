// The best answer at a limit, and the money that is kept back for it.

import { ConstraintError } from '../../core/errors.ts'
import type { Nano } from '../../core/money.ts'
import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { recoverableIfConstraint, tryOnce } from '../../tools/recoverable-error.ts'
import { inRole } from '../../tools/tool.ts'
import { eligibilityOf, specsOn, worstCaseOf } from '../constraints.ts'
import { takeTurn } from '../handover.ts'
import { type ConductorSession, flawOf, unwrapped } from './format.ts'
import { NOTES_LENGTH, type Note, withNotes, withRemark } from './notes.ts'

export type Stop = 'turn_limit' | 'cost_limit' | 'context_limit' | 'unusable_replies'

/** After this many turns in a row that ran nothing, more would hardly help. */
export const FRUITLESS_TURNS = 3

/** Room for a result that is yet to come, and the notes that a conductor whose context has overflowed still gets. */
const SHORT_NOTES = 4000

function reasonFor(stop: Stop, { maxTurns }: ConductorSession): string {
  return {
    turn_limit: `it reached its limit of ${maxTurns} ${maxTurns === 1 ? 'turn' : 'turns'}`,
    cost_limit: 'more work could have passed the cost limit, maxCostUsd',
    context_limit: "the results no longer fitted the conductor's context",
    unusable_replies: `${FRUITLESS_TURNS} of the conductor's replies in a row were unusable`,
  }[stop]
}

function closingRequest({ request, prompts }: ConductorSession, findings: Note[], length?: number): ChatRequest {
  const noted = withNotes(request, findings, prompts, length)
  return { ...noted, messages: withRemark(noted.messages, prompts.closing) }
}

/** A conductor that is a router needs room only for the cheapest of its models. */
async function worstCase({ conductor }: ConductorSession, request: ChatRequest, context: CallContext): Promise<Nano> {
  const { leaves } = await eligibilityOf(specsOn(context.host), conductor.record.spec.id, {
    constraints: context.constraints,
  })
  const costs = await Promise.all(leaves.map((spec) => worstCaseOf(spec, request)))
  return costs.length > 0 ? Math.min(...costs.map((cost) => cost ?? 0)) : 0
}

/** What a closing answer could cost after one more turn. */
export function closingReserve(session: ConductorSession, findings: Note[], context: CallContext): Promise<Nano> {
  const coming: Note = { source: '', asked: '', content: '.'.repeat(SHORT_NOTES) }
  return worstCase(session, closingRequest(session, [...findings, coming]), context)
}

/** The closing request with as much of the notes as can be paid for. */
async function affordable(
  session: ConductorSession,
  stop: Stop,
  findings: Note[],
  context: CallContext,
): Promise<ChatRequest> {
  const { maxCostUsd } = context.constraints
  const room = maxCostUsd === undefined ? Number.POSITIVE_INFINITY : context.meter.room(maxCostUsd)
  let length = stop === 'context_limit' ? SHORT_NOTES : NOTES_LENGTH
  for (; length > 100; length = Math.floor(length * 0.8)) {
    const request = closingRequest(session, findings, length)
    if ((await worstCase(session, request, context)) <= room) return request
  }
  return closingRequest(session, findings, 0)
}

/** The reply less any call that the caller could not run, or nothing if no reply is left. */
function usable(reply: Reply, { request }: ConductorSession): Reply | undefined {
  const { tool_calls: calls = [], ...message } = reply.message
  const theirs = calls.filter((call) => request.tools?.some((tool) => tool.function?.name === call.function.name))
  if (theirs.length > 0) return { ...reply, message: { ...message, tool_calls: theirs } }
  const { brokenCalls: _, ...rest } = reply
  const spoken = unwrapped({ ...rest, message, finishReason: calls.length > 0 ? 'stop' : reply.finishReason })
  return flawOf(spoken) ? undefined : spoken
}

function saying(model: string, content: string): Reply {
  return { model, message: { role: 'assistant', content }, finishReason: 'stop' }
}

function lastExpertAnswer({ experts }: ConductorSession, findings: Note[]): Reply | undefined {
  const found = findings.findLast(({ source, failed }) => !failed && experts.some(({ id }) => id === source))
  return found && saying(found.source, found.content)
}

/** Asks the conductor once more, without the inner tools. Failing that, the last answer of an expert stands in. */
export async function close(
  session: ConductorSession,
  stop: Stop,
  findings: Note[],
  outer: CallContext,
): Promise<Reply> {
  const context = { ...inRole(session.role, outer), onDelta: undefined }
  const ask = async (): Promise<Reply> =>
    takeTurn(session.conductor, await affordable(session, stop, findings, context), context)
  const tried = await tryOnce(context, ask, recoverableIfConstraint)
  const best = ('value' in tried ? usable(tried.value, session) : undefined) ?? lastExpertAnswer(session, findings)
  if (!best && 'setback' in tried) throw new ConstraintError('maxCostUsd', tried.setback.message)

  const reason = reasonFor(stop, session)
  const reply =
    best ?? saying(session.conductor.record.spec.id, `There is no answer: the work stopped because ${reason}.`)
  const message = `"${session.by}" stopped because ${reason}.`
  context.explain({ path: context.path, by: session.by, chose: reply.model, reason: message })
  return {
    ...reply,
    warnings: [...(reply.warnings ?? []), message],
    extra: { ...reply.extra, body: { ...reply.extra?.body, stopped: { reason: stop, message } } },
  }
}
