// The checks that an evaluation passes before anything is stored or spent.
import { checkDistinct } from '../../distinct.ts'
import { type Env, registryOf, storeOf } from '../../durable/env.ts'
import { ApiError, quote } from '../../errors.ts'
import { LIMITS } from '../../limits.ts'
import { describeUnbounded, fieldThatChoosesModel } from '../../models/extras.ts'
import { unpricedError } from '../../models/meter.ts'
import { pinOf } from '../../models/pins.ts'
import { findModel, withMembers } from '../../models/registry.ts'
import { type ModelRecord, type ModelSpec, membersOf } from '../../models/spec.ts'
import { checkTools } from '../../routing/tools/catalog.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { episodesPerRun, type Plan, type Settings } from '../../scoring/plan.ts'
import type { Store } from '../../store/store.ts'
import type { Suite } from '../../suites/suite.ts'
import { checkNeeds, selectTasks } from '../../suites/tasks.ts'
import { type Caller, requireModels } from '../framework/caller.ts'

/** The judge and the simulated user, where they are named. */
export function assistantsOf({ judge, user }: Pick<Settings, 'judge' | 'user'>): string[] {
  return [judge, user].filter((id) => id !== undefined)
}

export function checkSize(plan: Pick<Plan, 'tasks' | 'settings'>, models: string[], repetitions: number): number {
  const total = models.length * repetitions * episodesPerRun(plan)
  if (models.length > LIMITS.modelsPerEvaluation) {
    const message = `An evaluation takes at most ${LIMITS.modelsPerEvaluation} models, not ${models.length}.`
    throw new ApiError(422, 'too_many_models', message, 'models')
  }
  if (plan.tasks.length > LIMITS.tasksPerEvaluation) {
    const message =
      `An evaluation takes at most ${LIMITS.tasksPerEvaluation} tasks, not ${plan.tasks.length}: the report of more would ` +
      'not fit in memory. Start one for each part of the suite, with "split" or "tasks".'
    throw new ApiError(422, 'too_many_tasks', message, 'tasks')
  }
  if (total > LIMITS.episodesPerEvaluation) {
    const message =
      `${models.length} models × ${episodesPerRun(plan)} episodes a run × ${repetitions} repetitions make ${total} ` +
      `episodes, and an evaluation takes at most ${LIMITS.episodesPerEvaluation}. Ask for fewer, or split it.`
    throw new ApiError(422, 'too_many_episodes', message, 'repetitions')
  }
  return total
}

export function findWithMembers(env: Env, ids: string[]): Promise<Map<string, ModelRecord>> {
  return withMembers((id) => findModel(registryOf(env), id), ids)
}

export async function pinAll(records: Map<string, ModelRecord>): Promise<Plan['pins']> {
  return Object.fromEntries(await Promise.all([...records].map(async ([id, record]) => [id, await pinOf(record)])))
}

/** Whether a model has any way to answer that passes `allows`, which is asked of endpoints and devices. */
function canAnswer(pins: Plan['pins'], id: string, allows: (id: string, spec: ModelSpec) => boolean): boolean {
  const spec = pins[id]?.spec as ModelSpec
  if (spec.kind === 'router') return membersOf(spec).some((member) => canAnswer(pins, member, allows))
  if (spec.kind === 'orchestrator') return canAnswer(pins, spec.conductor, allows)
  return spec.kind === 'baseline' || allows(id, spec)
}

/** Refuses budgets and constraints that these models and tools could not be held to. */
export async function checkLimits(
  store: Store,
  { pins, settings }: Plan,
  models: string[],
  budgeted: boolean,
): Promise<void> {
  const specs = Object.values(pins).map(({ spec }) => spec as ModelSpec)
  const conductorsTools = specs.flatMap((spec) => (spec.kind === 'orchestrator' ? spec.tools : []))
  await checkTools(store, [...(settings.tools ?? []), ...conductorsTools], budgeted)

  const unpriced = Object.values(pins).find(({ spec, price }) => spec.kind === 'endpoint' && price === null)
  if (budgeted && unpriced) throw unpricedError(unpriced.spec.id, 'budgetUsd')

  const { localOnly, maxCostUsd } = settings.constraints ?? {}
  const unbounded = (id: string): string | undefined => {
    const spec = pins[id]?.spec as ModelSpec
    return spec.kind === 'endpoint' && !spec.local ? fieldThatChoosesModel(spec.params ?? {}) : undefined
  }
  for (const id of budgeted ? Object.keys(pins) : []) {
    const field = unbounded(id)
    if (field)
      throw new ApiError(422, 'unbounded_cost', describeUnbounded(id, { kind: 'unbounded', field }, 'a budget'))
  }
  const priceless = models.find((model) => !canAnswer(pins, model, (id) => pins[id]?.price !== null))
  if (maxCostUsd !== undefined && priceless) throw unpricedError(priceless, 'maxCostUsd')

  const isLocal = (_id: string, spec: ModelSpec): boolean => 'local' in spec && spec.local
  const remote = [...models, ...assistantsOf(settings)].find((model) => !canAnswer(pins, model, isLocal))
  if (localOnly && remote) {
    const message = `${quote(remote)} is not local, and localOnly is set. Leave it out, or mark it local if you run it.`
    throw new ApiError(422, 'constraints_unmet', message, 'constraints.localOnly')
  }
}

export function hasBudget({ key }: Caller): boolean {
  return key !== undefined && key.budget !== null
}

export interface Proposal {
  suite: Suite
  models: string[]
  selection: Plan['selection']
  settings: Settings
  budgeted: boolean
}

export async function planEvaluation(env: Env, caller: Caller, proposal: Proposal): Promise<Plan> {
  const { suite, models, selection, settings } = proposal
  checkDistinct(models, 'models')
  checkDistinct(selection.tasks ?? [], 'tasks')
  requireModels(caller, [...models, ...assistantsOf(settings)], 'models')
  const tasks = selectTasks(suite, selection)
  checkNeeds(suite, tasks, settings)
  if (settings.variants !== undefined && !suite.hasVariants) {
    const message = `The suite ${quote(suite.id)} has no variants. Drop "variants", and raise "repetitions" for more episodes.`
    throw new ApiError(422, 'no_variants', message, 'variants')
  }
  const scripted = assistantsOf(settings).find(isScripted)
  if (scripted)
    throw new ApiError(422, 'scripted_model', `${quote(scripted)} is scripted, so it cannot be judge or user.`)

  const pins = await pinAll(await findWithMembers(env, [...models, ...assistantsOf(settings)]))
  const plan: Plan = { format: 1, settings, selection, tasks: tasks.map(({ id }) => id), pins }
  await checkLimits(storeOf(env), plan, models, proposal.budgeted || hasBudget(caller))
  return plan
}
