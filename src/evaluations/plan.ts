// The checks that an evaluation passes before anything is stored or spent.

import { ApiError, checkDistinct, quote } from '../core/errors.ts'
import { LIMITS } from '../core/limits.ts'
import { episodesPerRun, type Plan, type Settings } from '../core/plan.ts'
import type { Constraints } from '../core/preferences.ts'
import { describeUnbounded } from '../ledger/budget.ts'
import { type Caller, hasBudget, requireModels } from '../ledger/keys.ts'
import { unpricedError } from '../ledger/meter.ts'
import type { ModelSpec } from '../models/spec.ts'
import { type Exclusion, eligibilityOf, unboundedParamOf } from '../routing/constraints.ts'
import { kindOf, toolIdsOf } from '../routing/kinds.ts'
import { findUnpriced, pinModels } from '../routing/pins.ts'
import type { Services } from '../routing/services.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import type { Store } from '../store/store.ts'
import { checkNeeds, selectTasks } from '../suites/select-tasks.ts'
import type { Suite } from '../suites/suite.ts'
import { checkTools } from '../tools/catalog.ts'

/** The judge and the simulated user, where they are named. */
export function judgeAndUserOf({ judge, user }: Pick<Settings, 'judge' | 'user'>): string[] {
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

const REMEDIES: Record<Exclusion['code'], string> = {
  constraints_unmet: 'Leave it out, or mark it local if you run it.',
  unpriced_model: 'Set its price, or drop maxCostUsd.',
  unbounded_cost: 'Drop that param, and use a router to fall back.',
}

async function checkConstraints({ pins }: Plan, ids: string[], constraints: Constraints): Promise<void> {
  const specOf = async (id: string): Promise<ModelSpec> => pins[id]?.spec as ModelSpec
  for (const id of ids) {
    const { exclusion } = await eligibilityOf(specOf, id, { constraints })
    if (!exclusion) continue
    const { code, constraint, why } = exclusion
    const message = `${quote(id)} ${why}, and ${constraint} is set. ${REMEDIES[code]}`
    throw new ApiError(422, code, message, code === 'constraints_unmet' ? `constraints.${constraint}` : null)
  }
}

function checkBudgetable({ pins }: Plan): void {
  const unpriced = findUnpriced(pins)
  if (unpriced) throw unpricedError(unpriced, 'budgetUsd')
  for (const { spec } of Object.values(pins)) {
    const field = unboundedParamOf(spec as ModelSpec)
    if (!field) continue
    throw new ApiError(422, 'unbounded_cost', describeUnbounded(spec.id, { kind: 'unbounded', field }, 'a budget'))
  }
}

/** Refuses budgets and constraints that these models and tools could not be held to. */
export async function checkLimits(store: Store, plan: Plan, models: string[], budgeted: boolean): Promise<void> {
  const { tools = [], constraints = {} } = plan.settings
  const modelsTools = Object.values(plan.pins).flatMap(({ spec }) => toolIdsOf(spec as ModelSpec))
  await checkTools(store, [...tools, ...modelsTools], budgeted)
  if (budgeted) checkBudgetable(plan)
  await checkConstraints(plan, models, constraints)
  await checkConstraints(plan, judgeAndUserOf(plan.settings), { localOnly: constraints.localOnly })
}

function checkProgramSettings({ id, program }: Suite, settings: Settings): void {
  const misplaced = (
    program ? (['user'] as const) : (['timeoutSeconds', 'replaces', 'verifies', 'commandDigest'] as const)
  ).find((name) => settings[name])
  if (misplaced) {
    const message = `"${misplaced}" is ${program ? 'not' : 'only'} for a program, and ${quote(id)} is ${program ? 'one' : 'none'}. Drop it.`
    throw new ApiError(422, 'misplaced_setting', message, misplaced)
  }
}

/** Refuses a model that cannot play this suite. */
export function checkModelsSuit(suite: Suite, { pins, settings }: Plan, models: string[]): void {
  const scripted = suite.program && models.find(isScripted)
  if (scripted) {
    const message = `${quote(scripted)} plays a task's recorded solution, and a program has none. Name a real model.`
    throw new ApiError(422, 'scripted_model', message, 'models')
  }
  const specs = Object.values(pins).map(({ spec }) => spec as ModelSpec)
  const waiting = specs.find((spec) => kindOf(spec).needsCheck?.(spec))
  if (!waiting || suite.hasVerify || settings.verifies) return
  const remedy = suite.program ? 'Give the program one with --verify' : 'Give the suite a `verify`'
  const message = `${quote(waiting.id)} stops where a check accepts, and ${quote(suite.id)} has none. ${remedy}, or use accept: "agree".`
  throw new ApiError(422, 'no_check', message, 'models')
}

export interface Proposal {
  suite: Suite
  models: string[]
  selection: Plan['selection']
  settings: Settings
  budgeted: boolean
}

export async function planEvaluation(services: Services, caller: Caller, proposal: Proposal): Promise<Plan> {
  const { suite, models, selection, settings } = proposal
  checkDistinct(models, 'models')
  checkDistinct(selection.tasks ?? [], 'tasks')
  requireModels(caller, [...models, ...judgeAndUserOf(settings)], 'models')
  const tasks = selectTasks(suite, selection)
  checkNeeds(suite, tasks, settings)
  if (settings.variants !== undefined && !suite.hasVariants) {
    const message = `The suite ${quote(suite.id)} has no variants. Drop "variants", and raise "repetitions" for more episodes.`
    throw new ApiError(422, 'no_variants', message, 'variants')
  }
  checkProgramSettings(suite, settings)
  const scripted = judgeAndUserOf(settings).find(isScripted)
  if (scripted)
    throw new ApiError(422, 'scripted_model', `${quote(scripted)} is scripted, so it cannot be judge or user.`)

  const pins = await pinModels(services, [...models, ...judgeAndUserOf(settings)])
  const { gradingVersion } = suite
  const plan: Plan = { format: 1, settings, selection, tasks: tasks.map(({ id }) => id), pins, gradingVersion }
  if (suite.program) plan.runsProgram = true
  checkModelsSuit(suite, plan, models)
  await checkLimits(services.store, plan, models, proposal.budgeted || hasBudget(caller))
  return plan
}

/** An evaluation that has passed its checks, and is not stored yet. */
export interface PlannedEvaluation {
  suite: Suite
  plan: Plan
  models: string[]
  repetitions: number
}

/** Whether a budget could hold all these models. `checkLimits` refuses one otherwise. */
export function takesBudget(pins: Plan['pins']): boolean {
  return !findUnpriced(pins) && !Object.values(pins).some(({ spec }) => unboundedParamOf(spec as ModelSpec))
}
