import {
  confirmCancel,
  confirmDelete,
  confirmNewLink,
  renderDetailsForm,
  renderShareForm,
} from '../../../reports/console/evaluation/actions.ts'
import { pathOf } from '../../../reports/console/paths.ts'
import { apiPath } from './api-client.ts'
import { loadOwnEvaluation } from './evaluations.ts'
import { blanksAsNull } from './fields.ts'
import { formRoutes, redirect } from './handler.ts'

/** The API answers a cancel once the calls in flight have ended, which may take minutes. The page waits only this long. */
const CANCEL_WAIT_MS = 2000

const common = { needs: 'evaluate', load: loadOwnEvaluation } as const

const edit = formRoutes({
  ...common,
  path: '/evaluations/:id/edit',
  initial: ({ name, notes }) => ({ name, notes }),
  render: renderDetailsForm,
  async submit({ api, id, fields }) {
    const change = blanksAsNull({ name: fields.text('name'), notes: fields.text('notes') })
    await api.send('PATCH', apiPath('evaluations', id), change)
    return redirect(pathOf('evaluations', id), 'saved')
  },
})

const share = formRoutes({
  ...common,
  path: '/evaluations/:id/share',
  initial: ({ share, language }) => ({ share, language }),
  render: renderShareForm,
  async submit({ api, id, fields }) {
    const change = { share: fields.text('share'), language: fields.text('language') }
    await api.send('PATCH', apiPath('evaluations', id), change)
    return redirect(pathOf('evaluations', id), 'saved')
  },
})

const newLink = formRoutes({
  ...common,
  path: '/evaluations/:id/new-link',
  render: confirmNewLink,
  async submit({ api, id }, { share }) {
    // The API would otherwise make the new link of a public report a private one.
    await api.send('POST', apiPath('evaluations', id, 'share'), share === 'public' ? { share } : {})
    return redirect(pathOf('evaluations', id), 'link-replaced')
  },
})

const cancel = formRoutes({
  ...common,
  path: '/evaluations/:id/cancel',
  render: confirmCancel,
  async submit({ c, api, id, fields }) {
    const stopping = api.send('POST', apiPath('evaluations', id, fields.isChecked('abort') ? 'abort' : 'cancel'))
    c.executionCtx.waitUntil(Promise.allSettled([stopping]))
    const hasStopped = await Promise.race([stopping.then(() => true), scheduler.wait(CANCEL_WAIT_MS)])
    return redirect(pathOf('evaluations', id), hasStopped ? undefined : 'evaluation-stopping')
  },
})

const remove = formRoutes({
  ...common,
  path: '/evaluations/:id/delete',
  render: confirmDelete,
  async submit({ api, id }) {
    await api.send('DELETE', apiPath('evaluations', id))
    return redirect(pathOf('evaluations'), 'evaluation-deleted')
  },
})

export const evaluationActions = [edit, share, newLink, cancel, remove].flat()
