// Starts a training job. It checks the source, which is evaluations, a table, live episodes or live rollouts, before anything is spent.

import { z } from 'zod'
import { yieldPeriodically } from '../core/concurrency.ts'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import { newId } from '../core/ids.ts'
import { LIMITS } from '../core/limits.ts'
import { momentSchema } from '../core/moment.ts'
import { toNano } from '../core/money.ts'
import { settingsSchema } from '../core/plan.ts'
import { usdSchema } from '../core/preferences.ts'
import { parse } from '../core/validation.ts'
import { requireEvaluation } from '../evaluations/access.ts'
import { pinDocuments } from '../evaluations/pinned-documents.ts'
import { planEvaluation } from '../evaluations/plan.ts'
import type { JobStarter } from '../jobs/job.ts'
import type { Caller } from '../ledger/keys.ts'
import { createHost } from '../routing/context.ts'
import { checkSpec } from '../routing/registration.ts'
import { requireModelRow } from '../routing/registry.ts'
import { viewOf } from '../routing/router/features.ts'
import { toChatRequest } from '../routing/router/preview.ts'
import { type TrainableSpec, versionedOf, versionedSchema, withSettings } from '../routing/router/summary.ts'
import { asTrainable } from '../routing/router/versions.ts'
import type { Services } from '../routing/services.ts'
import { deleteBlobs } from '../store/blobs.ts'
import { getJob } from '../store/jobs.ts'
import { type ModelRow, updateModel } from '../store/models.ts'
import { scratchPrefix } from '../store/policies.ts'
import type { Store } from '../store/store.ts'
import { loadSuite } from '../suites/catalog.ts'
import type { Suite } from '../suites/suite.ts'
import { candidatesOf, findReplay } from './candidates.ts'
import { isMemberCascade } from './choice/member-cascades.ts'
import { goalOf, goalSchema } from './goal.ts'
import { findOutdatedModels } from './recorded/evaluation-rows.ts'
import { liveSource } from './recorded/live-rows.ts'
import { readUpload, rowSchema, type TableUpload } from './recorded/upload.ts'
import { groupIntoTasks, type HashedPrompt, hashPrompt } from './task-groups.ts'
import type { OutdatedModel, RecordedSource, RolloutSource, TrainingInput } from './types.ts'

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
    live: z
      .strictObject({ key: id.optional().describe("A key's id or name."), since: momentSchema.optional() })
      .optional()
      .describe('Learn from the recorded and graded episodes that a trial assigned at random.'),
    suite: id.optional().describe('Learn from live rollouts on this.'),
    ...rolloutFields,
    ...goalSchema.shape,
    activate: z.boolean().default(true).describe('False saves the new version, for a later rollback to put to use.'),
    models: versionedSchema.shape.models.optional().describe("The new version's models. Default: the present ones."),
    preferences: versionedSchema.shape.preferences.describe("The new version's preferences. Default: the router's."),
    seed: settingsSchema.shape.seed.describe('The same seed and outcomes give the same policy.'),
  })
  .refine(
    ({ evaluations, outcomes, live, suite }) => [evaluations, outcomes, live, suite].filter(Boolean).length === 1,
    'give one of "evaluations", "outcomes", "live" and "suite"',
  )

type TrainingBody = z.infer<typeof trainingSchema>

interface TrainingRequest {
  services: Services
  caller: Caller
  body: TrainingBody
  upload: TableUpload
  /** The ids of the router's candidates. */
  models: string[]
}

function noOutcomesError(where: string, models: string[], param: string): ApiError {
  const message = `${where} no outcome of this router's models, which are ${oneOf(models)}. Check their ids.`
  return new ApiError(422, 'no_outcomes', message, param)
}

async function evaluationsSource({ services, models }: TrainingRequest, ids: string[]): Promise<RecordedSource> {
  const evaluations = [...new Set(ids)]
  const outdated: OutdatedModel[] = []
  let usable = 0
  for (const evaluation of evaluations) {
    const row = await requireEvaluation(services.store, evaluation)
    if (row.status === 'running') {
      const message = `${quote(row.id)} is still running. Wait for it, or cancel it.`
      throw new ApiError(409, 'evaluation_running', message, 'evaluations')
    }
    const evaluated = row.models.filter((model) => models.includes(model))
    if (evaluated.length === 0) throw noOutcomesError(`${quote(row.id)} has`, models, 'evaluations')
    outdated.push(...(await findOutdatedModels(services, evaluation, evaluated)))
    usable += evaluated.length
  }
  if (usable > outdated.length) return { kind: 'evaluations', evaluations, outdated }
  throw new ApiError(409, 'model_changed', `${outdated[0]?.reason} Evaluate it again.`, 'evaluations')
}

function outcomesSource({ upload: { size, columns }, models }: TrainingRequest): RecordedSource {
  const others = columns.filter((model) => !models.includes(model))
  if (others.length === columns.length) throw noOutcomesError('The table has', models, 'outcomes')
  const leftOut = `The table has models that the router does not, which were left out: ${oneOf(others)}.`
  const outcomes = models.map((model) => size.outcomes[columns.indexOf(model)] ?? 0)
  return { kind: 'outcomes', stock: { ...size, outcomes }, columns, warnings: others.length > 0 ? [leftOut] : [] }
}

/** Numbers the tasks by their written prompts, so that near-identical ones and their variants are held out together. */
async function taskGroupsOf(suite: Suite, tasks: readonly string[]): Promise<number[]> {
  const written = new Map(suite.tasks.map((task) => [task.id, task.prompt]))
  const prompts: HashedPrompt[] = []
  for (const [index, task] of tasks.entries()) {
    await yieldPeriodically(index)
    prompts.push(hashPrompt(viewOf(toChatRequest({}, written.get(task))).request, index))
  }
  return groupIntoTasks(prompts)
}

async function rolloutSource({ services, caller, body, models }: TrainingRequest, id: string): Promise<RolloutSource> {
  const { budgetUsd, split, groups, variants, maxTurns, maxOutputTokens, judge, user, seed } = body
  if (budgetUsd === undefined) {
    const message = 'Live rollouts cost money, so they need "budgetUsd" (--budget).'
    throw new ApiError(400, 'missing_field', message, 'budgetUsd')
  }
  const suite = await loadSuite(services.store, id)
  const settings = { maxTurns, maxOutputTokens, judge, user }
  const plan = await planEvaluation(services, caller, {
    suite,
    models,
    selection: { tasks: body.tasks, split },
    settings: { ...settings, variants, seed, concurrency: 1 },
    budgeted: true,
  })
  const { tasks } = plan
  if (tasks.length < 2 && !variants) {
    const message = 'Training holds tasks out, so it needs at least two, or variants.'
    throw new ApiError(422, 'too_few_tasks', message, 'tasks')
  }
  const pins = await pinDocuments(services, { ...plan, models })
  const taskGroups = await taskGroupsOf(suite, tasks)
  const selection = { suite: suite.id, suiteVersion: suite.version, tasks, taskGroups }
  return { kind: 'rollouts', ...selection, pins, variants, groups, budget: toNano(budgetUsd), settings }
}

async function sourceOf(request: TrainingRequest): Promise<TrainingInput['source']> {
  const { body } = request
  if (body.suite !== undefined) return rolloutSource(request, body.suite)
  const stray = Object.keys(rolloutFields).find((field) => field in body)
  if (stray)
    throw new ApiError(400, 'unknown_field', `"${stray}" is only for live rollouts on a "suite". Drop it.`, stray)
  if (body.live) return liveSource(request.services, body.live, request.models)
  return body.evaluations ? evaluationsSource(request, body.evaluations) : outcomesSource(request)
}

/** The models that a recorded source has outcomes of. */
async function recordedModels(
  store: Store,
  { evaluations = [] }: TrainingBody,
  upload: TableUpload,
): Promise<string[]> {
  const rows = await Promise.all(evaluations.map((evaluation) => requireEvaluation(store, evaluation)))
  return [...upload.columns, ...rows.flatMap(({ models }) => models)]
}

/** An automatic choice makes its own cascades, so those of an earlier one are not among its models. */
function changesOf(spec: TrainableSpec, body: TrainingBody): NonNullable<TrainingInput['changes']> {
  const { kind, preferences } = body
  const pool = spec.models.filter((model) => !isMemberCascade(spec.id, model))
  const models = body.models ?? (kind === 'auto' && pool.length > 0 ? pool : undefined)
  return { ...(models && { models }), ...(preferences && { preferences }) }
}

async function requireNotTraining(store: Store, id: string): Promise<ModelRow> {
  const row = await requireModelRow(store, id)
  const job = row.trainingJob ? await getJob(store, row.trainingJob) : undefined
  if (job?.status !== 'running') return row
  const message = `${quote(id)} is being trained. Wait for that, or stop it with POST /v1/jobs/${job.id}/cancel.`
  throw new ApiError(409, 'training_running', message, 'id')
}

/** Returns the job's id. It reads the request's body itself, as a stream, because a table may not fit in memory. */
export async function startTraining(
  services: Services & JobStarter<'training', TrainingInput>,
  caller: Caller,
  router: string,
  request: Request,
): Promise<string> {
  const { store } = services
  const host = createHost(services)
  const { spec } = asTrainable((await host.resolve(router)).record, 'id')
  const id = newId('run')
  try {
    const upload = await readUpload(store, { id, router }, request)
    const body = parse(trainingSchema, upload.otherFields)
    const { seed, activate } = body
    const [goal, changes] = [goalOf(spec, body), changesOf(spec, body)]
    const changed = withSettings(spec, { ...versionedOf(spec), ...changes })
    await checkSpec(services, changed)
    const candidates = await candidatesOf(host, changed.models, spec.constraints)
    const replay = body.live ? undefined : await findReplay(host, candidates, await recordedModels(store, body, upload))
    const models = [...candidates, ...(replay?.models ?? [])].map((one) => one.id)
    const source = await sourceOf({ services, caller, body, upload, models })
    const { createdAt } = await requireNotTraining(store, router)
    const input = { id, router, routerCreatedAt: createdAt, candidates, changes, goal, replay, activate, seed, source }
    const budget = source.kind === 'rollouts' ? source.budget : undefined
    const job = await services.startJob('training', input, { key: caller.key?.id, budget })
    await updateModel(store, router, { trainingJob: job })
    return job
  } catch (error) {
    await deleteBlobs(store, scratchPrefix(router, id))
    throw error
  }
}
