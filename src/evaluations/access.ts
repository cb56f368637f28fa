import { z } from 'zod'
import { ApiError, quote } from '../core/errors.ts'
import { newToken } from '../core/ids.ts'
import type { Caller } from '../ledger/keys.ts'
import { type EvaluationRow, findEvaluation } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'

type Sharing = Pick<EvaluationRow, 'share' | 'sharedDetail' | 'token'>

const NEVER_SHARED: Sharing = { share: 'none', sharedDetail: null, token: null }

/** The columns that set `share`. An existing link stays, and `none` keeps the level for exports and a later link. */
export function sharingColumns(share: Sharing['share'], { sharedDetail, token }: Sharing = NEVER_SHARED): Sharing {
  if (share === 'none') return { share, sharedDetail, token: null }
  return { share, sharedDetail: share === 'summary' ? 'summary' : 'full', token: token ?? newToken() }
}

/** How much a copy of the report may show. Marking a suite private also closes the reports of its earlier versions. */
export function detailOf({ sharedDetail, suiteIsPrivate }: EvaluationRow): 'full' | 'summary' {
  return sharedDetail === 'summary' || suiteIsPrivate ? 'summary' : 'full'
}

/** Whether a level of sharing asks for prompts and transcripts to be shown. */
export function asksForTranscripts(share: Sharing['share'] | undefined): boolean {
  return share === 'full' || share === 'public'
}

/** Whether its report may be indexed and embedded. */
export function isPublic({ share, token }: Sharing): boolean {
  return share === 'public' && token !== null
}

/** The evaluation, for a caller that may change it: the key that started it, or an admin. */
export async function requireOwnEvaluation(store: Store, { key, scopes }: Caller, id: string): Promise<EvaluationRow> {
  const row = await requireEvaluation(store, id)
  if (scopes.includes('admin') || key?.id === row.owner) return row
  const message = `Another key started the evaluation ${id}, so this one may only read it. Use that key, or an admin's.`
  throw new ApiError(403, 'not_your_evaluation', message)
}

export const shareSchema = z
  .enum(['full', 'summary', 'public', 'none'])
  .describe(
    'What the link shows: everything, no prompts or transcripts, everything on a page that may be indexed and embedded, or there is no link.',
  )

export async function requireEvaluation(store: Store, id: string): Promise<EvaluationRow> {
  const row = await findEvaluation(store, 'id', id)
  if (row) return row
  const message = `There is no evaluation ${quote(id)}. GET /v1/evaluations lists them.`
  throw new ApiError(404, 'evaluation_not_found', message, 'id')
}
