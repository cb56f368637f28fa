import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { isLiveEpisode } from '../../core/live-episode.ts'
import type { WorkerServices } from '../../durable/services.ts'
import { requireEvaluation } from '../../evaluations/access.ts'
import { provenanceOf } from '../../evaluations/compare/side.ts'
import type { RunningEpisode } from '../../evaluations/coordinator.ts'
import { peekStepped } from '../../stepping/client.ts'
import { getEpisode, getTranscript, listEpisodes } from '../../store/episodes.ts'
import { findEvaluation, getPlan } from '../../store/evaluations.ts'
import { pageOf, pageQuery, route } from '../http/route.ts'
import { exportEpisodes } from './exports.ts'
import { showLiveEpisode } from './live-routes.ts'
import { liveDetailSchema } from './live-view.ts'
import { detailSchema, episodeDetail, episodeSchema, episodeView, runningEpisodeDetail } from './view.ts'

async function findRunning(services: WorkerServices, id: string): Promise<RunningEpisode | undefined> {
  const evaluation = await findEvaluation(services.store, 'id', id.split('-')[0] ?? '')
  return evaluation ? services.coordinator(evaluation.id).peek(evaluation, id) : peekStepped(services, id)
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
    const row = await requireEvaluation(store, id)
    if (query.format !== 'json') {
      return exportEpisodes(store, provenanceOf(row, await getPlan(store, id)), query.format, query)
    }
    const { data, next } = await listEpisodes(store, id, query, query)
    return { data: data.map(episodeView), next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/episodes/:id',
  summary: 'Show an episode, with its transcript, its calls, and the expected and actual state',
  description: 'A live episode needs the `read` scope, and has `messages` only if its key records.',
  scopes: ['read', 'evaluate'],
  response: z.union([detailSchema, liveDetailSchema]),
  async handle({ services, store, caller, params: { id } }) {
    if (isLiveEpisode(id)) return showLiveEpisode(services, caller, id)
    const ended = await getEpisode(store, id)
    const running = ended ? undefined : await findRunning(services, id)
    if (running) return runningEpisodeDetail(id, running)
    // It may have ended between the two reads.
    const result = ended ?? (await getEpisode(store, id))
    if (!result) throw new ApiError(404, 'episode_not_found', `There is no episode ${quote(id)}. Check the id.`, 'id')
    return episodeDetail(result, await getTranscript(store, id))
  },
})

export const episodeRoutes = [list, show]
