// A copy's transcript is published only if its source's was. Otherwise any key could open another's report by reusing it.

import { ApiError } from '../../core/errors.ts'
import { type EvaluationRow, findEvaluation, getPlan } from '../../store/evaluations.ts'
import type { Store } from '../../store/store.ts'
import { detailOf, sharingColumns } from '../access.ts'
import type { Reusable } from './find.ts'

export function publishesTranscripts(row: EvaluationRow): boolean {
  return row.token !== null && detailOf(row) === 'full'
}

/** The sharing of a new evaluation, lowered to a summary where its copies require that. */
export function shareWithCopies(
  share: EvaluationRow['share'],
  reusable: Reusable | undefined,
): ReturnType<typeof sharingColumns> {
  if (!reusable?.reused.summaryOnly) return sharingColumns(share)
  if (share !== 'none') return sharingColumns('summary')
  // It has no link, and its exported report shows no more than its source's would.
  return { ...sharingColumns('none'), sharedDetail: detailOf(reusable.source) === 'summary' ? 'summary' : null }
}

/** Refuses to start sharing in full unless the source of the evaluation's copies is shared in full. */
export async function requireShareableCopies(store: Store, row: EvaluationRow): Promise<void> {
  const { reused } = await getPlan(store, row.id)
  if (!reused?.episodes || publishesTranscripts(row)) return
  const source = await findEvaluation(store, 'id', reused.from)
  if (source ? publishesTranscripts(source) : !reused.summaryOnly) return
  const message =
    `This evaluation holds episodes copied from ${reused.from}, whose transcripts are not shared. Share that one in ` +
    'full first, or share this one as a summary.'
  throw new ApiError(409, 'copies_not_shared', message, 'share')
}
