import { z } from 'zod'
import type { Env } from '../../durable/env.ts'
import { pinDocuments } from '../../durable/pinned-documents.ts'
import { ApiError } from '../../errors.ts'
import { asPinned, changesSince, modelChangedMessage, pinOf } from '../../models/pins.ts'
import type { ModelRecord } from '../../models/spec.ts'
import { toNano } from '../../scoring/money.ts'
import type { Pin, Plan } from '../../scoring/plan.ts'
import { usdSchema } from '../../scoring/preferences.ts'
import { type EvaluationRow, getPlan } from '../../store/evaluations.ts'
import { loadSuite } from '../../suites/catalog.ts'
import { requireModels } from '../framework/caller.ts'
import { route } from '../framework/route.ts'
import { evaluationFields } from './create.ts'
import { requireOwnEvaluation } from './ownership.ts'
import { assistantsOf, checkLimits, checkSize, findWithMembers, hasBudget } from './planning.ts'
import { evaluationSchema, freshView } from './view.ts'

const extensionSchema = z.strictObject({
  models: evaluationFields.models.optional().describe('Models to add.'),
  repetitions: evaluationFields.repetitions.optional().describe('The new total.'),
  budgetUsd: usdSchema.nullish().describe('The new total, which counts what is already spent. Null removes it.'),
})

/** The models that an extension would give episodes to. */
async function modelsToRun(env: Env, row: EvaluationRow, models: string[], repetitions: number): Promise<string[]> {
  if (repetitions > row.repetitions) return models
  const unfinished = await env.EVALUATIONS.getByName(row.id).unfinishedModels(row)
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

export const extend = route({
  method: 'post',
  path: '/v1/evaluations/:id/extend',
  summary: 'Add models, repetitions or budget, and run what is missing or ended in an error',
  description: "The caller's key pays for what is run from now on.",
  scopes: ['evaluate'],
  body: extensionSchema,
  status: 202,
  response: evaluationSchema,
  async handle({ c, env, store, caller, params: { id }, body }) {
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
    await loadSuite(store, row.suite, row.suiteVersion)

    const running = await modelsToRun(env, row, models, repetitions)
    const called = running.length > 0 ? [...running, ...assistantsOf(plan.settings)] : []
    requireModels(caller, called, 'models')
    const records = await findWithMembers(env, called)
    const entries = await Promise.all(
      [...records].map(async ([model, record]) => [model, await pinForExtension(plan, record)]),
    )
    const toRun = { ...plan, pins: Object.fromEntries(entries), models: running }
    const pins = await pinDocuments(env, toRun, { ...plan, models: row.models })
    const budget = typeof budgetUsd === 'number' ? toNano(budgetUsd) : budgetUsd
    const budgeted = (budget === undefined ? row.budget : budget) !== null || hasBudget(caller)
    if (running.length > 0) await checkLimits(store, { ...plan, pins }, running, budgeted)

    await env.EVALUATIONS.getByName(id).extend(id, { models, pins, repetitions, budget, key: caller.key?.id ?? null })
    return freshView(c, id)
  },
})
