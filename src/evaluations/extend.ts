import { z } from 'zod'
import { ApiError } from '../core/errors.ts'
import { toNano } from '../core/money.ts'
import { episodesPerRun, isRacing, type Pin, type Plan } from '../core/plan.ts'
import { usdSchema } from '../core/preferences.ts'
import { type Caller, hasBudget, requireModels } from '../ledger/keys.ts'
import type { ModelRecord } from '../models/spec.ts'
import { asPinned, changesSince, modelChangedMessage, pinModels, pinOf } from '../routing/pins.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import { type EvaluationRow, getPlan, updateEvaluation } from '../store/evaluations.ts'
import { loadSuite } from '../suites/catalog.ts'
import { requireOwnEvaluation } from './access.ts'
import { type Estimate, estimateEpisodes } from './estimate/estimate.ts'
import { extendPlan, tasksToAdd } from './extended-plan.ts'
import { checkEarlierGrades } from './grading-rules.ts'
import { findLeftOut } from './left-out.ts'
import { pinDocuments } from './pinned-documents.ts'
import { checkLimits, checkModelsSuit, checkSize, judgeAndUserOf } from './plan.ts'
import { checkRacePrices, raceAfterExtension } from './race.ts'
import type { EvaluationServices } from './services.ts'
import { evaluationFields, evaluationRequestSchema } from './start.ts'
import { digestTools } from './tool-digests.ts'

/** What a data folder's first evaluation may be called. Once a real model joins it, its title comes from its models. */
const FIRST_RUN_NAME = 'Scripted baselines'

export const extensionSchema = z.strictObject({
  models: evaluationFields.models.optional().describe('Models to add.'),
  repetitions: evaluationFields.repetitions.optional().describe('The new total.'),
  tasks: evaluationRequestSchema.shape.tasks.describe("Tasks to add, from the evaluation's version of the suite."),
  split: evaluationRequestSchema.shape.split.describe('A split whose tasks to add.'),
  without: evaluationFields.models
    .optional()
    .describe('Models not to run this time. A later extension catches them up.'),
  onlyIfRacing: z
    .boolean()
    .optional()
    .describe('Refuses it if the race has been decided meanwhile, and would be run in full.'),
  dryRun: evaluationFields.dryRun.optional(),
  budgetUsd: usdSchema.nullish().describe('The new total, which counts what is already spent. Null removes it.'),
})

/** By model, how many episodes are missing or ended in an error, once each model is to have `episodesEach`. */
async function countMissing(
  services: EvaluationServices,
  row: EvaluationRow,
  plan: Plan,
  models: string[],
  episodesEach: number,
): Promise<Map<string, number>> {
  const before = row.repetitions * episodesPerRun(plan)
  const unfinished = await services.coordinator(row.id).unfinishedCounts(row)
  const gradedOf = (index: number): number => (index < row.models.length ? before - (unfinished[index] ?? 0) : 0)
  const missing = new Map(models.map((model, index) => [model, episodesEach - gradedOf(index)]))
  return new Map([...missing].filter(([, episodes]) => episodes > 0))
}

/** A model's pin for an extension: its old one, unless it has none or has been given its first price since. */
async function pinForExtension({ pins }: Plan, record: ModelRecord): Promise<Pin> {
  const { id } = record.spec
  const pin = Object.hasOwn(pins, id) ? pins[id] : undefined
  if (!pin) return pinOf(record)
  const changes = changesSince(pin, record)
  if (changes.length > 0) throw new ApiError(409, 'model_changed', modelChangedMessage(id, changes), 'models')
  if (pin.price !== null) return pin
  const repinned = await pinOf(asPinned(pin, record))
  return repinned.price === null ? pin : { ...pin, ...repinned }
}

/**
 * Adds models, tasks, repetitions or budget, and runs what is missing or ended in an error. The caller's key pays.
 * A dry run returns an estimate instead.
 */
export async function extendEvaluation(
  services: EvaluationServices,
  caller: Caller,
  id: string,
  body: z.infer<typeof extensionSchema>,
): Promise<Estimate | undefined> {
  const { store } = services
  const row = await requireOwnEvaluation(store, caller, id)
  const plan = await getPlan(store, id)
  const { repetitions = row.repetitions, budgetUsd } = body
  if (plan.importedFrom) {
    throw new ApiError(409, 'imported', `This evaluation was imported from ${plan.importedFrom}. Start a new one.`)
  }
  if (repetitions < row.repetitions) {
    const message = `"repetitions" is the new total, so it cannot be ${repetitions}: there are ${row.repetitions} already.`
    throw new ApiError(422, 'fewer_repetitions', message, 'repetitions')
  }
  const models = [...new Set([...row.models, ...(body.models ?? [])])]
  const suite = await loadSuite(store, row.suite, row.suiteVersion)
  const tasks = tasksToAdd(suite, plan, body)
  const grown = { ...plan, tasks: [...plan.tasks, ...tasks] }
  checkSize(grown, models, repetitions)
  const race = await raceAfterExtension(store, row, plan, { models, repetitions, addsTasks: tasks.length > 0 })
  if (body.onlyIfRacing && !isRacing({ race })) {
    throw new ApiError(
      409,
      'race_decided',
      `The race of ${id} has just been decided. Extend it again if you want the full run.`,
    )
  }

  const missing = await countMissing(services, row, plan, models, repetitions * episodesPerRun(grown))
  const leftOut = await findLeftOut(store, row, plan, { without: body.without ?? [], models, missing })
  for (const { model } of leftOut) missing.delete(model)
  const running = [...missing.keys()]
  const called = running.length > 0 ? [...running, ...judgeAndUserOf(plan.settings)] : []
  requireModels(caller, called, 'models')
  const modelPins = await pinModels(services, called, (record) => pinForExtension(plan, record))
  const toRun = { ...plan, pins: modelPins, models: running }
  checkModelsSuit(suite, toRun, running)
  const pins = await pinDocuments(services, toRun, { ...plan, models: row.models })
  const budget = typeof budgetUsd === 'number' ? toNano(budgetUsd) : budgetUsd
  const newBudget = budget === undefined ? row.budget : budget
  const budgeted = newBudget !== null || hasBudget(caller)
  if (running.length > 0) await checkLimits(store, { ...plan, pins }, running, budgeted)
  if (isRacing({ race })) checkRacePrices({ ...plan, pins }, running)

  const toolDigests = await digestTools(store, { ...plan, pins })
  const change = { pins, tasks, leftOut, toolDigests, race, gradingVersion: suite.gradingVersion }
  if (body.dryRun) {
    // Where only tasks are added, they are what will be run, and they may be unlike the earlier ones.
    const addsOnlyTasks = [...missing.values()].every(
      (count) => count === repetitions * episodesPerRun({ ...plan, tasks }),
    )
    const toEstimate = { ...extendPlan(plan, row.repetitions, change), ...(addsOnlyTasks && { tasks }) }
    return estimateEpisodes(store, suite, toEstimate, missing, newBudget)
  }
  await checkEarlierGrades(store, id, plan, suite)
  const key = caller.key?.id ?? null
  await services.coordinator(id).extend(id, { ...change, models, repetitions, budget, key })
  if (row.name === FIRST_RUN_NAME && !models.every(isScripted)) await updateEvaluation(store, id, { name: null })
  return undefined
}
