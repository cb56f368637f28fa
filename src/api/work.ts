import { z } from 'zod'
import { type Env, ledgerOf, storeOf } from '../durable/env.ts'
import { mayRun } from '../durable/local-server.ts'
import { spentUsd } from '../models/budget.ts'
import { toUsd } from '../scoring/money.ts'
import { getJob } from '../store/jobs.ts'
import { listUnfinished, type UnfinishedRow } from '../store/unfinished.ts'
import { progressOf, requireEvaluation } from './evaluations/view.ts'
import { route } from './framework/route.ts'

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

async function workView(env: Env, { id, kind }: UnfinishedRow): Promise<WorkView> {
  const store = storeOf(env)
  const isEvaluation = kind === 'evaluation'
  // `rostrum serve` reads this list as it starts, and one evaluation that cannot be read must not stop it.
  const progress = isEvaluation
    ? await requireEvaluation(store, id)
        .then((row) => progressOf(env, row))
        .catch(() => null)
    : (await getJob(store, id))?.progress
  const account = await ledgerOf(env).account(`${isEvaluation ? 'evaluation' : 'job'}:${id}`)
  return {
    id,
    kind,
    paused: !mayRun(env, id),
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
  async handle({ env, store }) {
    const rows = await listUnfinished(store)
    return { data: await Promise.all(rows.map((row) => workView(env, row))) }
  },
})
