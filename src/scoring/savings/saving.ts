// What a choice saves beside the best single model, as training stores it and as the API and a report show it.

import { z } from 'zod'
import { toUsd } from '../../core/money.ts'
import type { Interval } from '../statistics.ts'
import type { ChainSearch } from './chains.ts'
import type { Choice, Design, Trial } from './choose.ts'
import { MAX_COST_SHARE, tasksNeeded } from './margins.ts'
import { type Chain, sharesAsked } from './outcomes.ts'
import {
  addSums,
  costPerTask,
  costShare,
  OWN,
  type PairedSums,
  REFERENCE,
  scoreDifference,
  scoreOf,
  tasksIn,
} from './paired-sums.ts'

const interval = z.tuple([z.number(), z.number()]).describe('A 95% interval.')

const measuredSchema = z.object({
  score: z.number(),
  interval,
  costUsd: z.number().describe('The mean for one task.'),
  costInterval: interval,
})

const kindSchema = z.enum(['single', 'agree', 'verify', 'router', 'router_over_cascades'])
export type DesignKind = z.infer<typeof kindSchema>

const chosenSchema = measuredSchema.extend({
  kind: kindSchema.describe('`agree` and `verify` are cascades.'),
  models: z.array(z.string()).describe("The one model, the chain in its order, or the router's models."),
  asked: z.array(z.number()).optional().describe('The share of tasks on which each member of a chain is asked.'),
  difference: z.number().describe("Its score less the best model's."),
  differenceInterval: interval,
  costShare: z.number().describe("Its cost over the best model's."),
  costShareInterval: interval,
})
export type ChosenDesign = z.infer<typeof chosenSchema>

export const savingSchema = z
  .object({
    status: z
      .enum(['supported', 'inconclusive', 'none', 'too_few_tasks'])
      .describe('`inconclusive`: something cheaper came close enough, but held-out tasks did not confirm it.'),
    within: z.number().describe("How far below the best model's score it aimed."),
    tasks: z.int().describe('The tasks that the models share.'),
    independentTasks: z.int().describe('The same, with near-identical ones counted once.'),
    tried: z.array(kindSchema),
    best: measuredSchema.extend({ model: z.string() }),
    chosen: chosenSchema.nullable().describe('Only if it is `supported`. Its figures are from held-out tasks.'),
  })
  .meta({ id: 'Saving' })
export type Saving = z.infer<typeof savingSchema>

function kindOfDesign(design: Design): DesignKind {
  if (design.kind === 'router') return design.overCascades ? 'router_over_cascades' : 'router'
  return design.maxLength === 1 ? 'single' : design.accept
}

function measure(sums: PairedSums, side: typeof OWN | typeof REFERENCE): z.infer<typeof measuredSchema> {
  const [score, cost] = [scoreOf(sums, side), costPerTask(sums, side)]
  const costInterval = cost.interval.map((nano) => toUsd(Math.round(nano))) as Interval
  return { score: score.value, interval: score.interval, costUsd: toUsd(Math.round(cost.value)), costInterval }
}

function describeChain({ matrix }: ChainSearch, chain: Chain): Pick<ChosenDesign, 'kind' | 'models' | 'asked'> {
  const models = chain.members.flatMap((member) => matrix.models[member] ?? [])
  return { kind: models.length === 1 ? 'single' : chain.accept, models, asked: sharesAsked(matrix, chain) }
}

/**
 * The cost is the design's own, since a fold that chose nothing costs what the best model does. Choosing the design may
 * flatter its own score, so the score is the lower of that and of the way of choosing.
 */
function describeChoice(
  search: ChainSearch,
  design: Design,
  { heldOut, ofDesign }: Choice,
  within: number,
): ChosenDesign {
  const scored = scoreDifference(ofDesign).value < scoreDifference(heldOut).value ? ofDesign : heldOut
  const [difference, share] = [scoreDifference(scored), costShare(ofDesign)]
  const { score, interval } = measure(scored, OWN)
  return {
    ...(design.kind === 'chain'
      ? describeChain(search, search.fit(design, within, []))
      : { kind: kindOfDesign(design), models: search.matrix.models }),
    ...measure(ofDesign, OWN),
    score,
    interval,
    difference: difference.value,
    differenceInterval: difference.interval,
    costShare: share.value,
    costShareInterval: share.interval,
  }
}

function reasonForNoSaving(
  search: ChainSearch,
  trials: readonly Trial[],
  clusters: number,
  within: number,
): Saving['status'] {
  const isCheaper = ({ cost }: { cost: number }): boolean => cost < MAX_COST_SHARE * search.best([]).cost
  if (!search.singles([]).some(isCheaper)) return 'none'
  if (clusters < tasksNeeded(within)) return 'too_few_tasks'
  const fits = trials.flatMap(({ design }) => (design.kind === 'chain' ? search.fit(design, within, []) : []))
  const routers = trials.flatMap(({ design, outer }) => (design.kind === 'router' ? addSums(outer) : []))
  const comesClose = (sums: PairedSums): boolean =>
    costShare(sums).value < MAX_COST_SHARE && scoreDifference(sums).value >= -within
  return fits.some(isCheaper) || routers.some(comesClose) ? 'inconclusive' : 'none'
}

export function savingOf(search: ChainSearch, trials: readonly Trial[], choice: Choice, within: number): Saving {
  const { design, heldOut } = choice
  const [best = 0] = search.best([]).members
  const model = search.matrix.models[best] ?? ''
  const described = design && describeChoice(search, design, choice, within)
  // On all the tasks, a fit may find nothing cheaper, although the fits to parts of them did.
  const chosen = described && described.models.join() !== model ? described : null
  return {
    status: chosen ? 'supported' : reasonForNoSaving(search, trials, heldOut.clusters, within),
    within,
    tasks: Math.round(tasksIn(heldOut)),
    independentTasks: heldOut.clusters,
    tried: [...new Set(trials.map((trial) => kindOfDesign(trial.design)))],
    best: { model, ...measure(heldOut, REFERENCE) },
    chosen,
  }
}
