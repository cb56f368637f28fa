import { route } from '../framework/route.ts'
import { requireOwnEvaluation } from './ownership.ts'
import { evaluationSchema, freshView } from './view.ts'

export const abort = route({
  method: 'post',
  path: '/v1/evaluations/:id/abort',
  summary: 'Cancel an evaluation at once, and hang up on its calls in flight',
  description:
    'Each of those is charged its worst case, and `extend` pays for it again. It also ends a cancel that is waiting.',
  scopes: ['evaluate'],
  response: evaluationSchema,
  async handle({ c, env, store, caller, params: { id } }) {
    await requireOwnEvaluation(store, caller, id)
    await env.EVALUATIONS.getByName(id).cancel(id, 'abort')
    return freshView(c, id)
  },
})
