// The two ways to use an expert: ask it a question, or hand it the turn.

import { textOf } from '../../core/messages.ts'
import type { CallContext, ChatRequest, Reply } from '../../models/model.ts'
import { outputCapOf } from '../../models/params.ts'
import {
  type RecoverableError,
  recoverableIfModelFault,
  type Tried,
  tryOnce,
  tryStreaming,
} from '../../tools/recoverable-error.ts'
import { inRole, oneString, refusal, type Tool, type ToolOutput } from '../../tools/tool.ts'
import { takeTurn } from '../handover.ts'
import { describeExpert, type Expert } from './experts.ts'

export const HAND_OVER = 'call_expert'

/** An error names the model and its address, so the conductor is told less than the results are. */
export function explainSetback({ alias, id }: Expert, { cause, message }: RecoverableError): ToolOutput {
  if (cause === 'fault') {
    const warnings = [`The expert "${id}" failed, and the conductor went on without it. ${message}`]
    return { ...refusal(`${alias} is not answering. Choose another, or go on without it.`), warnings }
  }
  const why = cause === 'cost' ? 'could cost more than is left to spend' : 'is not allowed for this request'
  return { ...refusal(`${alias} ${why}. Choose another, or go on without it.`), tooDear: cause === 'cost' }
}

/** Puts one prompt to an expert, which sees nothing else. Of the caller's request only the output cap applies. */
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
  const tried = await tryOnce(context, ask, recoverableIfModelFault)
  if ('setback' in tried) return explainSetback(expert, tried.setback)
  const { message, finishReason, warnings } = tried.value
  const content = textOf(message).trim()
  if (!content) return { ...refusal(`${expert.alias} gave an empty answer.`), warnings }
  return { content: finishReason === 'length' ? `${content} [cut short]` : content, warnings }
}

/** An expert as a tool that takes a question. */
export function expertTool(expert: Expert, caller?: ChatRequest): Tool {
  return {
    id: expert.id,
    name: expert.alias,
    description: `Asks another model a question, and returns its answer to you. ${describeExpert(expert)}`,
    parameters: oneString('question', 'The question, with every fact that it needs: the model sees nothing else.'),
    run: ({ question }, context) => askExpert(expert, String(question), context, caller),
  }
}

/** The tool that hands the turn over. Its result is a turn and not a text, so `handTurnTo` stands in for `run`. */
export function handOverTool(
  experts: Expert[],
  choices = 'The expert, by the name of its tool.',
): Omit<Tool, 'id' | 'run'> {
  const aliases = experts.map(({ alias }) => alias)
  return {
    name: HAND_OVER,
    description:
      "Hands this turn to an expert. It sees the whole conversation and the user's tools, and replies in your place.",
    parameters: oneString('expert', choices, aliases),
  }
}

/** Has an expert take the turn of `request`, streamed if the caller streams. */
export async function handTurnTo(expert: Expert, request: ChatRequest, context: CallContext): Promise<Tried<Reply>> {
  const model = await context.host.resolve(expert.id)
  return tryStreaming(
    inRole('expert', context),
    (watched) => takeTurn(model, request, watched),
    recoverableIfModelFault,
  )
}
