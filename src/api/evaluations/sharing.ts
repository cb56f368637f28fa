import { newToken } from '../../ids.ts'
import type { EvaluationRow } from '../../store/evaluations.ts'

type Sharing = Pick<EvaluationRow, 'share' | 'sharedDetail' | 'token'>

const NEVER_SHARED: Sharing = { share: 'none', sharedDetail: null, token: null }

/** The columns that set `share`. An existing link stays, and `none` keeps the level for exports and a later link. */
export function sharingAt(share: Sharing['share'], { sharedDetail, token }: Sharing = NEVER_SHARED): Sharing {
  if (share === 'none') return { share, sharedDetail, token: null }
  return { share, sharedDetail: share, token: token ?? newToken() }
}

/** How much a copy of the report may show. Marking a suite private also closes the reports of its earlier versions. */
export function detailOf({ sharedDetail, suiteIsPrivate }: EvaluationRow): 'full' | 'summary' {
  return sharedDetail === 'summary' || suiteIsPrivate ? 'summary' : 'full'
}
