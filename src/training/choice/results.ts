// What a training with a goal ends in: a cascade's chain, or a router with the preferences that were chosen for it.

import { oneOf } from '../../core/errors.ts'
import type { Preferences } from '../../core/preferences.ts'
import type { Design } from '../../scoring/savings/choose.ts'
import { type Accept, hasEvidence } from '../../scoring/savings/outcomes.ts'
import type { Saving } from '../../scoring/savings/saving.ts'
import { SWEEP } from '../held-out.ts'
import { modelsWithoutCosts, type SharedRows } from '../recorded/shared-rows.ts'
import { sourceWarnings } from '../recorded/steps.ts'
import type { TrainingTable } from '../recorded/table.ts'
import type { Goal, RecordedSource, TableSize, TrainingInput, TrainingResult } from '../types.ts'
import type { MemberCascade } from './member-cascades.ts'

export interface ChainResult {
  chain: string[]
  accept: Accept
  saving: Saving
  /** The models that it was chosen from. */
  models: string[]
  seen: number[]
  warnings: string[]
}

export interface RouterResult {
  trained: TrainingResult
  choice: { preferences: Preferences | undefined; saving: Saving | undefined; cascades: MemberCascade[] }
}

type Input = TrainingInput<RecordedSource> & { goal: Goal }

interface Records {
  table: TrainingTable
  size: TableSize
  shared: SharedRows
}

const FIELDS = { agree: 'an answer', verify: "a check's verdict" }

function chainWarnings(input: Input, { table, size, shared }: Records, accept: Accept): string[] {
  const { matrix } = shared
  const unpriced = modelsWithoutCosts(table)
  const absent = input.candidates
    .map(({ id }) => id)
    .filter((id) => !matrix.models.includes(id) && !unpriced.includes(id))
  const lastOnly = matrix.models.filter((_, model) => !hasEvidence(matrix.columns[model], accept))
  return [
    ...sourceWarnings(input, { ...shared.table, tasks: matrix.tasksOfCluster.length, shared: table.shared }, size),
    unpriced.length > 0 &&
      `It left out ${oneOf(unpriced)}, whose costs were not recorded. Set prices and evaluate again, or give each outcome its "costUsd".`,
    absent.length > 0 && `It left out ${oneOf(absent)}, for an outcome on too few of the tasks that the others have.`,
    lastOnly.length > 0 &&
      `Too few outcomes of ${oneOf(lastOnly)} have ${FIELDS[accept]}, so they could only come last.`,
    matrix.tasksOfCluster.length < matrix.weightOfRow.length / 2 &&
      table.examples.every(({ label }) => label === undefined) &&
      'Rows with near-identical prompts were counted as one task. If they are different tasks, give each an "id".',
    accept === 'agree' &&
      matrix.models.length < 3 &&
      'Agreement takes three models: two to compare, and one to settle it.',
  ].filter((warning) => typeof warning === 'string')
}

/** Without a saving, the chain is the best model alone. */
export function chainResult(input: Input, records: Records, saving: Saving): ChainResult {
  const { chosen, best } = saving
  const accept = input.goal.accepts.find((one) => one === chosen?.kind) ?? input.goal.accepts[0] ?? 'agree'
  const warnings = chainWarnings(input, records, accept)
  const { table, shared } = records
  return {
    chain: chosen?.models ?? [best.model],
    accept,
    saving,
    models: shared.matrix.models,
    seen: table.seen,
    warnings,
  }
}

interface RouterChoice {
  design?: Design | undefined
  saving?: Saving
  cascades: MemberCascade[]
}

function chosenPreferences({ design, saving }: RouterChoice): Preferences | undefined {
  if (design?.kind === 'router') return SWEEP[design.point]
  const [single] = saving?.chosen?.models ?? []
  return single === undefined ? undefined : { outcome: 0, cost: 0, latency: 0, tools: { [single]: 1 } }
}

export function routerResult(trained: TrainingResult, choice: RouterChoice): RouterResult {
  return {
    trained,
    choice: { preferences: chosenPreferences(choice), saving: choice.saving, cascades: choice.cascades },
  }
}
