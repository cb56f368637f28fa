// What an evaluation or an extension would cost. It stores nothing and calls no model.

import { z } from 'zod'
import { quote } from '../../core/errors.ts'
import { type Nano, toUsd } from '../../core/money.ts'
import { episodesPerRun, type Plan, type Reused, reusedSchema } from '../../core/plan.ts'
import { sum } from '../../scoring/statistics.ts'
import type { Store } from '../../store/store.ts'
import type { Suite } from '../../suites/suite.ts'
import type { PlannedEvaluation } from '../plan.ts'
import { costsFromEarlierEpisodes } from './earlier-episodes.ts'
import { addRanges, type CostRange, scaleRange } from './range.ts'
import { billingOf, createReferencePricer, loadPrices } from './reference-costs.ts'
import { referenceSize } from './reference-size.ts'

const rangeSchema = z.tuple([z.number(), z.number()]).nullable()

const modelEstimateSchema = z.object({
  model: z.string(),
  episodes: z.int(),
  estimateUsd: rangeSchema.describe("With the judge's and the simulated user's calls in its episodes."),
  basis: z.enum(['free', 'episodes', 'reference']).nullable().describe('What it rests on. Null if it is unknown.'),
  reason: z.string().nullable().describe('Why it is unknown.'),
})
export type ModelEstimate = z.infer<typeof modelEstimateSchema>

export const estimateSchema = z
  .object({
    episodes: z.int().describe('The episodes that would be run. Those that `reuse` would copy are not among them.'),
    estimateUsd: rangeSchema.describe("A low and a high estimate, not a ceiling. Null if any model's is unknown."),
    models: z.array(modelEstimateSchema).describe('The models that have episodes to run.'),
    budgetUsd: z.number().nullable().describe("The evaluation's budget. The estimate is of running to the end."),
    reused: reusedSchema.nullable().describe('What `reuse` would copy.'),
  })
  .meta({ id: 'Estimate' })
export type Estimate = z.infer<typeof estimateSchema>

/** The cost of one of a model's episodes. */
type EpisodeCost = Pick<ModelEstimate, 'basis' | 'reason'> & { range: CostRange }

const NO_EVIDENCE = 'there are no earlier episodes on this suite, and no reference solution to measure'

async function episodeCosts(store: Store, suite: Suite, plan: Plan, models: string[]): Promise<EpisodeCost[]> {
  const prices = await loadPrices(store, plan)
  const planned = new Set(plan.tasks)
  const tasks = suite.tasks.filter(({ id }) => planned.has(id))
  const billed = models.filter((model) => !billingOf(prices, model).isFree)
  const earlier = await costsFromEarlierEpisodes(store, suite, plan, tasks, billed)
  const size = earlier.size < billed.length ? await referenceSize(suite, tasks, plan.settings) : undefined
  const costByReference = size && createReferencePricer(prices, suite, size)

  async function costOfEpisode(model: string): Promise<EpisodeCost> {
    if (!billed.includes(model)) return { range: [0, 0], basis: 'free', reason: null }
    const measured = earlier.get(model)
    if (measured) return { range: measured, basis: 'episodes', reason: null }
    const range = await costByReference?.(model)
    if (range) return { range, basis: 'reference', reason: null }
    const { unpriced } = billingOf(prices, model)
    return { range: null, basis: null, reason: unpriced ? `${quote(unpriced)} has no price` : NO_EVIDENCE }
  }
  return Promise.all(models.map(costOfEpisode))
}

const inUsd = (range: CostRange): Estimate['estimateUsd'] =>
  range && [toUsd(Math.floor(range[0])), toUsd(Math.ceil(range[1]))]

/** The estimate for so many episodes of each model, spread over the plan's tasks. */
export async function estimateEpisodes(
  store: Store,
  suite: Suite,
  plan: Plan,
  counts: Map<string, number>,
  budget: Nano | null,
): Promise<Estimate> {
  const ids = [...counts].filter(([, episodes]) => episodes > 0).map(([model]) => model)
  const costs = await episodeCosts(store, suite, plan, ids)
  const totals = costs.map(({ range, basis, reason }, index) => {
    const model = ids[index] ?? ''
    const episodes = counts.get(model) ?? 0
    return { model, episodes, total: scaleRange(range, episodes), basis, reason }
  })
  return {
    episodes: sum(counts.values()),
    estimateUsd: inUsd(addRanges(totals.map(({ total }) => total))),
    models: totals.map(({ total, ...rest }) => ({ ...rest, estimateUsd: inUsd(total) })),
    budgetUsd: toUsd(budget),
    reused: null,
  }
}

/** The estimate for a new evaluation, less what it would copy. */
export async function estimateStart(
  store: Store,
  { suite, plan, models, repetitions }: PlannedEvaluation,
  budget: Nano | null,
  reused: Reused | undefined,
): Promise<Estimate> {
  const each = repetitions * episodesPerRun(plan)
  const counts = new Map(models.map((model, index) => [model, each - (reused?.models[index]?.episodes ?? 0)]))
  return { ...(await estimateEpisodes(store, suite, plan, counts, budget)), reused: reused ?? null }
}
