import { z } from 'zod'
import { ApiError, checkDistinct, quote } from '../../core/errors.ts'
import { toNano } from '../../core/money.ts'
import { requireJob } from '../../jobs/job.ts'
import { requireModels } from '../../ledger/keys.ts'
import { findUnpriced, pinModels } from '../../routing/pins.ts'
import type { Services } from '../../routing/services.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { getBlob } from '../../store/blobs.ts'
import type { Store } from '../../store/store.ts'
import { getSuiteRow } from '../../store/suites.ts'
import { refuseBuiltIn, suiteIdSchema } from '../../suites/stored.ts'
import { slugOf } from '../../synthesis/draft.ts'
import { synthesisResultSchema } from '../../synthesis/result.ts'
import { draftBlob } from '../../synthesis/step.ts'
import { route } from '../http/route.ts'
import { jobSchema, jobView } from '../jobs.ts'

const synthesisSchema = z.strictObject({
  domain: z.string().trim().min(1).max(4000).describe('A name such as "veterinary clinic", or a few sentences.'),
  model: z.string().describe('The model that writes the suite.'),
  budgetUsd: z.number().positive().max(1_000_000).describe('For the author and the solvers together.'),
  id: suiteIdSchema.optional().describe('Default: made from the domain. An id in use gets a new version.'),
  tasks: z.int().min(1).max(50).default(8).describe('How many to write. Each also gets a harder version.'),
  solvers: z.array(z.string()).min(1).max(8).optional().describe('The models that try the tasks. Default: `model`.'),
  tries: z.int().min(0).max(32).default(8).describe('For each task and solver. 0 keeps tasks without trying them.'),
  maxOutputTokens: z.int().min(1).max(1_000_000).optional(),
})

/** An id that nobody chose must not replace a suite. */
async function idFor(store: Store, domain: string): Promise<string> {
  const id = slugOf(domain)
  if (id === '') throw new ApiError(422, 'missing_id', `No id can be made from ${quote(domain)}. Give one.`, 'id')
  if (!(await getSuiteRow(store, id))) return id
  const message = `The suite ${quote(id)} exists. Give another id, or give this one to make a new version of it.`
  throw new ApiError(409, 'suite_exists', message, 'id')
}

async function checkModels(services: Services, ids: string[]): Promise<void> {
  const unpriced = findUnpriced(await pinModels(services, ids))
  const scripted = ids.find(isScripted)
  if (scripted) {
    const message = `${quote(scripted)} is scripted, so it can neither write tasks nor prove them. Name a language model.`
    throw new ApiError(422, 'scripted_model', message)
  }
  if (unpriced) {
    const message = `${quote(unpriced)} has no price, so budgetUsd cannot hold. Set its price, to 0 if it is free.`
    throw new ApiError(422, 'unpriced_model', message)
  }
}

const synthesize = route({
  method: 'post',
  path: '/v1/suites/synthesize',
  summary: 'Have a model write a suite, as a job',
  scopes: ['admin'],
  body: synthesisSchema,
  status: 202,
  response: jobSchema.extend({ result: synthesisResultSchema.nullable().describe('Null until the job is done.') }),
  async handle({ services, store, caller, body: { budgetUsd, ...body } }) {
    const { model, solvers = [model] } = body
    const id = body.id ?? (await idFor(store, body.domain))
    refuseBuiltIn(id)
    checkDistinct(solvers, 'solvers')
    requireModels(caller, [model, ...solvers], 'model')
    await checkModels(services, [model, ...solvers])
    const payer = { key: caller.key?.id, budget: toNano(budgetUsd) }
    const job = await services.startJob('synthesis', { ...body, id, solvers }, payer)
    return { ...jobView(await requireJob(store, job)), result: null }
  },
})

const source = route({
  method: 'get',
  path: '/v1/jobs/:id/source',
  summary: 'The module that a synthesis job has written so far, even if the job failed',
  scopes: ['admin'],
  produces: ['text/plain'],
  async handle({ store, params: { id } }) {
    await requireJob(store, id)
    const text = await getBlob(store, draftBlob(id))
    if (text === undefined) throw new ApiError(404, 'no_source', `The job ${quote(id)} has written no module.`, 'id')
    return new Response(text, { headers: { 'content-type': 'text/plain; charset=utf-8' } })
  },
})

export const synthesisRoutes = [synthesize, source]
