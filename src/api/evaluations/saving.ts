import { z } from 'zod'
import { analyse } from '../../../reports/analysis.ts'
import { findSaving } from '../../../reports/saving.ts'
import { requireEvaluation } from '../../evaluations/access.ts'
import { takeSnapshot } from '../../evaluations/snapshot.ts'
import { savingSchema } from '../../scoring/savings/saving.ts'
import { route } from '../http/route.ts'

export const savingRoute = route({
  method: 'get',
  path: '/v1/evaluations/:id/saving',
  summary: 'Show what a cheaper model or a cascade would save on held-out tasks, as the report does. It calls no model',
  scopes: ['read', 'evaluate'],
  response: z.object({
    saving: savingSchema
      .nullable()
      .describe('Null while it runs, or without two ranked models of known cost and a pass.'),
  }),
  async handle({ services, store, params: { id } }) {
    const snapshot = await takeSnapshot(services, await requireEvaluation(store, id), 'summary')
    return { saving: findSaving(analyse(snapshot, { episode: () => undefined })) }
  },
})
