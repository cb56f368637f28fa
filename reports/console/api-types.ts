// The API's answers, which are the console's data. This is the one file in reports/ that may name api/, for types alone.

import type { z } from 'zod'
import type { detailSchema } from '../../src/api/episodes/view.ts'
import type { EvaluationView } from '../../src/api/evaluations/view.ts'
import type { TrialView } from '../../src/api/models/trial-view.ts'
import type { ModelView } from '../../src/api/models/view.ts'

export type { LiveEpisodeDetail, LiveEpisodeView } from '../../src/api/episodes/live-view.ts'
export type { EpisodeView } from '../../src/api/episodes/view.ts'
export type { EvaluationSummary, EvaluationView } from '../../src/api/evaluations/view.ts'
export type { JobView } from '../../src/api/jobs.ts'
export type { KeyView } from '../../src/api/keys.ts'
export type { UsageView } from '../../src/api/ledger.ts'
export type { SuiteView } from '../../src/api/suites/view.ts'
export type { WorkView } from '../../src/api/work.ts'
export type { EvaluationComparison, ModelComparison } from '../../src/evaluations/compare/schema.ts'
export type { Estimate, ModelEstimate } from '../../src/evaluations/estimate/estimate.ts'
export type { Scope } from '../../src/ledger/keys.ts'
export type { ModelCheck } from '../../src/models/check.ts'
export type { Page } from '../../src/store/store.ts'
export type { ModelView }

export type EpisodeDetail = z.infer<typeof detailSchema>
export type CallView = EpisodeDetail['calls'][number]
/** For a form. `reportDetail` tells of the present link alone, and not of what another level of sharing would show. */
export type OwnEvaluation = EvaluationView & { suiteIsPrivate: boolean }
export type TrialModel = ModelView & {
  trial: TrialView
  share: number
  within: number
  control: string
  candidate: string
}

export function isTrial(model: ModelView): model is TrialModel {
  return model.trial !== undefined
}
