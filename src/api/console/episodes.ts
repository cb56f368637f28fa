import type {
  EpisodeDetail,
  LiveEpisodeDetail,
  LiveEpisodeView,
  UsageView,
} from '../../../reports/console/api-types.ts'
import { renderEpisode } from '../../../reports/console/evaluation/episodes.ts'
import { confirmForget, renderLiveEpisode } from '../../../reports/console/live-episode.ts'
import { renderLiveEpisodeList } from '../../../reports/console/live-episodes.ts'
import { pathOf, type Query } from '../../../reports/console/paths.ts'
import { ApiError, quote } from '../../core/errors.ts'
import { isLiveEpisode } from '../../core/live-episode.ts'
import type { Page } from '../../store/store.ts'
import { apiPath } from './api-client.ts'
import type { FormFields } from './fields.ts'
import { formOf, formRoutes, PAGE_SIZE, page, redirect, type Visit } from './handler.ts'

/** Usage names every key that has made a call, revoked ones too, and needs only the `read` scope. */
const loadKeyUsage = ({ api }: Visit): Promise<UsageView[]> => api.all('/v1/usage', { by: 'key' })

async function loadLiveEpisode({ api, id }: Visit): Promise<LiveEpisodeDetail> {
  if (isLiveEpisode(id)) return api.get(apiPath('episodes', id))
  const message = `There is no live episode ${quote(id)}. An evaluation's transcripts are deleted with the evaluation.`
  throw new ApiError(404, 'episode_not_found', message)
}

function filterOf({ text }: FormFields): Query {
  return Object.fromEntries(['name', 'key', 'model', 'status', 'since'].map((name) => [name, text(name)]))
}

const list = page('/episodes', 'readLiveTraffic', async (visit) => {
  const { api, fields, viewer } = visit
  const keys = await loadKeyUsage(visit)
  try {
    const query = { ...filterOf(fields), after: fields.text('after'), limit: PAGE_SIZE }
    const found = await api.get<Page<LiveEpisodeView>>('/v1/episodes', query)
    return renderLiveEpisodeList(viewer, found, keys, formOf(visit, fields.values))
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    const form = formOf(visit, fields.values, error)
    return { ...renderLiveEpisodeList(viewer, { data: [], next: null }, keys, form), status: error.status }
  }
})

const download = page('/episodes/download', 'readLiveTraffic', ({ api, fields }) =>
  api.download('/v1/episodes', { ...filterOf(fields), format: 'tasks' }),
)

const show = page('/episodes/:id', 'listEvaluations', async (visit) => {
  const { api, id, viewer } = visit
  if (!isLiveEpisode(id)) return renderEpisode(await api.get<EpisodeDetail>(apiPath('episodes', id)))
  return renderLiveEpisode(viewer, await loadLiveEpisode(visit), await loadKeyUsage(visit))
})

const forget = formRoutes({
  path: '/episodes/:id/forget',
  needs: 'deleteRecordings',
  load: loadLiveEpisode,
  render: confirmForget,
  async submit({ api, id }) {
    await api.send('DELETE', apiPath('episodes', id, 'messages'))
    return redirect(pathOf('episodes', id), 'recording-deleted')
  },
})

export const episodePages = [list, download, show, forget].flat()
