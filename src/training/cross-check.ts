// Every recorded task, or draw, is held out once: a policy fitted to the other folds routes it, and its outcome is looked up.

import { yieldPeriodically } from '../core/concurrency.ts'
import { appraise, rank } from '../routing/router/options.ts'
import { billOf, type Dataset, type Example, fitRecorded, type RecordedResult } from './fit-recorded.ts'
import { type Block, SWEEP } from './held-out.ts'

export const FOLDS = 5
const BLOCKS_PER_FOLD = 12

/** What is held out whole, resampled whole and counted once. */
export type Unit = 'task' | 'draw'

/** How many rows each task, or each draw, has. */
export function rowsPer(unit: Unit, examples: readonly Example[]): Map<number | undefined, number> {
  const rows = new Map<number | undefined, number>()
  for (const example of examples) rows.set(example[unit], (rows.get(example[unit]) ?? 0) + 1)
  rows.delete(undefined)
  return rows
}

/** The blocks of one fold. Units must be numbered from 0, in an order that has nothing to do with their outcomes. */
export async function crossCheck(dataset: Dataset, unit: Unit, fold: number, seed: number): Promise<Block[]> {
  const { candidates, examples } = dataset
  const rows = rowsPer(unit, examples)
  const isHeldOut = (example: Example): boolean => example[unit] !== undefined && example[unit] % FOLDS === fold
  if (!examples.some(isHeldOut)) return []
  const policy = await fitRecorded({ ...dataset, examples: examples.filter((example) => !isHeldOut(example)) }, seed)
  const coverage = candidates.map((_, index) => {
    return examples.filter(({ outcomes }) => outcomes.some(({ model }) => model === index)).length / examples.length
  })

  const blocks = new Map<number, Block>()
  for (const [index, example] of examples.filter(isHeldOut).entries()) {
    await yieldPeriodically(index)
    const key = (example[unit] ?? 0) % (FOLDS * BLOCKS_PER_FOLD)
    const block = blocks.get(key) ?? [...SWEEP, ...candidates].map(() => [0, 0, 0])
    blocks.set(key, block)
    const options = appraise(candidates, {
      inputTokens: example.inputTokens,
      reading: { policy, input: example.input },
    })
    const chosen = [...SWEEP.map((weights) => rank(options, weights)[0]), ...candidates]
    const outcomes = new Map<string | undefined, RecordedResult>(
      example.outcomes.map((one) => [candidates[one.model]?.id, one]),
    )
    for (const [column, sums] of block.entries()) {
      const outcome = outcomes.get(chosen[column]?.id)
      if (!outcome) continue
      // A row that lacks the chosen model cannot be scored, so the rows that have it stand in for it.
      const count = 1 / (coverage[outcome.model] ?? 1) / (rows.get(example[unit]) ?? 1)
      sums[0] += count
      sums[1] += count * Number(outcome.passed)
      sums[2] += count * (billOf(outcome, example, candidates) ?? 0)
    }
  }
  return [...blocks.values()]
}
