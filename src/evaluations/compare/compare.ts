// Two evaluations side by side, paired by task, with the test that a report uses for two models.

import { ApiError } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import { sumCosts, toUsd } from '../../core/money.ts'
import { isGraded, ratesByTask, type ScoredEpisode } from '../../scoring/leaderboard.ts'
import { comparePaired, includeZero, significantByHolm } from '../../scoring/paired.ts'
import { EPSILON, mean } from '../../scoring/statistics.ts'
import { evaluationProblems, hasGradingChanged, modelProblems, problemOfPair, warningsOf } from './caveats.ts'
import { type ModelPair, pairModels } from './pairing.ts'
import type { CompareOptions, EvaluationComparison, ModelComparison } from './schema.ts'
import type { Side } from './side.ts'

type Measures = Omit<ModelComparison, 'verdict'>
type Change = ModelComparison['changes'][number]

/** As on a leaderboard, each sample weighs the same, however many of its repetitions count. */
function meanCostUsd(episodes: ScoredEpisode[]): number | null {
  const costs: number[] = []
  for (const trials of groupBy(episodes, ({ task, variant }) => `${variant} ${task}`).values()) {
    const total = sumCosts(trials.map(({ cost }) => cost))
    if (total === null) return null
    costs.push(total / trials.length)
  }
  return costs.length > 0 ? toUsd(mean(costs)) : null
}

const scoreOf = (rates: Map<string, number>): number | null => (rates.size > 0 ? mean([...rates.values()]) : null)
const sizeOf = ({ baseRate, headRate }: Change): number => Math.abs(headRate - baseRate)

function measure({ base, head }: ModelPair): Measures {
  const baseRates = ratesByTask(base.paired)
  const headRates = ratesByTask(head.paired)
  const test = comparePaired(headRates, baseRates)
  const changes = [...baseRates]
    .map(([task, baseRate]) => ({ task, baseRate, headRate: headRates.get(task) ?? baseRate }))
    .filter((change) => sizeOf(change) > EPSILON)
    .sort((first, second) => sizeOf(second) - sizeOf(first))
  const baseCostUsd = meanCostUsd(base.paired)
  const headCostUsd = meanCostUsd(head.paired)
  const gradedInBase = new Set(base.episodes.filter(isGraded).map(({ task }) => task))
  return {
    model: head.model,
    baseModel: base.model,
    tasks: headRates.size,
    baseScore: scoreOf(baseRates),
    headScore: scoreOf(headRates),
    difference: test?.difference ?? null,
    interval: test?.interval ?? null,
    p: test?.p ?? null,
    baseCostUsd,
    headCostUsd,
    costRatio: baseCostUsd && headCostUsd !== null ? headCostUsd / baseCostUsd : null,
    broke: changes.filter(({ baseRate, headRate }) => headRate < baseRate).map(({ task }) => task),
    fixed: changes.filter(({ baseRate, headRate }) => headRate > baseRate).map(({ task }) => task),
    changes,
    missing: [...gradedInBase].filter((task) => !headRates.has(task)),
    errors: head.episodes.filter((episode) => !isGraded(episode)).length,
  }
}

/** A race stops a model because of its results, and the test holds only for tasks that were chosen beforehand. */
function refuseRace({ provenance }: Side): void {
  if (!provenance?.racing) return
  const { id } = provenance
  const message = `${id} is a race, which stops each model according to its results, so a comparison would be biased. Once it is decided, extend it to the full run.`
  throw new ApiError(422, 'race_not_comparable', message)
}

export function compareSides(base: Side, head: Side, options: CompareOptions = {}): EvaluationComparison {
  for (const side of [base, head]) refuseRace(side)
  const { subset = false } = options
  const pairing = pairModels(base, head, options)
  const problems = evaluationProblems(base, head, pairing)
  const measured = pairing.pairs.map((pair) => ({ pair, row: measure(pair) }))
  // A gate fails if any model is worse, so without a correction its false alarms would grow with the models.
  const significant = significantByHolm(measured.flatMap(({ row }) => row.p ?? []))

  const data = measured.map(({ pair, row }): ModelComparison => {
    const { p, difference, interval } = row
    if (p === null || difference === null || interval === null) return { ...row, verdict: 'undecided' }
    if (!significant.has(p)) return { ...row, interval: includeZero(interval), verdict: 'undecided' }
    if (hasGradingChanged(base, head)) return { ...row, verdict: 'undecided' }
    if (difference < 0) return { ...row, verdict: 'worse' }
    // Errors and stops take out the hard tasks first. So a drop in spite of them stands, and a rise does not.
    const mayFlatter = problems.length > 0 || problemOfPair(pair, subset) !== undefined
    return { ...row, verdict: mayFlatter ? 'undecided' : 'better' }
  })
  return { data, problems: [...problems, ...modelProblems(pairing, subset)], warnings: warningsOf(base, head, pairing) }
}
