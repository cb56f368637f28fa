// The models that an extension leaves out, such as a device that is switched off.

import { ApiError, oneOf, quote } from '../core/errors.ts'
import { isRacing, type LeftOut, type Plan, type PlanSize } from '../core/plan.ts'
import { type FurthestGraded, furthestGraded } from '../store/episodes.ts'
import type { EvaluationRow } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'

interface Request {
  without: string[]
  /** The evaluation's models, with those that the extension adds. */
  models: string[]
  /** The models that have episodes to run. */
  missing: ReadonlyMap<string, unknown>
}

function checkRequest(row: EvaluationRow, { without, models }: Request): void {
  const unknown = without.find((model) => !row.models.includes(model))
  if (unknown !== undefined) {
    const message = `${quote(unknown)} is not in this evaluation, so it cannot be left out. It has: ${oneOf(row.models)}.`
    throw new ApiError(422, 'model_not_evaluated', message, 'without')
  }
  if (models.every((model) => without.includes(model))) {
    throw new ApiError(422, 'no_models', '"without" names every model, so nothing would run. Keep one in.', 'without')
  }
}

/**
 * The smallest size that the evaluation has had which holds all of a model's graded episodes. So a model whose every
 * episode of an earlier extension was an error gets its rank back.
 */
function sizeReached(plan: Plan, furthest: FurthestGraded | undefined): PlanSize {
  if (!furthest) return { tasks: 0, repetitions: 0 }
  if (isRacing(plan)) return { tasks: (furthest.position % plan.tasks.length) + 1, repetitions: furthest.repetition }
  const variants = plan.settings.variants ?? 1
  const size = plan.earlierSizes?.find(({ tasks, repetitions }) => furthest.position < tasks * variants * repetitions)
  return { tasks: size?.tasks ?? plan.tasks.length, repetitions: furthest.repetition }
}

/** Those of the models in `without` that would otherwise run. */
export async function findLeftOut(store: Store, row: EvaluationRow, plan: Plan, request: Request): Promise<LeftOut[]> {
  checkRequest(row, request)
  const models = [...new Set(request.without)].filter((model) => request.missing.has(model))
  if (models.length === 0) return []
  // Its episodes under way would go on spending where no cancel could reach them.
  const active = models.find((model) => !plan.leftOut?.some((earlier) => earlier.model === model))
  if (row.status === 'running' && active !== undefined) {
    const message = `This evaluation is running, so ${quote(active)} cannot be left out yet. Cancel it first, which loses nothing.`
    throw new ApiError(409, 'still_running', message, 'without')
  }
  const furthest = await furthestGraded(store, row.id)
  const earlier = new Map(plan.leftOut?.map((entry) => [entry.model, entry]))
  return models.map((model) => earlier.get(model) ?? { model, ...sizeReached(plan, furthest.get(model)) })
}
