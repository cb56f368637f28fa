import { z } from 'zod'
import type { Env } from '../durable/env.ts'
import type { RunningEpisode } from '../durable/evaluation.ts'
import { peekStepped } from '../durable/stepper.ts'
import { tallyEpisode } from '../episodes/tally.ts'
import { ApiError, quote } from '../errors.ts'
import { toUsd } from '../scoring/money.ts'
import { DIAGNOSIS_KINDS, type EpisodeResult, type Transcript } from '../scoring/result.ts'
import { getEpisode, getTranscript, listEpisodes } from '../store/episodes.ts'
import { findEvaluation } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'
import { exportEpisodes } from './episode-exports.ts'
import { requireEvaluation } from './evaluations/view.ts'
import { pageOf, pageQuery, route } from './framework/route.ts'
import { callSchema, callView } from './ledger.ts'

const episodeSchema = z
  .object({
    id: z.string(),
    model: z.string(),
    task: z.string(),
    variant: z.int().nullable().describe('From 1, or null for the task as it is written.'),
    repetition: z.int().describe('From 1.'),
    status: z.enum(['passed', 'failed', 'error', 'running']),
    turns: z.int(),
    costUsd: z.number().nullable().describe("The model's own: no judge, simulated user or retried attempt."),
    judgeCostUsd: z.number().nullable(),
    userCostUsd: z.number().nullable(),
    latencyMs: z.number(),
    diagnosis: z.object({ kind: z.enum(DIAGNOSIS_KINDS), text: z.string() }).nullable(),
    repairs: z.record(z.string(), z.int()).describe('How often each deviation of the server was put right.'),
    warnings: z.array(z.string()),
  })
  .meta({ id: 'Episode' })

export type EpisodeView = z.infer<typeof episodeSchema>

const detailSchema = z.object({
  ...episodeSchema.shape,
  messages: z.array(z.unknown()).describe('The conversation as the agent saw it.'),
  asides: z.array(z.unknown()).describe("The simulated user's own tool calls."),
  tools: z.array(z.unknown()),
  ending: z.string().nullable(),
  failedCalls: z.array(z.object({ id: z.string(), name: z.string(), problem: z.string() })),
  calls: z.array(callSchema),
  decisions: z.array(z.object({ path: z.string(), by: z.string(), chose: z.string(), reason: z.string() })),
  expected: z.unknown().describe('The state that counts, after the reference solution.'),
  actual: z.unknown().describe('The same after this episode.'),
})

type Shown = Omit<EpisodeResult, 'status'> & Pick<EpisodeView, 'status'>

export function episodeView(result: Shown): EpisodeView {
  const { id, model, task, variant, repetition, status, turns, cost, latencyMs, diagnosis, tally } = result
  const { judgeCost = 0, userCost = 0, repairs = {}, warnings = [] } = tally
  const costs = { costUsd: toUsd(cost), judgeCostUsd: toUsd(judgeCost), userCostUsd: toUsd(userCost) }
  return { id, model, task, variant, repetition, status, turns, ...costs, latencyMs, diagnosis, repairs, warnings }
}

export function episodeDetail(result: Shown, transcript: Transcript): z.infer<typeof detailSchema> {
  return { ...episodeView(result), ...transcript, calls: transcript.calls.map(callView) }
}

async function findRunning(env: Env, store: Store, id: string): Promise<RunningEpisode | undefined> {
  const evaluation = await findEvaluation(store, 'id', id.split('-')[0] ?? '')
  return evaluation ? env.EVALUATIONS.getByName(evaluation.id).peek(evaluation, id) : peekStepped(env, id)
}

const list = route({
  method: 'get',
  path: '/v1/evaluations/:id/episodes',
  summary: "List an evaluation's finished episodes, or export them all",
  scopes: ['read', 'evaluate'],
  query: pageQuery.extend({
    format: z.enum(['json', 'csv', 'jsonl']).default('json').describe('`csv` and `jsonl` export all, without pages.'),
    model: z.string().optional(),
    task: z.string().optional(),
    status: z.enum(['passed', 'failed', 'error']).optional(),
  }),
  response: pageOf(episodeSchema),
  produces: ['text/csv', 'application/x-ndjson'],
  async handle({ store, params: { id }, query }) {
    await requireEvaluation(store, id)
    if (query.format !== 'json') return exportEpisodes(store, id, query.format, query)
    const { data, next } = await listEpisodes(store, id, query, query)
    return { data: data.map(episodeView), next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/episodes/:id',
  summary: 'Show an episode, with its transcript, its calls, and the expected and actual state',
  scopes: ['read', 'evaluate'],
  response: detailSchema,
  async handle({ env, store, params: { id } }) {
    const ended = await getEpisode(store, id)
    const running = ended ? undefined : await findRunning(env, store, id)
    if (running) {
      const transcript: Transcript = JSON.parse(running.transcript)
      const turns = transcript.messages.filter(({ role }) => role === 'assistant').length
      const sums = tallyEpisode({ ...transcript, failedCalls: transcript.failedCalls.length, replies: [] })
      return episodeDetail({ ...running, ...sums, id, status: 'running', turns, diagnosis: null }, transcript)
    }
    // It may have ended between the two looks.
    const result = ended ?? (await getEpisode(store, id))
    if (!result) throw new ApiError(404, 'episode_not_found', `There is no episode ${quote(id)}. Check the id.`, 'id')
    return episodeDetail(result, await getTranscript(store, id))
  },
})

export const episodeRoutes = [list, show]
