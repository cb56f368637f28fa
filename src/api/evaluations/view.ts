import type { Context } from 'hono'
import { z } from 'zod'
import { type Env, ledgerOf, storeOf } from '../../durable/env.ts'
import type { Progress } from '../../durable/queue.ts'
import { ApiError, quote } from '../../errors.ts'
import { spentUsd } from '../../models/budget.ts'
import { standings, standingsSchema } from '../../scoring/leaderboard.ts'
import { toUsd } from '../../scoring/money.ts'
import { type EvaluationRow, findEvaluation, getPlan } from '../../store/evaluations.ts'
import { readScores } from '../../store/scores.ts'
import type { Store } from '../../store/store.ts'
import { type AppEnv, originOf } from '../framework/route.ts'
import { detailOf } from './sharing.ts'

export const shareSchema = z
  .enum(['full', 'summary', 'none'])
  .describe('What the link shows: everything, no prompts or transcripts, or there is no link.')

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

const resultsSchema = standingsSchema.extend({
  importedFrom: z.string().nullable().describe('Where its episodes were run, if not here.'),
})
type Results = z.infer<typeof resultsSchema>

export const evaluationSchema = summarySchema.extend(resultsSchema.shape).meta({ id: 'Evaluation' })
export type EvaluationView = z.infer<typeof evaluationSchema>

export async function requireEvaluation(store: Store, id: string): Promise<EvaluationRow> {
  const row = await findEvaluation(store, 'id', id)
  if (row) return row
  throw new ApiError(
    404,
    'evaluation_not_found',
    `There is no evaluation ${quote(id)}. GET /v1/evaluations lists them.`,
    'id',
  )
}

export async function progressOf(env: Env, { id, status, total, finished, errors }: EvaluationRow): Promise<Progress> {
  if (status !== 'running') return { total, finished, errors }
  const live = await env.EVALUATIONS.getByName(id).progress(id)
  return { total: live.total, finished: live.finished, errors: live.errors }
}

export async function summaryOf(c: Context<AppEnv>, row: EvaluationRow): Promise<EvaluationSummary> {
  const { id, name, notes, status, reason, suite, suiteVersion, models, repetitions, share, token, finishedAt } = row
  const [progress, account] = await Promise.all([progressOf(c.env, row), ledgerOf(c.env).account(`evaluation:${id}`)])
  return {
    ...{ id, name, notes, status, reason, suite, suiteVersion, models, repetitions, share, progress },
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

async function computeStandings(store: Store, { id, models, repetitions }: EvaluationRow): Promise<Results> {
  const { tasks, settings, importedFrom = null } = await getPlan(store, id)
  const results = await readScores(store, id)
  return { importedFrom, ...standings({ models, tasks, repetitions, variants: settings.variants }, results) }
}

const MOST_CACHED = 8
const cached = new Map<string, { revision: number; finished: number; at: number; standings: Results }>()

/**
 * Standings cost a read of every result. So that polling cannot slow a large evaluation down, they may lag while it
 * runs, by a millisecond for each finished episode.
 */
async function standingsOf(store: Store, row: EvaluationRow, finished: number): Promise<Results> {
  const last = cached.get(row.id)
  if (last?.revision === row.revision && (last.finished === finished || Date.now() - last.at < last.finished)) {
    return last.standings
  }
  const fresh = await computeStandings(store, row)
  cached.delete(row.id)
  cached.set(row.id, { revision: row.revision, finished, at: Date.now(), standings: fresh })
  for (const id of [...cached.keys()].slice(0, -MOST_CACHED)) cached.delete(id)
  return fresh
}

export async function evaluationView(c: Context<AppEnv>, row: EvaluationRow): Promise<EvaluationView> {
  const summary = await summaryOf(c, row)
  return { ...summary, ...(await standingsOf(storeOf(c.env), row, summary.progress.finished)) }
}

/** The evaluation as it is now, after a change. */
export async function freshView(c: Context<AppEnv>, id: string): Promise<EvaluationView> {
  return evaluationView(c, await requireEvaluation(storeOf(c.env), id))
}
