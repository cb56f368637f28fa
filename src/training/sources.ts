// What a router can be trained from, and the checks that each passes before anything is spent.

import { z } from 'zod'
import { yieldPeriodically } from '../core/concurrency.ts'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import { LIMITS } from '../core/limits.ts'
import { toNano } from '../core/money.ts'
import { settingsSchema } from '../core/plan.ts'
import { usdSchema } from '../core/preferences.ts'
import { requireEvaluation } from '../evaluations/access.ts'
import { planEvaluation } from '../evaluations/plan.ts'
import type { Caller } from '../ledger/keys.ts'
import { viewOf } from '../routing/router/features.ts'
import { requestOf } from '../routing/router/request.ts'
import { versionedSchema } from '../routing/router/summary.ts'
import type { Services } from '../routing/services.ts'
import { loadSuite } from '../suites/catalog.ts'
import type { Suite } from '../suites/suite.ts'
import type { TrainingInput } from './run.ts'
import { groupIntoTasks, type Prompt, promptOf } from './task-groups.ts'
import { rowSchema, type Upload } from './upload.ts'

const id = z.string().min(1).max(200)

const rolloutFields = {
  budgetUsd: usdSchema.optional().describe('The most that live rollouts may cost. They need it.'),
  tasks: z.array(id).min(1).max(LIMITS.episodesPerEvaluation).optional(),
  split: id.optional(),
  groups: z.int().min(1).max(512).optional().describe('Groups of 8 episodes to learn from. Default: 64.'),
  ...settingsSchema.pick({ variants: true, maxTurns: true, maxOutputTokens: true, judge: true, user: true }).shape,
}

export const trainingSchema = z
  .strictObject({
    evaluations: z.array(id).min(1).max(100).optional().describe('Learn from the episodes of these.'),
    outcomes: z.array(rowSchema).optional().describe('Learn from this table, of up to 32 MB.'),
    suite: id.optional().describe('Learn from live rollouts on this.'),
    ...rolloutFields,
    models: versionedSchema.shape.models.optional().describe("The new version's models. Default: the router's."),
    preferences: versionedSchema.shape.preferences.describe("The new version's preferences. Default: the router's."),
    seed: settingsSchema.shape.seed.describe('The same seed and outcomes give the same policy.'),
  })
  .refine(
    ({ evaluations, outcomes, suite }) => [evaluations, outcomes, suite].filter(Boolean).length === 1,
    'give one of "evaluations", "outcomes" and "suite"',
  )

type Training = z.infer<typeof trainingSchema>

interface TrainingRequest {
  services: Services
  caller: Caller
  body: Training
  upload: Upload
  /** The router's candidates. */
  models: string[]
}

function noOutcomes(where: string, models: string[], param: string): ApiError {
  const message = `${where} no outcome of this router's models, which are ${oneOf(models)}. Check their ids.`
  return new ApiError(422, 'no_outcomes', message, param)
}

async function evaluationsSource(
  { services, models }: TrainingRequest,
  ids: string[],
): Promise<TrainingInput['source']> {
  const evaluations = [...new Set(ids)]
  for (const evaluation of evaluations) {
    const row = await requireEvaluation(services.store, evaluation)
    if (row.status === 'running') {
      throw new ApiError(
        409,
        'evaluation_running',
        `${quote(row.id)} is still running. Wait for it, or cancel it.`,
        'evaluations',
      )
    }
    if (!row.models.some((model) => models.includes(model)))
      throw noOutcomes(`${quote(row.id)} has`, models, 'evaluations')
  }
  return { kind: 'evaluations', evaluations }
}

/** Numbers the tasks so that near-identical ones are held out together. Tasks that draw variants have their own. */
async function taskGroupsOf(suite: Suite, tasks: readonly string[], variants: number | undefined): Promise<number[]> {
  if (variants && suite.hasVariants) return [...tasks.keys()]
  const written = new Map(suite.tasks.map((task) => [task.id, task.prompt]))
  const prompts: Prompt[] = []
  for (const [index, task] of tasks.entries()) {
    await yieldPeriodically(index)
    prompts.push(promptOf(viewOf(requestOf({}, written.get(task))).request))
  }
  return groupIntoTasks(prompts)
}

function outcomesSource({ upload: { stock, columns }, models }: TrainingRequest): TrainingInput['source'] {
  const strangers = columns.filter((model) => !models.includes(model))
  if (strangers.length === columns.length) throw noOutcomes('The table has', models, 'outcomes')
  const leftOut = `The table has models that the router does not, which were left out: ${oneOf(strangers)}.`
  const outcomes = models.map((model) => stock.outcomes[columns.indexOf(model)] ?? 0)
  return { kind: 'outcomes', stock: { ...stock, outcomes }, columns, warnings: strangers.length > 0 ? [leftOut] : [] }
}

async function rolloutSource(
  { services, caller, body, models }: TrainingRequest,
  suiteId: string,
): Promise<TrainingInput['source']> {
  const { budgetUsd, tasks, split, groups, variants, maxTurns, maxOutputTokens, judge, user, seed } = body
  if (budgetUsd === undefined) {
    throw new ApiError(
      400,
      'missing_field',
      'Live rollouts cost money, so they need "budgetUsd" (--budget).',
      'budgetUsd',
    )
  }
  const suite = await loadSuite(services.store, suiteId)
  const settings = { maxTurns, maxOutputTokens, judge, user }
  const asEvaluation = { ...settings, variants, seed, concurrency: 1 }
  const plan = await planEvaluation(services, caller, {
    suite,
    models,
    selection: { tasks, split },
    settings: asEvaluation,
    budgeted: true,
  })
  if (plan.tasks.length < 2 && !variants) {
    throw new ApiError(
      422,
      'too_few_tasks',
      'Training holds tasks out, so it needs at least two, or variants.',
      'tasks',
    )
  }
  const budget = toNano(budgetUsd)
  return {
    kind: 'rollouts',
    suite: suite.id,
    suiteVersion: suite.version,
    tasks: plan.tasks,
    taskGroups: await taskGroupsOf(suite, plan.tasks, variants),
    variants,
    groups,
    budget,
    settings,
  }
}

export async function sourceOf(asked: TrainingRequest): Promise<TrainingInput['source']> {
  const { body } = asked
  if (body.suite !== undefined) return rolloutSource(asked, body.suite)
  const stray = Object.keys(rolloutFields).find((field) => field in body)
  if (stray)
    throw new ApiError(400, 'unknown_field', `"${stray}" is only for live rollouts on a "suite". Drop it.`, stray)
  return body.evaluations ? evaluationsSource(asked, body.evaluations) : outcomesSource(asked)
}
