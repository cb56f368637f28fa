// An episode's cost, from the size of the reference solutions and the models' prices.

import { toNano } from '../../core/money.ts'
import type { Plan } from '../../core/plan.ts'
import type { ModelSpec } from '../../models/spec.ts'
import { membersOf } from '../../routing/kinds.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import type { Store } from '../../store/store.ts'
import { getTrackRecords } from '../../store/track-records.ts'
import type { Suite } from '../../suites/suite.ts'
import { listToolRecords } from '../../tools/catalog.ts'
import { costPerCall } from '../../tools/spec.ts'
import { pinsCalledBy } from '../setup-changes.ts'
import { toolsOf } from '../tool-digests.ts'
import { createPricer, type Prices, toolCosts } from './pricing.ts'
import { addRanges, type CostRange } from './range.ts'
import type { EpisodeSize } from './reference-size.ts'
import { agentWorkload, judgeWorkload, userWorkload } from './workload.ts'

export async function loadPrices(store: Store, plan: Plan): Promise<Prices> {
  const [records, tools] = await Promise.all([getTrackRecords(store, Object.keys(plan.pins)), listToolRecords(store)])
  return {
    plan,
    recent: new Map(records.map(({ model, recent }) => [model, recent])),
    tools: new Map(tools.map(({ id, spec }) => [id, costPerCall(spec)])),
  }
}

/** Of the models and tools that an episode of this model may call: whether all are free, and one that has no price. */
export function billingOf({ plan, tools }: Prices, model: string): { isFree: boolean; unpriced: string | undefined } {
  const pins = pinsCalledBy(plan, model)
  const leaves = pins.filter(({ spec }) => membersOf(spec as ModelSpec).length === 0)
  const rates = new Map<string, number | null>([
    ...leaves.map(({ spec, price }) => [spec.id, price && price.input + price.output] as const),
    ...toolsOf(isScripted(model) ? { settings: { ...plan.settings, tools: [] } } : plan, pins).map(
      (id) => [id, tools.get(id) ?? null] as const,
    ),
  ])
  const unpriced = [...rates].find(([, rate]) => rate === null)?.[0]
  return { isFree: [...rates.values()].every((rate) => rate === 0), unpriced }
}

/** A function from a model to the cost of its mean episode, judge and simulated user included. */
export function createReferencePricer(
  prices: Prices,
  suite: Suite,
  size: EpisodeSize,
): (model: string) => Promise<CostRange> {
  const { settings } = prices.plan
  const { judge, user, tools = [], constraints } = settings
  const agent = agentWorkload(size, settings, settings.maxTurns ?? suite.maxTurns)
  const [costOfAgent, costOfHelper] = [createPricer(prices, settings.maxOutputTokens), createPricer(prices)]
  const limit = constraints?.maxCostUsd === undefined ? Infinity : toNano(constraints.maxCostUsd)
  return async (model) => {
    const own = addRanges([await costOfAgent(model, agent), toolCosts(prices, isScripted(model) ? [] : tools, agent)])
    return addRanges([
      own && [Math.min(own[0], limit), Math.min(own[1], limit)],
      judge === undefined ? [0, 0] : await costOfHelper(judge, judgeWorkload(size, agent)),
      user === undefined ? [0, 0] : await costOfHelper(user, userWorkload(size)),
    ])
  }
}
