import type { EvaluationSummary, KeyView, UsageView } from '../../../reports/console/api-types.ts'
import { periodOf } from '../../../reports/console/period.ts'
import { renderSpend } from '../../../reports/console/spend.ts'
import type { Page } from '../../store/store.ts'
import { formOf, PAGE_SIZE, page } from './handler.ts'

export const spendPage = page('/spend', 'readSpend', async (visit) => {
  const { api, fields, viewer } = visit
  const period = periodOf(fields.text('period'), Date.now())
  const filter = { since: period.days[0], key: fields.text('key'), model: fields.text('model') }
  const sumBy = (by: string): Promise<UsageView[]> => api.all('/v1/usage', { ...filter, by })
  const [byDay, byModel, byKey, keys, evaluations] = await Promise.all([
    sumBy('day'),
    sumBy('model'),
    sumBy('key'),
    viewer.abilities.has('manageKeys') ? api.all<KeyView>('/v1/keys') : undefined,
    api.get<Page<EvaluationSummary>>('/v1/evaluations', { limit: PAGE_SIZE }),
  ])
  fields.values.set('period', period.name)
  const spend = { period, byDay, byModel, byKey, keys, evaluations: evaluations.data }
  return renderSpend(spend, formOf(visit, fields.values))
})
