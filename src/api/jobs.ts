import { z } from 'zod'
import { requireJob } from '../jobs/job.ts'
import { spentUsd } from '../ledger/budget.ts'
import type { StopMode } from '../ledger/graceful-stop.ts'
import { type JobRow, listJobs } from '../store/jobs.ts'
import { pageOf, pageQuery, type Route, route } from './http/route.ts'

export const jobSchema = z
  .object({
    id: z.string(),
    kind: z.string(),
    status: z.enum(['running', 'done', 'failed']),
    progress: z.object({ finished: z.number(), total: z.number(), stage: z.string().optional() }).nullable(),
    result: z.unknown(),
    error: z.string().nullable(),
    costUsd: z.number().nullable().optional(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Job' })

export type JobView = z.infer<typeof jobSchema>

export function jobView({ id, kind, status, progress, result, error, createdAt }: JobRow): JobView {
  return { id, kind, status, progress, result, error, createdAt: new Date(createdAt).toISOString() }
}

const list = route({
  method: 'get',
  path: '/v1/jobs',
  summary: 'List the training and synthesis jobs, newest first',
  scopes: ['read'],
  query: pageQuery.extend({ status: jobSchema.shape.status.optional() }),
  response: pageOf(jobSchema),
  async handle({ services, store, query }) {
    const { data, next } = await listJobs(store, query.status, query)
    const accounts = await services.ledger.accounts(data.map(({ id }) => `job:${id}` as const))
    const costs = accounts.map(spentUsd)
    return { data: data.map((row, index) => ({ ...jobView(row), costUsd: costs[index] })), next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/jobs/:id',
  summary: 'Show a training or synthesis job',
  scopes: ['read'],
  response: jobSchema,
  async handle({ services, store, params: { id } }) {
    return { ...jobView(await requireJob(store, id)), costUsd: spentUsd(await services.ledger.account(`job:${id}`)) }
  },
})

function stopRoute(action: 'cancel' | 'abort', mode: StopMode, summary: string): Route {
  return route({
    method: 'post',
    path: `/v1/jobs/:id/${action}`,
    summary,
    scopes: ['admin'],
    status: 202,
    response: jobSchema,
    async handle({ env, store, params: { id } }) {
      const job = await requireJob(store, id)
      await env.JOBS.getByName(id).cancel(mode)
      return jobView(job)
    },
  })
}

export const jobRoutes = [
  list,
  show,
  stopRoute(
    'cancel',
    'graceful',
    'Stop a job. It starts no more calls, and shows as failed once those in flight have ended',
  ),
  stopRoute('abort', 'abort', 'Stop a job at once. Each call in flight is cut off, and charged its worst case'),
]
