import { z } from 'zod'
import { requireEvaluation } from '../../evaluations/access.ts'
import { compareSides } from '../../evaluations/compare/compare.ts'
import { compareOptionsSchema, comparisonSchema } from '../../evaluations/compare/schema.ts'
import { provenanceOf, type Side } from '../../evaluations/compare/side.ts'
import { type EvaluationRow, getPlan } from '../../store/evaluations.ts'
import { readScores } from '../../store/scores.ts'
import type { Store } from '../../store/store.ts'
import { route } from '../http/route.ts'

async function readSide(store: Store, row: EvaluationRow): Promise<Side> {
  return { provenance: provenanceOf(row, await getPlan(store, row.id)), episodes: await readScores(store, row.id) }
}

export const compareRoute = route({
  method: 'get',
  path: '/v1/evaluations/:id/compare',
  summary: 'Compare an evaluation, the head, with an earlier one, task by task',
  description: 'Models are matched by name, unless each side has just one.',
  scopes: ['read', 'evaluate'],
  query: z.strictObject({
    base: z.string().min(1).max(200).describe('The id of the evaluation to compare with.'),
    ...compareOptionsSchema.shape,
    subset: z.enum(['true', 'false']).optional().describe('The two sides have different tasks on purpose.'),
  }),
  response: comparisonSchema,
  async handle({ store, params, query }) {
    const head = await requireEvaluation(store, params.id)
    const base = await requireEvaluation(store, query.base)
    const options = { ...query, subset: query.subset === 'true' }
    return compareSides(await readSide(store, base), await readSide(store, head), options)
  },
})
