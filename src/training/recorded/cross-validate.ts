// Cross-validation: a policy that was fitted to the other folds routes each held-out row, and its outcome is looked up.

import { yieldPeriodically } from '../../core/concurrency.ts'
import { forecast } from '../../routing/router/policy.ts'
import { rankByUtility, scoreCandidates } from '../../routing/router/ranking.ts'
import type { SingleModelScore } from '../../routing/router/summary.ts'
import { FOLDS } from '../../scoring/savings/paired-sums.ts'
import { type Block, SWEEP } from '../held-out.ts'
import { type Dataset, type Example, fitRecorded, outcomeCost, type RecordedResult } from './fit.ts'

const BLOCKS_PER_FOLD = 12

/** What is held out whole, resampled whole and counted once. */
type Unit = 'task' | 'draw'

/** How many rows each task, or each draw, has. */
export function rowsPer(unit: Unit, examples: readonly Example[]): Map<number | undefined, number> {
  const rows = new Map<number | undefined, number>()
  for (const example of examples) rows.set(example[unit], (rows.get(example[unit]) ?? 0) + 1)
  rows.delete(undefined)
  return rows
}

function outcomeOf({ outcomes }: Example, index: number): RecordedResult | undefined {
  return outcomes.find(({ model }) => model === index)
}

/** The share of the rows that each candidate has an outcome in. */
function rowShares({ candidates, examples }: Dataset): number[] {
  return candidates.map((_, model) => examples.filter((example) => outcomeOf(example, model)).length / examples.length)
}

/**
 * Each model's pass rate, with every task counted once. A model that a table has on only some rows may have the easy
 * ones, so the most complete model's results on those rows are used as a control variate.
 */
export function singleModelScores(dataset: Dataset): SingleModelScore[] {
  const { candidates, examples } = dataset
  const rows = rowsPer('task', examples)
  function meanOver(model: number, measure: (example: Example) => number): number {
    let [count, total] = [0, 0]
    for (const example of examples.filter((one) => outcomeOf(one, model))) {
      const weight = 1 / (rows.get(example.task) ?? 1) / (outcomeOf(example, model)?.propensity ?? 1)
      count += weight
      total += weight * measure(example)
    }
    return total / count
  }
  const passRate = (model: number): number => meanOver(model, (example) => Number(outcomeOf(example, model)?.passed))
  const shares = rowShares(dataset)
  const control = shares.indexOf(Math.max(...shares))
  const controlRate = passRate(control)
  return candidates.map(({ id }, model) => {
    const easeOfRows = meanOver(model, (row) => Number(outcomeOf(row, control)?.passed ?? controlRate) - controlRate)
    return { model: id, score: Math.min(1, Math.max(0, Number((passRate(model) - easeOfRows).toFixed(9)))) }
  })
}

/** The blocks of one fold. Units must be numbered from 0, in an order that has nothing to do with their outcomes. */
export async function validateFold(dataset: Dataset, unit: Unit, fold: number, seed: number): Promise<Block[]> {
  const { candidates, examples } = dataset
  const rows = rowsPer(unit, examples)
  const isHeldOut = (example: Example): boolean => example[unit] !== undefined && example[unit] % FOLDS === fold
  if (!examples.some(isHeldOut)) return []
  const policy = await fitRecorded({ ...dataset, examples: examples.filter((example) => !isHeldOut(example)) }, seed)
  const shares = rowShares(dataset)

  const blocks = new Map<number, Block>()
  for (const [index, example] of examples.filter(isHeldOut).entries()) {
    await yieldPeriodically(index)
    const key = (example[unit] ?? 0) % (FOLDS * BLOCKS_PER_FOLD)
    const block = blocks.get(key) ?? [...SWEEP, ...candidates].map(() => [0, 0, 0, 0])
    blocks.set(key, block)
    const scored = scoreCandidates(candidates, example.inputTokens, forecast(policy, example.input))
    const routed = SWEEP.map((weights) => rankByUtility(scored, weights)[0])
    const chosen = [...routed.map((first) => (first ? scored.indexOf(first) : -1)), ...candidates.keys()]
    for (const [column, sums] of block.entries()) {
      const outcome = outcomeOf(example, chosen[column] ?? -1)
      if (!outcome) continue
      // Inverse propensity weighting: the rows that have the chosen model stand in for those that lack it.
      const propensity = outcome.propensity ?? shares[outcome.model] ?? 1
      const count = 1 / propensity / (rows.get(example[unit]) ?? 1)
      sums[0] += count
      sums[1] += count * Number(outcome.passed)
      sums[2] += count * (outcomeCost(outcome, example, dataset) ?? 0)
      sums[3] = (sums[3] ?? 0) + count / propensity
    }
  }
  return [...blocks.values()]
}
