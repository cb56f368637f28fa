import type { EvaluationSummary, KeyView, ModelView, UsageView, WorkView } from '../../../reports/console/api-types.ts'
import { renderOverview } from '../../../reports/console/overview.ts'
import { pathOf } from '../../../reports/console/paths.ts'
import { periodOf } from '../../../reports/console/period.ts'
import type { Page } from '../../store/store.ts'
import { page, redirect } from './handler.ts'

export const overviewPage = page('/', 'listModels', async ({ api, viewer }) => {
  const { abilities } = viewer
  if (!abilities.has('listEvaluations')) return redirect(pathOf('models'))
  const period = periodOf('30', Date.now())
  const reads = abilities.has('readSpend')
  const [evaluations, models, work, days, keys] = await Promise.all([
    api.get<Page<EvaluationSummary>>('/v1/evaluations', { limit: 20 }),
    api.all<ModelView>('/v1/models'),
    reads ? api.get<{ data: WorkView[] }>('/v1/work') : undefined,
    reads ? api.all<UsageView>('/v1/usage', { by: 'day', since: period.days[0] }) : undefined,
    abilities.has('manageKeys') ? api.all<KeyView>('/v1/keys') : [],
  ])
  return renderOverview(viewer, { evaluations: evaluations.data, models, work: work?.data ?? [], period, days, keys })
})
