import { isTrial, type ModelView, type TrialModel } from '../../../reports/console/api-types.ts'
import type { Notice } from '../../../reports/console/notices.ts'
import { pathOf } from '../../../reports/console/paths.ts'
import { renderTrial, renderTrialList } from '../../../reports/console/trial.ts'
import * as forms from '../../../reports/console/trial-forms.ts'
import { ApiError, quote } from '../../core/errors.ts'
import { apiPath } from './api-client.ts'
import type { FormFields } from './fields.ts'
import { formRoutes, page, redirect, type Visit } from './handler.ts'
import { loadModel } from './models.ts'

const loadModels = ({ api }: Visit): Promise<ModelView[]> => api.all('/v1/models')

async function loadTrial(visit: Visit): Promise<TrialModel> {
  const model = await loadModel(visit)
  if (isTrial(model)) return model
  throw new ApiError(404, 'trial_not_found', `The model ${quote(model.id)} is not a trial.`)
}

function trialSettings({ text, share }: FormFields): object {
  return { control: text('control'), candidate: text('candidate'), share: share('share'), within: share('within') }
}

async function act({ api, id }: Visit, action: string, body: object, notice: Notice): Promise<Response> {
  await api.send('POST', apiPath('models', id, `trial/${action}`), body)
  return redirect(pathOf('trials', id), notice)
}

const list = page('/trials', 'readLiveTraffic', async (visit) =>
  renderTrialList(visit.viewer, (await loadModels(visit)).filter(isTrial)),
)

const show = page('/trials/:id', 'readLiveTraffic', async (visit) => renderTrial(visit.viewer, await loadTrial(visit)))

const create = formRoutes({
  path: '/new/trial',
  needs: 'changeModels',
  load: loadModels,
  render: forms.renderNewTrialForm,
  async submit({ api, fields }) {
    const settings = { id: fields.text('id'), kind: 'trial', ...trialSettings(fields) }
    const { id } = await api.send<ModelView>('POST', '/v1/models', settings)
    return redirect(pathOf('trials', id), 'trial-started')
  },
})

const restart = formRoutes({
  path: '/trials/:id/next',
  needs: 'changeModels',
  load: async (visit) => ({ trial: await loadTrial(visit), models: await loadModels(visit) }),
  initial: ({ trial }) => forms.valuesOfNextTrial(trial),
  render: forms.renderNextTrialForm,
  submit: (visit) => act(visit, 'start', trialSettings(visit.fields), 'trial-started'),
})

const common = { needs: 'changeModels', load: loadTrial } as const

const share = formRoutes({
  ...common,
  path: '/trials/:id/share',
  initial: forms.valuesOfShare,
  render: forms.renderTrialShareForm,
  async submit({ api, id, fields }) {
    await api.send('PATCH', apiPath('models', id), { share: fields.share('share') })
    return redirect(pathOf('trials', id), 'saved')
  },
})

const promote = formRoutes({
  ...common,
  path: '/trials/:id/promote',
  render: forms.confirmPromotion,
  submit: (visit) => act(visit, 'promote', { force: visit.fields.isChecked('force') }, 'trial-promoted'),
})

const stop = formRoutes({
  ...common,
  path: '/trials/:id/stop',
  render: forms.confirmTrialStop,
  submit: (visit) => act(visit, 'stop', { now: visit.fields.isChecked('now') }, 'trial-stopped'),
})

const newLink = formRoutes({
  ...common,
  path: '/trials/:id/new-link',
  render: forms.confirmTrialLink,
  submit: (visit) => act(visit, 'link', {}, 'link-replaced'),
})

export const trialPages = [list, show, create, restart, share, promote, stop, newLink].flat()
