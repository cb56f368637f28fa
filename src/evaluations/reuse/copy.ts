import { copyEpisodes } from '../../store/copies.ts'
import { deleteEvaluation } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import type { Reusable } from './find.ts'

/**
 * Copies the episodes, and then calls `insert` to store the evaluation. In that order no coordinator can start on half
 * of them: a new queue counts the results that it finds, and runs the rest.
 */
export async function withCopies(
  store: Store,
  evaluation: string,
  reusable: Reusable | undefined,
  insert: () => Promise<void>,
): Promise<void> {
  if (!reusable) return insert()
  try {
    await copyEpisodes(store, evaluation, reusable.copies)
    await insert()
  } catch (error) {
    await deleteEvaluation(store, evaluation)
    throw error
  }
}
