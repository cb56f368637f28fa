import { z } from 'zod'
import { ApiError } from '../core/errors.ts'
import { toNano } from '../core/money.ts'
import type { Pin, Plan } from '../core/plan.ts'
import { usdSchema } from '../core/preferences.ts'
import { type Caller, hasBudget, requireModels } from '../ledger/keys.ts'
import type { ModelRecord } from '../models/spec.ts'
import { asPinned, changesSince, modelChangedMessage, pinModels, pinOf } from '../routing/pins.ts'
import { type EvaluationRow, getPlan } from '../store/evaluations.ts'
import { loadSuite } from '../suites/catalog.ts'
import { requireOwnEvaluation } from './access.ts'
import { checkEarlierGrades } from './grading-rules.ts'
import { pinDocuments } from './pinned-documents.ts'
import { checkLimits, checkSize, judgeAndUserOf, refuseBaselines } from './plan.ts'
import type { EvaluationServices } from './services.ts'
import { evaluationFields } from './start.ts'

export const extensionSchema = z.strictObject({
  models: evaluationFields.models.optional().describe('Models to add.'),
  repetitions: evaluationFields.repetitions.optional().describe('The new total.'),
  budgetUsd: usdSchema.nullish().describe('The new total, which counts what is already spent. Null removes it.'),
})

/** The models that an extension would give episodes to. */
async function modelsToRun(
  services: EvaluationServices,
  row: EvaluationRow,
  models: string[],
  repetitions: number,
): Promise<string[]> {
  if (repetitions > row.repetitions) return models
  const unfinished = await services.coordinator(row.id).unfinishedModels(row)
  return models.filter((_, index) => index >= row.models.length || unfinished.includes(index))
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

/** Adds models, repetitions or budget, and runs what is missing or ended in an error. The caller's key pays. */
export async function extendEvaluation(
  services: EvaluationServices,
  caller: Caller,
  id: string,
  body: z.infer<typeof extensionSchema>,
): Promise<void> {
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
  checkSize(plan, models, repetitions)
  if (plan.runsProgram) refuseBaselines(models)
  const suite = await loadSuite(store, row.suite, row.suiteVersion)

  const running = await modelsToRun(services, row, models, repetitions)
  const called = running.length > 0 ? [...running, ...judgeAndUserOf(plan.settings)] : []
  requireModels(caller, called, 'models')
  const modelPins = await pinModels(services, called, (record) => pinForExtension(plan, record))
  const toRun = { ...plan, pins: modelPins, models: running }
  const pins = await pinDocuments(services, toRun, { ...plan, models: row.models })
  const budget = typeof budgetUsd === 'number' ? toNano(budgetUsd) : budgetUsd
  const budgeted = (budget === undefined ? row.budget : budget) !== null || hasBudget(caller)
  if (running.length > 0) await checkLimits(store, { ...plan, pins }, running, budgeted)
  await checkEarlierGrades(store, id, plan, suite)

  const { gradingVersion } = suite
  const key = caller.key?.id ?? null
  await services.coordinator(id).extend(id, { models, pins, gradingVersion, repetitions, budget, key })
}
