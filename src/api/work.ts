import { z } from 'zod'
import { toUsd } from '../core/money.ts'
import type { WorkerServices } from '../durable/services.ts'
import { requireEvaluation } from '../evaluations/access.ts'
import { progressOf } from '../evaluations/standings.ts'
import { spentUsd } from '../ledger/budget.ts'
import { getJob, listUnfinished, type UnfinishedRow } from '../store/jobs.ts'
import { route } from './http/route.ts'

const workSchema = z
  .object({
    id: z.string(),
    kind: z.string().describe('`evaluation`, `training` or `synthesis`.'),
    paused: z.boolean().describe('This server does not run it. `rostrum serve` will.'),
    progress: z.object({ finished: z.number(), total: z.number() }).nullable(),
    costUsd: z.number().nullable(),
    budgetUsd: z.number().nullable(),
  })
  .meta({ id: 'Work' })

export type WorkView = z.infer<typeof workSchema>

async function workView(services: WorkerServices, { id, kind }: UnfinishedRow): Promise<WorkView> {
  const { store } = services
  const isEvaluation = kind === 'evaluation'
  // `rostrum serve` reads this list as it starts, and one evaluation that cannot be read must not stop it.
  const progress = isEvaluation
    ? await requireEvaluation(store, id)
        .then((row) => progressOf(services, row))
        .catch(() => null)
    : (await getJob(store, id))?.progress
  const account = await services.ledger.account(`${isEvaluation ? 'evaluation' : 'job'}:${id}`)
  return {
    id,
    kind,
    paused: !services.mayRun(id),
    progress: progress ? { finished: progress.finished, total: progress.total } : null,
    costUsd: spentUsd(account),
    budgetUsd: toUsd(account.budget),
  }
}

export const listWork = route({
  method: 'get',
  path: '/v1/work',
  summary: 'List the evaluations and jobs that have not ended',
  scopes: ['read'],
  response: z.object({ data: z.array(workSchema) }),
  async handle({ services, store }) {
    const rows = await listUnfinished(store)
    return { data: await Promise.all(rows.map((row) => workView(services, row))) }
  },
})
