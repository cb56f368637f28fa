// Finds the episodes of an earlier evaluation that a new one need not run again.

import { ApiError, quote } from '../../core/errors.ts'
import { episodesPerRun, type Pin, type Plan, type Reused } from '../../core/plan.ts'
import type { ModelSpec } from '../../models/spec.ts'
import { kindOf } from '../../routing/kinds.ts'
import type { PolicySummary } from '../../routing/router/summary.ts'
import { type Copy, gradedSlots } from '../../store/copies.ts'
import { type EvaluationRow, findEvaluation, getPlan } from '../../store/evaluations.ts'
import { getPolicyRow } from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import type { PlannedEvaluation } from '../plan.ts'
import { findPin, findSetupChange, pinsCalledBy } from '../setup-changes.ts'
import { toolsOf } from '../tool-digests.ts'
import { publishesTranscripts } from './sharing.ts'
import { unchangedTasks } from './unchanged-tasks.ts'

interface Source {
  row: EvaluationRow
  plan: Plan
}

export interface Reusable {
  source: EvaluationRow
  reused: Reused
  copies: Copy[]
}

async function requireSource(store: Store, id: string, suite: string): Promise<Source> {
  const row = await findEvaluation(store, 'id', id)
  if (!row) {
    const message = `There is no evaluation ${quote(id)} to reuse. GET /v1/evaluations lists them.`
    throw new ApiError(404, 'evaluation_not_found', message, 'reuse')
  }
  if (row.suite !== suite) {
    const message = `${id} is of the suite ${quote(row.suite)}, not ${quote(suite)}, so none of it can be reused. Name another.`
    throw new ApiError(422, 'other_suite', message, 'reuse')
  }
  const plan = await getPlan(store, id)
  if (plan.importedFrom) {
    const message = `${id} was imported from ${plan.importedFrom}, so its models' settings are unknown. Drop "reuse".`
    throw new ApiError(422, 'imported', message, 'reuse')
  }
  return { row, plan }
}

/** Why a router whose settings are the same may still choose otherwise. */
async function findRoutingChange(store: Store, earlier: Plan, pin: Pin): Promise<string | undefined> {
  const spec = pin.spec as ModelSpec
  const { policyVersion } = pin
  const policy = policyVersion === null ? undefined : await getPolicyRow<PolicySummary>(store, spec.id, policyVersion)
  // A router that is removed and added again numbers its policies from 1.
  if (policy && policy.createdAt > (findPin(earlier, spec.id)?.pinnedAt ?? 0))
    return `the policy of ${quote(spec.id)} changed`
  if (!kindOf(spec).followsTrackRecords?.(spec, policy?.summary, earlier.settings)) return undefined
  return `the choices of ${quote(spec.id)} follow its members' track records, which keep changing`
}

/** Why none of a model's episodes can be copied, if that is so. */
async function findObstacle(store: Store, source: Source, plan: Plan, model: string): Promise<string | undefined> {
  if (!source.row.models.includes(model)) return 'it was not in that evaluation'
  if (source.plan.gradingVersion !== plan.gradingVersion) return 'an upgrade changed how answers are graded'
  const change = findSetupChange(source.plan, plan, model)
  if (change) return change
  const pins = pinsCalledBy(plan, model)
  const tool = toolsOf(plan, pins).find((id) => source.plan.toolDigests?.[id] !== plan.toolDigests?.[id])
  if (tool !== undefined) return `the tool ${quote(tool)} may have changed`
  for (const pin of pins) {
    const routingChange = await findRoutingChange(store, source.plan, pin)
    if (routingChange) return routingChange
  }
  return undefined
}

/** The source's graded episodes of these models and tasks that the new evaluation has a place for. */
async function listCopies(
  store: Store,
  source: string,
  { plan, models, repetitions }: PlannedEvaluation,
  unchanged: { models: Set<string>; tasks: Set<string> },
): Promise<Copy[]> {
  if (unchanged.models.size === 0 || unchanged.tasks.size === 0) return []
  const taskIndexes = new Map(plan.tasks.map((task, index) => [task, index]))
  const copies: Copy[] = []
  for await (const { id, model, task, variant, repetition } of gradedSlots(store, source)) {
    const taskIndex = taskIndexes.get(task)
    if (taskIndex === undefined || !unchanged.models.has(model) || !unchanged.tasks.has(task)) continue
    if (repetition > repetitions || (variant ?? 1) > (plan.settings.variants ?? 1)) continue
    // The reverse of `slotAt`, for a plan that no task has been added to.
    const position = (repetition - 1) * episodesPerRun(plan) + ((variant ?? 1) - 1) * plan.tasks.length + taskIndex
    copies.push({ source: id, position, model: models.indexOf(model) })
  }
  return copies
}

/** What can be copied from the evaluation `id`, and why the rest cannot. It writes nothing. */
export async function findReusable(store: Store, id: string, planned: PlannedEvaluation): Promise<Reusable> {
  const { suite, plan, models } = planned
  if (plan.runsProgram) {
    const message = `Rostrum cannot tell whether a program has changed, so it runs again. Drop "reuse", or extend ${id}.`
    throw new ApiError(422, 'program_may_have_changed', message, 'reuse')
  }
  const source = await requireSource(store, id, suite.id)
  const obstacles = await Promise.all(models.map((model) => findObstacle(store, source, plan, model)))
  const tasks = await unchangedTasks(store, suite, source.row.suiteVersion, plan.tasks)
  const unchangedModels = new Set(models.filter((_, index) => obstacles[index] === undefined))
  const copies = await listCopies(store, id, planned, { models: unchangedModels, tasks })

  const changedTasks = plan.tasks.length - tasks.size
  const inPart = tasks.size > 0 ? `, in ${changedTasks} of these tasks` : ''
  const suiteChange = changedTasks > 0 ? `the suite changed${inPart}` : null
  const byModel = Map.groupBy(copies, ({ model }) => model)
  const reused = {
    from: id,
    episodes: copies.length,
    models: models.map((model, index) => ({
      model,
      episodes: byModel.get(index)?.length ?? 0,
      reason: obstacles[index] ?? suiteChange,
    })),
    summaryOnly: copies.length > 0 && !publishesTranscripts(source.row),
  }
  return { source: source.row, reused, copies }
}
