import type {
  EpisodeView,
  EvaluationComparison,
  EvaluationSummary,
  EvaluationView,
  OwnEvaluation,
} from '../../../reports/console/api-types.ts'
import { renderComparison } from '../../../reports/console/evaluation/compare.ts'
import { renderEvaluation } from '../../../reports/console/evaluation/detail.ts'
import { renderEpisodeList } from '../../../reports/console/evaluation/episodes.ts'
import { renderEvaluationList } from '../../../reports/console/evaluation/list.ts'
import { ApiError } from '../../core/errors.ts'
import { servicesOf } from '../../durable/services.ts'
import { requireOwnEvaluation } from '../../evaluations/access.ts'
import type { Page } from '../../store/store.ts'
import { apiPath } from './api-client.ts'
import { formOf, PAGE_SIZE, page, type Visit } from './handler.ts'

/** The API does not filter this list, so one page of the console looks through at most 1,000 evaluations. */
const SEARCH = { pages: 5, limit: 200 }

const loadEvaluation = ({ api, id }: Visit): Promise<EvaluationView> => api.get(apiPath('evaluations', id))

/** For a form that changes it. The API's own rule refuses another key's evaluation before the form is filled in. */
export async function loadOwnEvaluation(visit: Visit): Promise<OwnEvaluation> {
  const evaluation = await loadEvaluation(visit)
  const { suiteIsPrivate } = await requireOwnEvaluation(servicesOf(visit.c.env).store, visit.caller, visit.id)
  return { ...evaluation, suiteIsPrivate }
}

async function findEvaluations({ api, fields }: Visit): Promise<Page<EvaluationSummary>> {
  const words = fields.text('q')?.toLowerCase().split(/\s+/) ?? []
  const status = fields.text('status')
  let next = fields.text('after') ?? null
  if (words.length === 0 && !status) return api.get('/v1/evaluations', { limit: PAGE_SIZE, after: next })

  function matches(evaluation: EvaluationSummary): boolean {
    const { id, name, suite, models } = evaluation
    const text = [id, name, suite, ...models].join(' ').toLowerCase()
    return (!status || evaluation.status === status) && words.every((word) => text.includes(word))
  }
  const data: EvaluationSummary[] = []
  for (let pages = 0; pages < SEARCH.pages && data.length < PAGE_SIZE; pages++) {
    const found: Page<EvaluationSummary> = await api.get('/v1/evaluations', { limit: SEARCH.limit, after: next })
    data.push(...found.data.filter(matches))
    next = found.next
    if (next === null) break
  }
  return { data, next }
}

const list = page('/evaluations', 'listEvaluations', async (visit) =>
  renderEvaluationList(visit.viewer, await findEvaluations(visit), formOf(visit, visit.fields.values)),
)

const show = page('/evaluations/:id', 'listEvaluations', async (visit) =>
  renderEvaluation(visit.viewer, await loadEvaluation(visit)),
)

const episodes = page('/evaluations/:id/episodes', 'listEvaluations', async (visit) => {
  const { api, id, fields } = visit
  const filter = Object.fromEntries(['model', 'task', 'status', 'after'].map((name) => [name, fields.text(name)]))
  const [evaluation, found] = await Promise.all([
    loadEvaluation(visit),
    api.get<Page<EpisodeView>>(apiPath('evaluations', id, 'episodes'), { ...filter, limit: PAGE_SIZE }),
  ])
  return renderEpisodeList(evaluation, found, formOf(visit, fields.values))
})

const download = page('/evaluations/:id/download', 'listEvaluations', ({ api, id, fields }) => {
  const format = fields.text('format')
  const source = format === 'csv' || format === 'jsonl' ? 'episodes' : 'report'
  return api.download(apiPath('evaluations', id, source), { format })
})

const compare = page('/compare', 'listEvaluations', async (visit) => {
  const { api, fields } = visit
  const [base, head] = [fields.text('base'), fields.text('head')]
  const { data: choices } = await api.get<Page<EvaluationSummary>>('/v1/evaluations', { limit: SEARCH.limit })
  if (!base || !head) return renderComparison(choices, formOf(visit, fields.values))
  try {
    const query = { base, subset: fields.isChecked('subset') ? 'true' : undefined }
    const comparison = await api.get<EvaluationComparison>(apiPath('evaluations', head, 'compare'), query)
    return renderComparison(choices, formOf(visit, fields.values), comparison)
  } catch (error) {
    if (!(error instanceof ApiError)) throw error
    return { ...renderComparison(choices, formOf(visit, fields.values, error)), status: error.status }
  }
})

export const evaluationPages = [list, show, episodes, download, compare]
