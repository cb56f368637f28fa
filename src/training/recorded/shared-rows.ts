// The part of a table on which cascades can be replayed: the rows that every priced and ranked model has an outcome in.

import { hashSeed } from '../../core/random.ts'
import type { Candidate } from '../../routing/router/ranking.ts'
import {
  type Chain,
  type OutcomeMatrix,
  type RowPlace,
  replayChain,
  toColumn,
  toMatrix,
} from '../../scoring/savings/outcomes.ts'
import { FOLDS } from '../../scoring/savings/paired-sums.ts'
import { MIN_COVERAGE } from '../../scoring/shared-samples.ts'
import { rowsPer } from './cross-validate.ts'
import { type Example, outcomeCost, type RecordedResult, unpricedModels } from './fit.ts'
import type { TrainingTable } from './table.ts'

/** Bounds the time and the memory of the many fits that a choice takes. */
const MAX_SHARED_ROWS = 20_000

/** The table's examples are the matrix's rows, and its candidates are the columns. */
export interface SharedRows {
  table: TrainingTable
  matrix: OutcomeMatrix
}

/** Joins rows of one slot until they have all these models, since evaluations may each have run only some of them. */
function* completeExamples({ examples }: TrainingTable, models: number[]): Generator<Example> {
  const partial = new Map<number, RecordedResult[]>()
  for (const example of examples) {
    const known = [...example.outcomes, ...(partial.get(example.slot) ?? [])]
    const outcomes = models.flatMap((model) => known.find((outcome) => outcome.model === model) ?? [])
    if (outcomes.length < models.length) {
      partial.set(example.slot, outcomes)
      continue
    }
    partial.delete(example.slot)
    yield { ...example, outcomes }
  }
}

/** The groups of near-identical prompts that have more rows than a fold should. */
function oversizedGroups(examples: readonly Example[]): number[] {
  const groups = [...rowsPer('task', examples)].filter(([, rows]) => rows > examples.length / FOLDS)
  return groups.flatMap(([group]) => group ?? [])
}

/**
 * A chain reads no prompt, so tasks that the source names count apart, as on a leaderboard, however alike their prompts
 * are. Rows without a name may be variants of one task, so near-identical ones are one cluster. One that would swamp
 * its fold is dealt out over all folds, which consecutive numbers do.
 */
function placeOf({ label, slot, task }: Example, oversized: number[], seed: number): RowPlace {
  if (label !== undefined) return { task: label, cluster: hashSeed(seed, label) }
  const dealt = oversized.indexOf(task) * FOLDS + (hashSeed(seed, slot) % FOLDS)
  return { task: slot, cluster: oversized.includes(task) ? -1 - dealt : hashSeed(seed, 'group', task) }
}

/** A cost that is guessed from a price is that of one short call, and does not compare with a recorded episode's. */
export function modelsWithoutCosts(table: TrainingTable): string[] {
  const counts = table.candidates.map(() => ({ all: 0, recorded: 0 }))
  for (const { outcomes } of table.examples) {
    for (const { model, cost } of outcomes) {
      const own = counts[model] ?? { all: 0, recorded: 0 }
      own.all += 1
      own.recorded += Number(cost !== null)
    }
  }
  const isRecorded = counts.map(({ all, recorded }) => recorded >= MIN_COVERAGE * all)
  const guessed = table.candidates.filter(({ price }, model) => !isRecorded[model] && price?.input !== 0)
  return [...new Set([...unpricedModels(table), ...(isRecorded.includes(true) ? guessed.map(({ id }) => id) : [])])]
}

/** Undefined if there are none. */
export function sharedRowsOf(whole: TrainingTable, seed: number): SharedRows | undefined {
  const unpriced = modelsWithoutCosts(whole)
  const candidates = whole.candidates.filter(
    ({ id }) => !unpriced.includes(id) && (whole.shared?.models.has(id) ?? true),
  )
  const models = candidates.map((candidate) => whole.candidates.indexOf(candidate))
  const complete = [...completeExamples(whole, models)]
  const oversized = oversizedGroups(complete)
  const drawn = complete.map((example) => ({ example, draw: hashSeed(seed, 'sample', example.label ?? example.slot) }))
  const sample = drawn.sort((a, b) => a.draw - b.draw).slice(0, MAX_SHARED_ROWS)
  const examples = sample.map(({ example }) => example)
  if (candidates.length === 0 || examples.length === 0) return undefined

  for (const example of examples) {
    example.outcomes = example.outcomes.map((one, model) => (one.model === model ? one : { ...one, model }))
  }
  const tasks = new Set(examples.map(({ task }) => task)).size
  const table = { ...whole, candidates, examples, tasks, shared: undefined, isSample: sample.length < complete.length }
  const columns = candidates.map((_, model) =>
    toColumn(
      examples.map((example) => {
        const outcome = example.outcomes[model] as RecordedResult
        return { ...outcome, cost: outcomeCost(outcome, example, table) ?? 0 }
      }),
    ),
  )
  const ids = candidates.map(({ id }) => id)
  const places = examples.map((example) => placeOf(example, oversized, seed))
  return { table, matrix: toMatrix(ids, columns, places) }
}

export interface ReplayedCascade {
  candidate: Candidate
  chain: Chain
}

/** Adds a column for each cascade, with what it would have returned and cost on each row. */
export function withCascades({ table, matrix }: SharedRows, cascades: readonly ReplayedCascade[]): TrainingTable {
  const examples = table.examples.map((example, row) => {
    const added = cascades.map(({ chain }, index) => {
      const { passed, cost } = replayChain(matrix, chain, row)
      return { model: table.candidates.length + index, passed, cost, latencyMs: null }
    })
    return { ...example, outcomes: [...example.outcomes, ...added] }
  })
  return { ...table, candidates: [...table.candidates, ...cascades.map(({ candidate }) => candidate)], examples }
}
