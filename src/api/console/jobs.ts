import type { JobView, ModelView } from '../../../reports/console/api-types.ts'
import { confirmJobCancel, renderJob, renderJobList } from '../../../reports/console/jobs.ts'
import { pathOf } from '../../../reports/console/paths.ts'
import type { Page } from '../../store/store.ts'
import { apiPath } from './api-client.ts'
import { formOf, formRoutes, PAGE_SIZE, page, redirect, type Visit } from './handler.ts'

const loadJob = ({ api, id }: Visit): Promise<JobView> => api.get(apiPath('jobs', id))

const list = page('/jobs', 'listJobs', async (visit) => {
  const { api, fields } = visit
  const query = { status: fields.text('status'), after: fields.text('after'), limit: PAGE_SIZE }
  const [jobs, models] = await Promise.all([
    api.get<Page<JobView>>('/v1/jobs', query),
    api.all<ModelView>('/v1/models'),
  ])
  return renderJobList(jobs, models, formOf(visit, fields.values))
})

const show = page('/jobs/:id', 'listJobs', async (visit) => {
  const [job, models] = await Promise.all([loadJob(visit), visit.api.all<ModelView>('/v1/models')])
  return renderJob(visit.viewer, job, models)
})

const cancel = formRoutes({
  path: '/jobs/:id/cancel',
  needs: 'stopJobs',
  load: loadJob,
  render: confirmJobCancel,
  async submit({ api, id, fields }) {
    await api.send('POST', apiPath('jobs', id, fields.isChecked('abort') ? 'abort' : 'cancel'))
    return redirect(pathOf('jobs', id), 'job-stopping')
  },
})

export const jobPages = [list, show, cancel].flat()
