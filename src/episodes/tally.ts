import { type Call, isOverhead } from '../core/call.ts'
import type { Counts, EpisodeResult, Tally } from '../core/episode-result.ts'
import type { Message } from '../core/messages.ts'
import { sumCosts } from '../core/money.ts'
import type { Reply } from '../models/model.ts'

/** A model can invent tool names, so their number and length are limited. */
const MAX_NAMES = 100
const NAME_LENGTH = 100
const MAX_WARNINGS = 10

function sum(amounts: [name: string, amount: number][]): Counts | undefined {
  const sums = new Map<string, number>()
  for (const [name, amount] of amounts) sums.set(name, (sums.get(name) ?? 0) + amount)
  return sums.size > 0 ? Object.fromEntries([...sums].slice(0, MAX_NAMES)) : undefined
}

const count = (names: string[]): Counts | undefined => sum(names.map((name) => [name, 1]))

/** What a tally needs of a reply. */
export type TalliedReply = Pick<Reply, 'model' | 'warnings'> & Pick<Tally, 'answer'>

interface Tallied {
  messages: Message[]
  failedCalls: number
  replies: TalliedReply[]
  calls: readonly Call[]
}

/** An episode's cost, latency and counts. Attempts that were retried are in the ledger, but not in its own cost. */
export function tallyEpisode(episode: Tallied): Pick<EpisodeResult, 'cost' | 'latencyMs' | 'tally'> {
  const { messages, failedCalls, replies, calls } = episode
  const attempts = calls.filter((call) => !isOverhead(call))
  const own = attempts.filter((call) => call.status === 'ok')
  const toolCalls = messages.flatMap((message) => message.tool_calls ?? [])
  const warnings = [...new Set(replies.flatMap((reply) => reply.warnings ?? []))]

  function costOfRole(role: Call['role']): Tally['judgeCost'] {
    const costs = calls.filter((call) => call.role === role).map((call) => call.cost)
    return costs.length > 0 ? sumCosts(costs) : undefined
  }

  return {
    cost: sumCosts(own.map((call) => call.cost)),
    latencyMs: own.reduce((total, call) => total + call.latencyMs, 0),
    tally: {
      toolCalls: count(toolCalls.map((call) => call.function.name.slice(0, NAME_LENGTH))),
      failedCalls: failedCalls || undefined,
      answeredBy: count(replies.map((reply) => reply.model)),
      answer: replies.length === 1 ? replies[0]?.answer : undefined,
      callsBy: count(own.map((call) => call.model)),
      costBy: sum(own.map((call) => [call.model, call.cost ?? 0])),
      judgeCost: costOfRole('judge'),
      userCost: costOfRole('user'),
      repairs: count(attempts.flatMap((call) => call.repairs)),
      warnings: warnings.length > 0 ? warnings.slice(0, MAX_WARNINGS) : undefined,
    },
  }
}
