// What a workload costs on a model, at its pinned price.

import type { Price } from '../../core/call.ts'
import { type Fields, fieldsOf } from '../../core/json.ts'
import { costOf, type Nano } from '../../core/money.ts'
import type { Pin, Plan } from '../../core/plan.ts'
import { choicesAskedFor, outputCapOf } from '../../models/params.ts'
import { type ModelSpec, paramsOf } from '../../models/spec.ts'
import { priceOnTier, tierAskedFor } from '../../models/tariff.ts'
import { eligibilityOf } from '../../routing/constraints.ts'
import { kindOf, membersOf, tariffOf, toolIdsOf } from '../../routing/kinds.ts'
import type { TrackRecord } from '../../store/track-records.ts'
import { addRanges, type CostRange, eitherRange } from './range.ts'
import { type Calls, conductorWorkload, delegatedWorkload, type Workload } from './workload.ts'

/** The mean tokens of prose and reasoning in a reply, at the high end. */
const EXTRA_OUTPUT = { unknown: 2000, reasoning: 8000, atLeast: 500, timesRecent: 3 }

/** Fewer calls than this may be only a check of the connection. */
const MIN_RECENT_CALLS = 10

export interface Prices {
  plan: Plan
  recent: Map<string, TrackRecord['recent']>
  /** By tool, the price of a call. */
  tools: Map<string, Nano | null>
}

function asksForReasoning({ reasoning_effort, reasoning, thinking }: Fields): boolean {
  if (reasoning_effort === undefined && reasoning === undefined && thinking === undefined) return false
  const { effort = reasoning_effort, enabled } = fieldsOf(reasoning)
  const isOff = enabled === false || fieldsOf(thinking).type === 'disabled'
  return !isOff && !['none', 'minimal', 'low'].includes(String(effort))
}

function extraOutputOf(params: Fields, recent: TrackRecord['recent']): number {
  const seen = (recent?.outputTokens ?? 0) * EXTRA_OUTPUT.timesRecent
  if (asksForReasoning(params)) return Math.max(EXTRA_OUTPUT.reasoning, seen)
  const isKnown = recent !== undefined && recent.calls >= MIN_RECENT_CALLS && recent.outputTokens !== null
  return Math.max(isKnown ? EXTRA_OUTPUT.atLeast : EXTRA_OUTPUT.unknown, seen)
}

function costOfCalls(calls: Calls, price: Price, outputTokens: number, isCached: boolean): Nano {
  const inputTokens = (calls.count * (calls.firstPrompt + calls.lastPrompt)) / 2
  // With a cache, only what a turn adds to the conversation is paid for in full.
  const cachedInputTokens = isCached ? Math.max(0, inputTokens - calls.lastPrompt) : 0
  return costOf({ inputTokens, cachedInputTokens, cacheWriteTokens: 0, outputTokens, reasoningTokens: 0 }, price)
}

async function leafCost(prices: Prices, pin: Pin, { low, high }: Workload, cap?: number): Promise<CostRange> {
  if (high.count === 0) return [0, 0]
  if (!pin.price) return null
  const spec = pin.spec as ModelSpec
  const params = paramsOf(spec) ?? {}
  const tariff = await tariffOf(spec)
  const highPrice = tariff ? priceOnTier(tariff, high.lastPrompt, tierAskedFor(params)).price : pin.price
  const lowPrice = highPrice.input < pin.price.input ? highPrice : pin.price
  const mostPerCall = cap ?? outputCapOf(params) ?? Infinity
  const extra = extraOutputOf(params, prices.recent.get(spec.id))
  const highOutput = Math.min(high.written + high.count * extra, high.count * mostPerCall) * choicesAskedFor(params)
  const lowOutput = Math.min(low.written, highOutput)
  return [costOfCalls(low, lowPrice, lowOutput, true), costOfCalls(high, highPrice, highOutput, false)]
}

/** Paid tools, the dearest of which may be called once for each of the workload's calls. */
export function toolCosts({ tools }: Prices, ids: string[], { high }: Workload): CostRange {
  const ofTool = (price: Nano | null = null): CostRange => (price === null ? null : [0, price * high.count])
  return eitherRange(ids.map((id) => ofTool(tools.get(id))))
}

/** The members that `localOnly` leaves. */
async function allowedMembers({ pins, settings }: Plan, ids: string[]): Promise<string[]> {
  const specOf = async (id: string): Promise<ModelSpec> => pins[id]?.spec as ModelSpec
  const constraints = { localOnly: settings.constraints?.localOnly }
  if (!constraints.localOnly) return ids
  const results = await Promise.all(ids.map((id) => eligibilityOf(specOf, id, { constraints })))
  return ids.filter((_, index) => !results[index]?.exclusion)
}

/**
 * A function from a model and a workload to their cost. A router's runs from its cheapest member's to its dearest's,
 * a cascade's to the sum of all, and an orchestrator's is its conductor's plus what it delegates. `cap` is the evaluation's limit on a reply.
 */
export function createPricer(prices: Prices, cap?: number): (id: string, workload: Workload) => Promise<CostRange> {
  // Composites can share members, and nest eight deep.
  const known = new Map<string, Promise<CostRange>>()

  async function costOfAny(ids: string[], workload: Workload): Promise<CostRange> {
    const allowed = await allowedMembers(prices.plan, ids)
    return eitherRange(await Promise.all(allowed.map((id) => costOfModel(id, workload))))
  }

  async function costOfSome(ids: string[], workload: Workload): Promise<CostRange> {
    const allowed = await allowedMembers(prices.plan, ids)
    const ranges = await Promise.all(allowed.map((id) => costOfModel(id, workload)))
    const [one, all] = [eitherRange(ranges), addRanges(ranges)]
    return one && all && [one[0], all[1]]
  }

  async function compute(id: string, workload: Workload): Promise<CostRange> {
    const pin = prices.plan.pins[id]
    if (!pin) return null
    const spec = pin.spec as ModelSpec
    const members = membersOf(spec)
    if (members.length === 0) return leafCost(prices, pin, workload, cap)
    const conductors = kindOf(spec).firstMembers?.(spec)
    if (kindOf(spec).mayAskAll) return costOfSome(members, workload)
    if (!conductors) return costOfAny(members, workload)
    const delegated = delegatedWorkload(workload)
    const experts = members.filter((member) => !conductors.includes(member))
    return addRanges([
      await costOfAny(conductors, conductorWorkload(workload)),
      await costOfAny(experts, delegated),
      toolCosts(prices, toolIdsOf(spec), delegated),
    ])
  }

  function costOfModel(id: string, workload: Workload): Promise<CostRange> {
    const key = JSON.stringify([id, workload])
    const cost = known.get(key) ?? compute(id, workload)
    known.set(key, cost)
    return cost
  }

  return costOfModel
}
