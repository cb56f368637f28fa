import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { momentSchema } from '../../core/moment.ts'
import { liveOutcomeSchema, reportOutcomes } from '../../episodes/live/outcomes.ts'
import { withRecordings } from '../../episodes/live/recorded.ts'
import { withKeyId } from '../../ledger/key-management.ts'
import { type Caller, requireScope } from '../../ledger/keys.ts'
import type { Services } from '../../routing/services.ts'
import { stopIfWorse } from '../../routing/trial/snapshot.ts'
import { ADMIN_KEY_ID, listCalls } from '../../store/calls.ts'
import {
  getAssignments,
  getLiveEpisode,
  LIVE_STATUSES,
  type LiveEpisodeRow,
  listLiveEpisodes,
} from '../../store/live-episodes.ts'
import { pageOf, pageQuery, route } from '../http/route.ts'
import { callView } from '../ledger.ts'
import { fileResponse } from '../reports/responses.ts'
import { taskLines } from './live-tasks.ts'
import { type LiveEpisodeDetail, liveEpisodeSchema, liveEpisodeView } from './live-view.ts'

async function requireLiveEpisode({ store, ledger }: Services, id: string): Promise<LiveEpisodeRow> {
  await ledger.flush()
  const row = await getLiveEpisode(store, id)
  if (row) return row
  const message = `There is no live episode with the id ${quote(id)}. To find one by its name: GET /v1/episodes?name=.`
  throw new ApiError(404, 'episode_not_found', message, 'id')
}

/** A `chat` key may be in every user's browser, so it reads no episode, not even its own. */
export async function showLiveEpisode(services: Services, caller: Caller, id: string): Promise<LiveEpisodeDetail> {
  requireScope(caller, ['read'])
  const { store } = services
  const row = await requireLiveEpisode(services, id)
  const [assignments, calls] = await Promise.all([
    getAssignments(store, [id]),
    listCalls(store, { episode: id }, { limit: LIMITS.pageSize }),
  ])
  const detail = { ...liveEpisodeView(row, assignments.get(id)), calls: calls.data.map(callView) }
  for await (const [, recording] of withRecordings(services, [row])) return { ...detail, ...recording }
  return detail
}

const list = route({
  method: 'get',
  path: '/v1/episodes',
  summary: 'List the live episodes, newest first, or export the recorded ones as tasks',
  scopes: ['read'],
  query: pageQuery.extend({
    name: z.string().max(LIMITS.episodeName).optional(),
    key: z.string().max(200).optional().describe("A key's id or name. `admin` is the server's own key."),
    model: z.string().max(200).optional().describe('The id that it named first, or any model that took a call of it.'),
    status: z.enum(LIVE_STATUSES).optional(),
    since: momentSchema.optional().describe('Those that began at this date or time, or later.'),
    format: z.enum(['json', 'tasks']).default('json').describe('`tasks` is JSON Lines, without pages.'),
  }),
  response: pageOf(liveEpisodeSchema),
  produces: ['application/x-ndjson'],
  async handle({ services, store, query }) {
    const { key } = await withKeyId(store, query)
    const filter = { ...query, key }
    await services.ledger.flush({ key })
    if (query.format === 'tasks') return fileResponse('tasks', 'jsonl', taskLines(services, filter))
    const { data, next } = await listLiveEpisodes(store, filter, query)
    const ids = data.map(({ id }) => id)
    const assignments = await getAssignments(store, ids)
    return { data: data.map((row) => liveEpisodeView(row, assignments.get(row.id))), next }
  },
})

const deleteRecording = route({
  method: 'delete',
  path: '/v1/episodes/:id/messages',
  summary: "Delete a live episode's recorded prompts and replies. Its costs and its outcome stay",
  scopes: ['admin'],
  async handle({ services, params: { id } }) {
    const { key } = await requireLiveEpisode(services, id)
    await services.recordings(key).remove(id)
  },
})

const report = route({
  method: 'post',
  path: '/v1/outcomes',
  summary: "Report whether this key's live episodes did their job. A later outcome replaces an earlier one",
  description: 'A list is saved whole or not at all.',
  scopes: ['chat'],
  body: z.union([liveOutcomeSchema, z.array(liveOutcomeSchema).max(LIMITS.outcomes)]),
  response: z.object({ saved: z.int() }),
  async handle({ services, store, caller, body }) {
    const outcomes = [body].flat()
    const trials = await reportOutcomes(services, caller.key?.id ?? ADMIN_KEY_ID, outcomes)
    await Promise.all(trials.map((id) => stopIfWorse(store, id)))
    return { saved: outcomes.length }
  },
})

export const liveEpisodeRoutes = [list, deleteRecording, report]
