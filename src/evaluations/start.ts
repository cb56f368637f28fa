import { z } from 'zod'
import { ApiError } from '../core/errors.ts'
import { newId, sha256 } from '../core/ids.ts'
import { LANGUAGES } from '../core/language.ts'
import { LIMITS } from '../core/limits.ts'
import { toNano } from '../core/money.ts'
import { settingsSchema } from '../core/plan.ts'
import { usdSchema } from '../core/preferences.ts'
import type { Caller } from '../ledger/keys.ts'
import { type EvaluationRow, findEvaluation, insertEvaluation } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import { loadSuite } from '../suites/catalog.ts'
import { buildInlineSuite, inlineSuiteSchema } from '../suites/kinds.ts'
import { storeUnlisted } from '../suites/storage.ts'
import { requireEvaluation, shareSchema } from './access.ts'
import { type Estimate, estimateStart } from './estimate/estimate.ts'
import { pinDocuments } from './pinned-documents.ts'
import { checkSize, planEvaluation } from './plan.ts'
import { planRace, raceRequestSchema } from './race.ts'
import { withCopies } from './reuse/copy.ts'
import { findReusable } from './reuse/find.ts'
import { shareWithCopies } from './reuse/sharing.ts'
import type { EvaluationServices } from './services.ts'
import { digestTools } from './tool-digests.ts'

export const evaluationFields = {
  name: z.string().min(1).max(200),
  notes: z.string().max(100_000).describe('Markdown, shown in the report.'),
  language: z.enum(LANGUAGES).describe('Of its report. Default: en.'),
  models: z.array(z.string().min(1).max(200)).min(1).max(LIMITS.modelsPerEvaluation),
  repetitions: z.int().min(1).max(LIMITS.episodesPerEvaluation),
  dryRun: z.boolean().describe('Check the request and answer 200 with an estimate. Nothing is stored or spent.'),
}

export const evaluationRequestSchema = z.strictObject({
  suite: z
    .union([z.string().min(1).max(200), inlineSuiteSchema])
    .describe("A suite's id. Or a module, or a program's tasks, which replace no registered suite."),
  models: evaluationFields.models,
  repetitions: evaluationFields.repetitions.optional().describe('Default: 2, or 1 in a race.'),

  name: evaluationFields.name.optional(),
  notes: evaluationFields.notes.optional(),
  language: evaluationFields.language.optional(),
  tasks: z.array(z.string().max(1000)).min(1).max(LIMITS.episodesPerEvaluation).optional().describe('Task ids.'),
  split: z.string().max(200).optional(),
  budgetUsd: usdSchema.optional().describe('A ceiling on all its calls, judge and user included.'),
  share: shareSchema.default('full'),
  reuse: z.string().min(1).max(200).optional().describe('An evaluation whose unchanged, graded episodes to copy.'),
  race: raceRequestSchema.optional(),
  dryRun: evaluationFields.dryRun.optional(),
  ...settingsSchema.shape,
})

interface Idempotency {
  idempotencyHash: string
  requestHash: string
}

/** The evaluation that this Idempotency-Key has already made, if it has made one. */
async function findByIdempotencyKey(
  store: Store,
  idempotency: Idempotency | undefined,
): Promise<EvaluationRow | undefined> {
  const row = idempotency && (await findEvaluation(store, 'idempotencyHash', idempotency.idempotencyHash))
  if (!row || row.requestHash === idempotency.requestHash) return row
  const message = `This Idempotency-Key already made the evaluation ${row.id}, from another request. Use a new key.`
  throw new ApiError(409, 'idempotency_conflict', message, 'Idempotency-Key')
}

type EvaluationRequest = z.infer<typeof evaluationRequestSchema>

/** Fills in the default. The fields keep their order, since stored hashes of requests depend on it. */
function withRepetitions(request: EvaluationRequest): EvaluationRequest & { repetitions: number } {
  const { suite, models, repetitions = request.race ? 1 : 2, ...rest } = request
  return { suite, models, repetitions, ...rest }
}

/** Plans an evaluation, stores it and starts it. The same idempotency key and request return the earlier one. */
export async function startEvaluation(
  services: EvaluationServices,
  caller: Caller,
  request: EvaluationRequest,
  idempotencyKey?: string,
  fromClone?: true,
): Promise<EvaluationRow | Estimate> {
  const { store, ledger } = services
  const body = withRepetitions(request)
  const idempotency =
    idempotencyKey && !body.dryRun
      ? {
          idempotencyHash: await sha256(`${caller.key?.id ?? 'admin'} ${idempotencyKey}`),
          requestHash: await sha256(JSON.stringify(body)),
        }
      : undefined
  const earlier = await findByIdempotencyKey(store, idempotency)
  if (earlier) return earlier

  const { suite: named, models, repetitions, name, notes, tasks, split, budgetUsd, share, ...rest } = body
  const { reuse, race, dryRun, language, ...settings } = rest
  const inline = typeof named === 'string' ? undefined : await buildInlineSuite(named)
  const suite = inline?.suite ?? (await loadSuite(store, String(named)))
  const budget = budgetUsd === undefined ? null : toNano(budgetUsd)
  const proposal = { suite, models, selection: { tasks, split }, settings, budgeted: budget !== null }
  const fullRun = await planEvaluation(services, caller, proposal)
  const planned = race ? planRace(fullRun, models, race) : fullRun
  const pins = await pinDocuments(services, { ...planned, models })
  const plan = {
    ...planned,
    pins,
    fromClone,
    toolDigests: await digestTools(store, planned),
    ...(inline && { hasInlineSuite: true as const }),
  }
  const total = checkSize(plan, models, repetitions)
  const reusable =
    reuse === undefined ? undefined : await findReusable(store, reuse, { suite, plan, models, repetitions })
  if (dryRun) return estimateStart(store, { suite, plan, models, repetitions }, budget, reusable?.reused)

  if (inline) await storeUnlisted(store, inline)
  const id = newId('ev')
  const row = {
    ...{ id, name, notes, models, repetitions, budget, total, ...shareWithCopies(share, reusable), ...idempotency },
    language,
    suite: suite.id,
    suiteVersion: suite.version,
    status: 'running' as const,
    key: caller.key?.id,
    owner: caller.key?.id,
    createdAt: Date.now(),
  }
  if (budget !== null) await ledger.setBudget(`evaluation:${id}`, { budget })
  try {
    await withCopies(store, id, reusable, () => insertEvaluation(store, row, { ...plan, reused: reusable?.reused }))
  } catch (error) {
    const concurrent = await findByIdempotencyKey(store, idempotency)
    if (!concurrent) throw error
    return concurrent
  }
  await services.coordinator(id).start(id)
  return requireEvaluation(store, id)
}
