// The part of a table on which cascades can be replayed: the rows that every priced and ranked model has an outcome in.

import type { Candidate } from '../../routing/router/ranking.ts'
import { type Chain, type OutcomeMatrix, replayChain, toColumn, toMatrix } from '../../scoring/savings/outcomes.ts'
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

/** Undefined if there are none. */
export function sharedRowsOf(whole: TrainingTable): SharedRows | undefined {
  const unpriced = unpricedModels(whole)
  const candidates = whole.candidates.filter(({ id }) => !unpriced.includes(id) && (whole.shared?.models.has(id) ?? true))
  const models = candidates.map((candidate) => whole.candidates.indexOf(candidate))
  // Tasks are numbered at random, so the first are a random sample.
  const examples = [...completeExamples(whole, models)].sort((a, b) => a.task - b.task).slice(0, MAX_SHARED_ROWS)
  if (candidates.length === 0 || examples.length === 0) return undefined

  for (const example of examples) {
    example.outcomes = example.outcomes.map((one, model) => (one.model === model ? one : { ...one, model }))
  }
  const table = { ...whole, candidates, examples, shared: undefined, isSample: examples.length === MAX_SHARED_ROWS }
  const columns = candidates.map((_, model) =>
    toColumn(
      examples.map((example) => {
        const outcome = example.outcomes[model] as RecordedResult
        return { ...outcome, cost: outcomeCost(outcome, example, table) ?? 0 }
      }),
    ),
  )
  const places = examples.map(({ sourceTask, task }) => ({ task: sourceTask, cluster: task }))
  const ids = candidates.map(({ id }) => id)
  const matrix = toMatrix(ids, columns, places)
  for (const [row, example] of examples.entries()) example.task = matrix.clusterOfRow[row] ?? 0
  return { table: { ...table, tasks: matrix.tasksOfCluster.length }, matrix }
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
