import type { Context } from 'hono'
import { z } from 'zod'
import { LANGUAGES } from '../../core/language.ts'
import { toUsd } from '../../core/money.ts'
import { servicesOf } from '../../durable/services.ts'
import { detailOf, requireEvaluation, shareSchema } from '../../evaluations/access.ts'
import { progressOf, resultsSchema, standingsOf } from '../../evaluations/standings.ts'
import { type Account, spentUsd } from '../../ledger/budget.ts'
import type { EvaluationRow } from '../../store/evaluations.ts'
import { type AppEnv, originOf } from '../http/route.ts'

export const summarySchema = z.object({
  id: z.string(),
  name: z.string().nullable(),
  notes: z.string().nullable(),
  status: z.enum(['running', 'done', 'stopped', 'cancelled']).describe('`stopped` means that a budget ran out.'),
  reason: z.string().nullable(),
  suite: z.string(),
  suiteVersion: z.string(),
  models: z.array(z.string()),
  repetitions: z.int(),
  language: z.enum(LANGUAGES).describe('Of its report.'),
  share: shareSchema,
  reportUrl: z.string().nullable(),
  reportDetail: z
    .enum(['full', 'summary'])
    .nullable()
    .describe('What `reportUrl` shows, which for a private suite is always `summary`. Null while there is no link.'),
  owner: z.string().nullable().describe("The id of the key that started it. Null for the server's admin key."),
  budgetUsd: z.number().nullable(),
  costUsd: z.number().nullable().describe('The sum of all its calls with a known cost. Null if none of them has one.'),
  unknownCalls: z.int(),
  progress: z.object({ total: z.int(), finished: z.int().describe('Errors included.'), errors: z.int() }),
  createdAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
})
export type EvaluationSummary = z.infer<typeof summarySchema>

export const evaluationSchema = summarySchema.extend(resultsSchema.shape).meta({ id: 'Evaluation' })
export type EvaluationView = z.infer<typeof evaluationSchema>

export async function summaryOf(c: Context<AppEnv>, row: EvaluationRow, known?: Account): Promise<EvaluationSummary> {
  const { id, name, notes, status, reason, suite, suiteVersion, models, repetitions, share, token, finishedAt } = row
  const services = servicesOf(c.env)
  const [progress, account] = await Promise.all([
    progressOf(services, row),
    known ?? services.ledger.account(`evaluation:${id}`),
  ])
  return {
    ...{ id, name, notes, status, reason, suite, suiteVersion, models, repetitions, share, progress },
    language: row.language,
    reportUrl: token && `${originOf(c)}/r/${token}`,
    reportDetail: token === null ? null : detailOf(row),
    owner: row.owner,
    budgetUsd: toUsd(row.budget),
    costUsd: spentUsd(account),
    unknownCalls: account.unknownCalls,
    createdAt: new Date(row.createdAt).toISOString(),
    finishedAt: finishedAt === null ? null : new Date(finishedAt).toISOString(),
  }
}

export async function evaluationView(c: Context<AppEnv>, row: EvaluationRow): Promise<EvaluationView> {
  const summary = await summaryOf(c, row)
  return { ...summary, ...(await standingsOf(servicesOf(c.env).store, row, summary.progress.finished)) }
}

/** The evaluation as it is now, after a change. */
export async function freshView(c: Context<AppEnv>, id: string): Promise<EvaluationView> {
  return evaluationView(c, await requireEvaluation(servicesOf(c.env).store, id))
}
