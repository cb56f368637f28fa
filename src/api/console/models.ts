import type { ModelCheck, ModelView } from '../../../reports/console/api-types.ts'
import { confirmCheck, confirmNewToken, confirmRemoval } from '../../../reports/console/model/actions.ts'
import { renderConnectCommand } from '../../../reports/console/model/connect.ts'
import { renderModel } from '../../../reports/console/model/detail.ts'
import { isRegistered } from '../../../reports/console/model/facts.ts'
import { renderModelForm, renderNewModelForm, valuesOfModel } from '../../../reports/console/model/form.ts'
import { renderModelList } from '../../../reports/console/model/list.ts'
import { pathOf } from '../../../reports/console/paths.ts'
import { ApiError, quote } from '../../core/errors.ts'
import { newToken } from '../../core/ids.ts'
import { apiPath } from './api-client.ts'
import { blanksAsNull, type FormFields } from './fields.ts'
import { type ConsoleRoute, formRoutes, page, redirect, type Visit } from './handler.ts'

const RATES = ['input', 'output', 'cachedInput', 'cacheWrite', 'cacheWrite1h']

export const loadModel = ({ api, id }: Visit): Promise<ModelView> => api.get(apiPath('models', id))

async function loadRegisteredModel(visit: Visit): Promise<ModelView> {
  const model = await loadModel(visit)
  if (isRegistered(model)) return model
  throw new ApiError(
    404,
    'model_not_found',
    `${quote(model.id)} is not registered, so it cannot be changed or removed.`,
  )
}

async function loadDevice(visit: Visit): Promise<ModelView> {
  const model = await loadModel(visit)
  if (model.kind === 'device') return model
  throw new ApiError(404, 'device_not_found', `${quote(model.id)} is not a device, so it has no connect token.`)
}

/** The settings that endpoints and devices share. */
function leafSettings({ text, number }: FormFields): object {
  const rates = RATES.map((rate) => [rate, number(`price.${rate}`)]).filter(([, value]) => value !== undefined)
  return {
    ...{ label: text('label'), model: text('model'), protocol: text('protocol') },
    ...{ maxConcurrency: number('maxConcurrency'), timeoutSeconds: number('timeoutSeconds') },
    price: rates.length > 0 ? Object.fromEntries(rates) : undefined,
  }
}

function changeOf({ kind }: ModelView, fields: FormFields): object {
  if (kind === 'device') return blanksAsNull(leafSettings(fields))
  if (kind !== 'endpoint') return blanksAsNull({ label: fields.text('label') })
  const settings = blanksAsNull({ ...leafSettings(fields), baseUrl: fields.text('baseUrl') })
  // A stored key is never shown, so a blank field keeps it.
  return { ...settings, local: fields.isChecked('local'), apiKey: fields.text('apiKey') }
}

const list = page('/models', 'listModels', async ({ api, viewer }) =>
  renderModelList(viewer, await api.all('/v1/models'), newToken()),
)

const show = page('/models/:id', 'listModels', async (visit) =>
  renderModel(visit.viewer, await loadModel(visit), newToken()),
)

function addForm(kind: 'endpoint' | 'device'): ConsoleRoute[] {
  return formRoutes({
    path: `/new/${kind}`,
    needs: 'changeModels',
    load: async () => kind,
    render: renderNewModelForm,
    async submit({ api, fields, viewer }) {
      const { text, isChecked } = fields
      // An unticked box leaves the provider's default, by which Ollama, for one, is local.
      const endpoint = { baseUrl: text('baseUrl'), apiKey: text('apiKey'), local: isChecked('local') || undefined }
      const settings = { id: text('id'), kind, ...leafSettings(fields), ...(kind === 'endpoint' && endpoint) }
      const { id, connectToken } = await api.send<ModelView>('POST', '/v1/models', settings)
      return connectToken
        ? renderConnectCommand(viewer, id, connectToken)
        : redirect(pathOf('models', id), 'model-added')
    },
  })
}

const edit = formRoutes({
  path: '/models/:id/edit',
  needs: 'changeModels',
  load: loadRegisteredModel,
  initial: valuesOfModel,
  render: renderModelForm,
  async submit({ api, id, fields }, before) {
    const after = await api.send<ModelView>('PATCH', apiPath('models', id), changeOf(before, fields))
    return redirect(pathOf('models', id), before.hasApiKey && !after.hasApiKey ? 'model-key-dropped' : 'saved')
  },
})

const check = formRoutes({
  path: '/models/:id/check',
  needs: 'checkModels',
  onlyOnce: true,
  load: loadModel,
  render: confirmCheck,
  async submit({ api, id, viewer }, model) {
    const result = await api.send<ModelCheck>('POST', apiPath('models', id, 'check'))
    return renderModel(viewer, model, newToken(), result)
  },
})

const renewToken = formRoutes({
  path: '/models/:id/token',
  needs: 'changeModels',
  onlyOnce: true,
  load: loadDevice,
  render: confirmNewToken,
  async submit({ api, id, viewer }) {
    const { connectToken } = await api.send<{ connectToken: string }>('POST', apiPath('devices', id, 'token'))
    return renderConnectCommand(viewer, id, connectToken)
  },
})

const remove = formRoutes({
  path: '/models/:id/remove',
  needs: 'changeModels',
  load: loadRegisteredModel,
  render: confirmRemoval,
  async submit({ api, id }) {
    await api.send('DELETE', apiPath('models', id))
    return redirect(pathOf('models'), 'model-removed')
  },
})

export const modelPages = [list, show, addForm('endpoint'), addForm('device'), edit, check, renewToken, remove].flat()
