import { ApiError } from '../../errors.ts'
import type { EvaluationRow } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import type { Caller } from '../framework/caller.ts'
import { requireEvaluation } from './view.ts'

/** The evaluation, for a caller that may change it: the key that started it, or an admin. */
export async function requireOwnEvaluation(store: Store, { key, scopes }: Caller, id: string): Promise<EvaluationRow> {
  const row = await requireEvaluation(store, id)
  if (scopes.includes('admin') || key?.id === row.owner) return row
  const message = `Another key started the evaluation ${id}, so this one may only read it. Use that key, or an admin's.`
  throw new ApiError(403, 'not_your_evaluation', message)
}
