import { ApiError, quote } from '../../core/errors.ts'
import { requireJob } from '../../jobs/job.ts'
import { getBlob } from '../../store/blobs.ts'
import { synthesisResultSchema } from '../../synthesis/result.ts'
import { startSynthesis, synthesisSchema } from '../../synthesis/start.ts'
import { draftBlobKey } from '../../synthesis/step.ts'
import { route } from '../http/route.ts'
import { jobSchema, jobView } from '../jobs.ts'

const synthesize = route({
  method: 'post',
  path: '/v1/suites/synthesize',
  summary: 'Have a model write a suite, as a job',
  scopes: ['admin'],
  body: synthesisSchema,
  status: 202,
  response: jobSchema.extend({ result: synthesisResultSchema.nullable().describe('Null until the job is done.') }),
  async handle({ services, store, caller, body }) {
    const job = await startSynthesis(services, caller, body)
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
    const text = await getBlob(store, draftBlobKey(id))
    if (text === undefined) throw new ApiError(404, 'no_source', `The job ${quote(id)} has written no module.`, 'id')
    return new Response(text, { headers: { 'content-type': 'text/plain; charset=utf-8' } })
  },
})

export const synthesisRoutes = [synthesize, source]
