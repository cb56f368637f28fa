import type { KeyView } from '../../../reports/console/api-types.ts'
import { confirmRevocation, renderKeyForm, renderNewKeyForm, valuesOfKey } from '../../../reports/console/key-forms.ts'
import { renderKeyList, renderNewKey } from '../../../reports/console/keys.ts'
import { pathOf } from '../../../reports/console/paths.ts'
import { ApiError } from '../../core/errors.ts'
import { formatUsd } from '../../core/money.ts'
import { recordDaysOf } from '../../ledger/keys.ts'
import { apiPath } from './api-client.ts'
import { blanksAsNull, type FormFields } from './fields.ts'
import { formRoutes, page, redirect, type Visit } from './handler.ts'

const loadKey = ({ api, id }: Visit): Promise<KeyView> => api.get(apiPath('keys', id))

function keySettings({ text, number, list, isChecked }: FormFields): object {
  const scopes = list('scopes')
  if (!scopes) throw new ApiError(400, 'missing_field', 'Choose at least one scope.', 'scopes')
  const limits = blanksAsNull({
    ...{ models: list('models'), budgetUsd: number('budgetUsd'), budgetPeriod: text('budgetPeriod') },
    ...{ requestsPerMinute: number('requestsPerMinute'), maxEpisodeCostUsd: number('maxEpisodeCostUsd') },
    recordDays: number('recordDays'),
  })
  return { name: text('name'), scopes, record: isChecked('record'), ...limits }
}

function deletesRecordings({ record = false, recordDays = null }: KeyView, fields: FormFields): boolean {
  const after = { record: fields.isChecked('record'), recordDays: Number(fields.text('recordDays')) || null }
  return recordDaysOf(after) < recordDaysOf({ record, recordDays })
}

const list = page('/keys', 'manageKeys', async ({ api, viewer }) => renderKeyList(viewer, await api.all('/v1/keys')))

const create = formRoutes({
  path: '/new/key',
  needs: 'manageKeys',
  onlyOnce: true,
  load: async () => undefined,
  initial: () => ({ scopes: ['chat'], budgetPeriod: 'month' }),
  render: (_, form) => renderNewKeyForm(form),
  async submit({ api, fields, viewer }) {
    return renderNewKey(viewer, await api.send('POST', '/v1/keys', keySettings(fields)))
  },
})

const edit = formRoutes({
  path: '/keys/:id',
  needs: 'manageKeys',
  load: loadKey,
  initial: valuesOfKey,
  render: renderKeyForm,
  async submit({ api, id, fields }, before) {
    if (deletesRecordings(before, fields) && !fields.isChecked('deleteRecordings')) {
      const message = 'This change deletes prompts and replies that the key has recorded. Tick the box to confirm that.'
      throw new ApiError(409, 'unconfirmed', message, 'deleteRecordings')
    }
    const removesBudget = fields.isChecked('removeBudget')
    // The field is also blank where the budget was set after the form was drawn.
    if (typeof before.budgetUsd === 'number' && !fields.text('budgetUsd') && !removesBudget) {
      const message = `This key has a budget of ${formatUsd(before.budgetUsd)}. Enter one, or tick the box to remove it.`
      throw new ApiError(409, 'unconfirmed', message, 'budgetUsd')
    }
    const settings = { ...keySettings(fields), ...(removesBudget && { budgetUsd: null }) }
    // An empty list allows no model, and shows as the same blank field as no list, which allows all.
    const keepsEmptyList = before.models?.length === 0 && !fields.list('models')
    await api.send('PATCH', apiPath('keys', id), keepsEmptyList ? { ...settings, models: [] } : settings)
    return redirect(pathOf('keys'), 'saved')
  },
})

const revoke = formRoutes({
  path: '/keys/:id/revoke',
  needs: 'manageKeys',
  load: loadKey,
  render: confirmRevocation,
  async submit({ api, id }) {
    await api.send('DELETE', apiPath('keys', id))
    return redirect(pathOf('keys'), 'key-revoked')
  },
})

export const keyPages = [list, create, edit, revoke].flat()
