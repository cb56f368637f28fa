import { importResults, importSchema, MAX_CONVERSATIONS } from '../../evaluations/import.ts'
import { route } from '../http/route.ts'
import { evaluationSchema, freshView } from './view.ts'

/** A results file is parsed whole, at several times its size. */
export const FILE_BYTES = 8 * 1024 * 1024
export const importEvaluation = route({
  method: 'post',
  path: '/v1/evaluations/import',
  summary: 'Import recorded τ²-bench conversations as a finished evaluation',
  description: `They are replayed and graded, and no model is called. A request takes at most ${MAX_CONVERSATIONS}.`,
  scopes: ['evaluate'],
  body: importSchema,
  maxBodyBytes: FILE_BYTES,
  status: 201,
  response: evaluationSchema,
  handle: async ({ c, store, caller, body }) => freshView(c, await importResults(store, caller, body)),
})
