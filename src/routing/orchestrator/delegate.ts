// The two ways to use an expert: ask it a question, or hand it the turn.

import { textOf } from '../../core/messages.ts'
import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { outputCapOf } from '../../models/params.ts'
import type { HandOverTool } from '../../tools/dispatch.ts'
import { type RecoverableError, recoverableIfModelFault, tryJournaled, tryStreaming } from '../../tools/recovery.ts'
import { inRole, stringParameters, type Tool, type ToolOutput, toolError } from '../../tools/tool.ts'
import { takeTurn } from '../handover.ts'
import { describeExpert, type Expert } from './experts.ts'
import { addNote, type ConductorSession, logDecision, withNotes } from './session.ts'

export const HAND_OVER = 'call_expert'
const QUESTION = 'The question, with every fact that it needs: the model sees nothing else.'

/** The error's own message names the model and its address, so it goes to the warnings and not to the conductor. */
function expertError({ alias, id }: Expert, { cause, message }: RecoverableError): ToolOutput {
  if (cause === 'fault') {
    const warnings = [`The expert "${id}" failed, and the conductor went on without it. ${message}`]
    return { ...toolError(`${alias} is not answering. Choose another, or go on without it.`), warnings }
  }
  const why = cause === 'cost' ? 'could cost more than is left to spend' : 'is not allowed for this request'
  return { ...toolError(`${alias} ${why}. Choose another, or go on without it.`), overCostLimit: cause === 'cost' }
}

/** Sends one prompt to an expert, which sees nothing else. Of the caller's request only the output cap applies. */
export async function askExpert(
  expert: Expert,
  prompt: string,
  context: CallContext,
  caller?: ChatRequest,
): Promise<ToolOutput> {
  const cap = outputCapOf(caller)
  const request: ChatRequest = { messages: [{ role: 'user', content: prompt }], ...(cap && { max_tokens: cap }) }
  const model = await context.host.resolve(expert.id)
  const ask = (): Promise<Reply> => model.complete(request, { ...inRole('expert', context), onDelta: undefined })
  const tried = await tryJournaled(context, ask, recoverableIfModelFault)
  if (!('value' in tried)) return expertError(expert, tried.failure)
  const { message, finishReason, warnings } = tried.value
  const content = textOf(message).trim()
  if (!content) return { ...toolError(`${expert.alias} gave an empty answer.`), warnings }
  return { content: finishReason === 'length' ? `${content} [cut short]` : content, warnings }
}

/** Has an expert take the turn of `request`, streamed if the caller streams. If it fails, returns the tool error. */
export async function handTurnTo(
  expert: Expert,
  request: ChatRequest,
  context: CallContext,
): Promise<Reply | ToolOutput> {
  const model = await context.host.resolve(expert.id)
  const ask = (watched: CallContext): Promise<Reply> => takeTurn(model, request, watched)
  const tried = await tryStreaming(inRole('expert', context), ask, recoverableIfModelFault)
  return 'value' in tried ? tried.value : expertError(expert, tried.failure)
}

/** An expert as a tool that takes a question. */
export function expertTool(expert: Expert, caller?: ChatRequest): Tool {
  return {
    id: expert.id,
    name: expert.alias,
    description: `Asks another model a question, and returns its answer to you. ${describeExpert(expert)}`,
    parameters: stringParameters('question', QUESTION),
    run: ({ question }, context) => askExpert(expert, String(question), context, caller),
  }
}

/** `call_expert`, which is offered only if there are experts. */
export function handOverTool(
  experts: Expert[],
  overrides?: Partial<HandOverTool<Expert>>,
): HandOverTool<Expert> | undefined {
  if (experts.length === 0) return undefined
  const aliases = experts.map(({ alias }) => alias)
  return {
    id: HAND_OVER,
    name: HAND_OVER,
    description:
      "Hands this turn to an expert. It sees the whole conversation and the user's tools, and replies in your place.",
    parameters: stringParameters('expert', 'The expert, by the name of its tool.', aliases),
    aliases,
    find: (alias) => experts.find((expert) => expert.alias === alias),
    ...overrides,
  }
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
