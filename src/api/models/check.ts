import { hasBudget, requireModels } from '../../ledger/keys.ts'
import { checkModel, modelCheckSchema } from '../../models/check.ts'
import { createContext } from '../../routing/context.ts'
import { saveCheck } from '../../store/model-checks.ts'
import { getModelRow, type ModelRow } from '../../store/models.ts'
import { route } from '../http/route.ts'

const settingsOf = (row?: ModelRow): string => JSON.stringify([row?.createdAt, row?.spec, row?.sealedKey])

export const checkRoute = route({
  method: 'post',
  path: '/v1/models/:id/check',
  summary: 'Try one tool call, and say what is wrong. The call is billed',
  description: 'A registered model keeps the result as its `lastCheck`, until it is changed.',
  scopes: ['evaluate'],
  response: modelCheckSchema,
  async handle({ c, services, store, caller, params: { id } }) {
    requireModels(caller, [id])
    const payer = { request: c.get('requestId'), key: caller.key?.id }
    const context = createContext(services, { payer, capped: true, role: 'check', interactive: true })
    const before = await getModelRow(store, id)
    const result = await checkModel(await context.host.resolve(id), context)
    // A key's own budget may refuse the call, which says nothing about the model.
    const mayBeRefusal = context.meter.calls.length === 0 && hasBudget(caller)
    // A check can take minutes, in which the model may be changed or removed.
    if (before && !mayBeRefusal && settingsOf(before) === settingsOf(await getModelRow(store, id))) {
      await saveCheck(store, id, { ...result, checkedAt: new Date().toISOString() })
    }
    return result
  },
})
