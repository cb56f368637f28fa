import { ApiError } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { MAX_ROWS_PER_REQUEST } from '../../core/result-row.ts'
import { importResults, importSchema, MAX_CONVERSATIONS } from '../../evaluations/import.ts'
import { importRows } from '../../evaluations/import-rows.ts'
import { route } from '../http/route.ts'
import { CLONE_HEADER_DESCRIPTION, isFromClone } from './clone-header.ts'
import { evaluationSchema, freshView } from './view.ts'

export const importRoute = route({
  method: 'post',
  path: '/v1/evaluations/import',
  summary: 'Import plain rows of results, or recorded τ²-bench conversations, as a finished evaluation',
  description:
    `No model is called. A request takes ${MAX_ROWS_PER_REQUEST} rows, whose verdicts are kept, or ` +
    `${MAX_CONVERSATIONS} conversations, which are replayed and graded.`,
  scopes: ['evaluate'],
  headers: CLONE_HEADER_DESCRIPTION,
  body: importSchema,
  maxBodyBytes: LIMITS.resultsBytes,
  status: 201,
  response: evaluationSchema,
  async handle({ c, store, caller, body }) {
    const { file, rows, model } = body
    const request = { ...body, fromClone: isFromClone(c) }
    if (file !== undefined && !rows) return freshView(c, await importResults(store, caller, request, file))
    if (!rows) throw new ApiError(400, 'missing_field', 'The body lacks "rows", or else "file".', 'file')
    if (file !== undefined || model !== undefined) {
      const message = '"file" and "model" are for conversations. With "rows", leave them out.'
      throw new ApiError(400, 'invalid_value', message, file === undefined ? 'model' : 'file')
    }
    return freshView(c, await importRows(store, caller, request, rows))
  },
})
