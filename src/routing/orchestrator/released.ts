// What the two formats of the released Orchestrator-8B share, and the one for a caller that has tools.

import { type Message, textOf } from '../../core/messages.ts'
import type { ChatRequest } from '../../models/model.ts'
import { latencyWords } from '../../tools/latency.ts'
import { oneString } from '../../tools/tool.ts'
import { HAND_OVER, handOverTool } from './delegate.ts'
import { type Expert, NO_CARD, rateWords } from './experts.ts'
import { type ConductorFormat, type ConductorSetup, unwrapped } from './format.ts'
import { toolFormat } from './tool-format.ts'

/** The aliases that it was trained with: so many of each kind, where 1 is the strongest. */
const ALIASES = { expert: 3, search: 3, reasoner: 3, answer: 4, 'answer-math': 2 }
export type AliasKind = keyof typeof ALIASES

export const MAX_EXPERTS = ALIASES.answer

const TRANSFER = 'transfer_to_human_agents'

/** The experts under one kind of alias. Those that the constraints removed leave no gap. */
export function aliased(experts: Expert[], ...kinds: AliasKind[]): Expert[] {
  return kinds.flatMap((kind) =>
    experts.slice(0, ALIASES[kind]).map((expert, index) => ({ ...expert, alias: `${kind}-${index + 1}` })),
  )
}

/** It may name an alias from its training that we have too few models for, and then gets the last of that kind. */
export function findAliased(offered: Expert[], alias: string): Expert | undefined {
  const [, kind = '', place] = alias.trim().match(/^(.+)-([1-9])$/) ?? []
  const ofKind = offered.filter((expert) => expert.alias.slice(0, -2) === kind)
  if (ofKind.length === 0 || Number(place) > ALIASES[kind as AliasKind]) return undefined
  return ofKind[Number(place) - 1] ?? ofKind.at(-1)
}

/** The description of the parameter that picks a model: the aliases, a card for each, and a table. */
export function describeChoices(offered: Expert[]): string {
  const row = ({ alias, price, latencyMs }: Expert): string =>
    [alias, rateWords(price?.input), rateWords(price?.output), latencyWords(latencyMs)].join(' | ')
  return [
    `Choices: ${offered.map(({ alias }) => alias).join(', ')}.`,
    ...offered.map(({ alias, card }) => `${alias}: ${card || NO_CARD}`),
    'Model | price per million input tokens | price per million output tokens | mean latency',
    ...offered.map(row),
  ].join('\n')
}

function reworded(sentence: string): string {
  if (sentence.includes(TRANSFER)) return sentence.replace(/\S.*\S/, `To call on an expert, use ${HAND_OVER}.`)
  return sentence.replace(/\b(an? )?human agent\b/gi, 'an expert')
}

function pointingToExpert(message: Message): Message {
  if (message.role !== 'system' && message.role !== 'developer') return message
  // A sentence that the agent must say in capitals belongs to the one that quotes it.
  const sentences = textOf(message).split(/(?<=\n|[.!?] (?=\p{Lu}\p{Ll}))/u)
  return { ...message, content: sentences.map(reworded).join('') }
}

/** On τ²-bench it learnt to call an expert where the policy says to give up, and leaves giving up to the expert. */
function withoutTransfer(request: ChatRequest): ChatRequest {
  const tools = request.tools?.filter((tool) => tool.function?.name !== TRANSFER)
  if (tools?.length === request.tools?.length) return request
  return { ...request, tools, messages: request.messages.map(pointingToExpert) }
}

/** The caller's history and tools, and `call_expert`. */
export function releasedToolFormat(
  setting: ConductorSetup,
  wishes: (offered: { id: string; name: string }[]) => string,
): ConductorFormat {
  const offered = aliased(setting.experts, 'expert')
  const named = offered.map(({ id, alias }) => ({ id, name: alias }))
  const tool = { ...handOverTool(offered), parameters: oneString('expert', describeChoices(offered)) }
  return toolFormat(
    { ...setting, experts: offered },
    {
      seen: withoutTransfer(setting.request),
      system: (tools) => `${setting.prompts.tools}\n\n${wishes([...named, ...tools])}`,
      handOver: { tool, find: (alias) => findAliased(offered, alias) },
      read: unwrapped,
    },
  )
}
