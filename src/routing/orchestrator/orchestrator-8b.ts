// The aliases of the released Orchestrator-8B, and its format for a caller that has tools.

import { type Message, textOf } from '../../core/messages.ts'
import type { ChatRequest } from '../../models/model.ts'
import { describeLatency } from '../../tools/catalog.ts'
import { stringParameters } from '../../tools/tool.ts'
import { HAND_OVER, handOverTool } from './delegate.ts'
import { describeRate, type Expert, NO_CARD } from './experts.ts'
import { type ConductorFormat, withoutMessageTag } from './format.ts'
import { describePreferences } from './prompts.ts'
import type { ConductorSession } from './session.ts'
import { toolFormat } from './tool-format.ts'

/** How many aliases of each kind it was trained with. Number 1 is the strongest. */
const ALIASES = { expert: 3, search: 3, reasoner: 3, answer: 4, 'answer-math': 2 }
export type AliasKind = keyof typeof ALIASES

export const MAX_EXPERTS = ALIASES.answer

const TRANSFER = 'transfer_to_human_agents'

/** The experts under these kinds of alias, numbered without gaps for those that the constraints removed. */
export function withAliases(experts: Expert[], ...kinds: AliasKind[]): Expert[] {
  return kinds.flatMap((kind) =>
    experts.slice(0, ALIASES[kind]).map((expert, index) => ({ ...expert, alias: `${kind}-${index + 1}` })),
  )
}

/** An alias from its training whose number is beyond the offered experts gets the last of its kind. */
export function findByAlias(offered: Expert[], alias: string): Expert | undefined {
  const [, kind = '', number] = alias.trim().match(/^(.+)-([1-9])$/) ?? []
  const ofKind = offered.filter((expert) => expert.alias.slice(0, -2) === kind)
  if (ofKind.length === 0 || Number(number) > ALIASES[kind as AliasKind]) return undefined
  return ofKind[Number(number) - 1] ?? ofKind.at(-1)
}

/** The description of the parameter that picks a model: the aliases, a card for each, and a table. */
export function describeChoices(offered: Expert[]): string {
  const row = ({ alias, price, latencyMs }: Expert): string =>
    [alias, describeRate(price?.input), describeRate(price?.output), describeLatency(latencyMs)].join(' | ')
  return [
    `Choices: ${offered.map(({ alias }) => alias).join(', ')}.`,
    ...offered.map(({ alias, card }) => `${alias}: ${card || NO_CARD}`),
    'Model | price per million input tokens | price per million output tokens | mean latency',
    ...offered.map(row),
  ].join('\n')
}

function rewriteSentence(sentence: string): string {
  if (sentence.includes(TRANSFER)) return sentence.replace(/\S.*\S/, `To call on an expert, use ${HAND_OVER}.`)
  return sentence.replace(/\b(an? )?human agent\b/gi, 'an expert')
}

function rewritePolicy(message: Message): Message {
  if (message.role !== 'system' && message.role !== 'developer') return message
  // A quoted sentence in capitals, which the agent must say, stays part of the sentence that quotes it.
  const sentences = textOf(message).split(/(?<=\n|[.!?] (?=\p{Lu}\p{Ll}))/u)
  return { ...message, content: sentences.map(rewriteSentence).join('') }
}

/** On τ²-bench it was trained to call an expert where the policy says to transfer. Only the expert may transfer. */
function withoutTransfer(request: ChatRequest): ChatRequest {
  const tools = request.tools?.filter((tool) => tool.function?.name !== TRANSFER)
  if (tools?.length === request.tools?.length) return request
  return { ...request, tools, messages: request.messages.map(rewritePolicy) }
}

/** The caller's history and tools, and `call_expert`. */
export function orchestrator8bToolFormat(session: ConductorSession): ConductorFormat {
  const { request, preferences, prompts } = session
  const experts = withAliases(session.experts, 'expert')
  const expertNames = experts.map(({ id, alias }) => ({ id, name: alias }))
  const format = toolFormat(session, {
    request: withoutTransfer(request),
    system: (tools) => `${prompts.tools}\n\n${describePreferences(preferences, [...expertNames, ...tools])}`,
    handOver: handOverTool(experts, {
      parameters: stringParameters('expert', describeChoices(experts)),
      find: (alias) => findByAlias(experts, alias),
    }),
  })
  return { ...format, act: (reply, turn) => format.act(withoutMessageTag(reply), turn) }
}
