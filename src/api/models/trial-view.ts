import { z } from 'zod'
import { TRIAL_STATUSES, type TrialSnapshot } from '../../../reports/trial/snapshot.ts'
import { ARMS } from '../../core/live-episode.ts'
import { toUsd } from '../../core/money.ts'
import { TRIAL_VERDICTS } from '../../scoring/trial/results.ts'
import {
  describeDifference,
  describePromotion,
  describeTrialSaving,
  describeVerdict,
} from '../../scoring/trial/wording.ts'

const interval = z.tuple([z.number(), z.number()]).nullable()

const armSchema = z.object({
  arm: z.enum(ARMS),
  model: z.string(),
  episodes: z.int(),
  graded: z.int().describe('Those with an outcome or an error.'),
  missing: z.int(),
  errors: z.int().describe('Episodes in which the candidate had an error. Each counts as failed.'),
  unmeasured: z.int().describe('Episodes with a call whose cost is unknown or a guess, which the costs leave out.'),
  passRate: z.number().nullable().describe('Of the graded.'),
  costPerEpisodeUsd: z.number().nullable(),
})

export const trialSchema = z
  .object({
    id: z.string(),
    status: z.enum(TRIAL_STATUSES),
    verdict: z.enum(TRIAL_VERDICTS).describe('`safe`: within the margin. `worse`: beyond it, and so stopped.'),
    summary: z.object({
      verdict: z.string(),
      difference: z.string().nullable(),
      saving: z.string(),
      promotion: z.string().nullable(),
    }),
    difference: z.number().nullable().describe("The candidate's pass rate less the control's."),
    interval: interval.describe(
      'It allows for any missing outcomes, and each end holds with 95% at every look at once.',
    ),
    savedUsd: z.number().nullable().describe("The candidate's episodes times `savedPerEpisodeUsd`."),
    savedPerEpisodeUsd: z.number().nullable().describe('Measured on the episodes that were assigned at random.'),
    savedIntervalUsd: interval,
    reportUrl: z.string().nullable(),
    arms: z.array(armSchema).describe('The control, and then the candidate.'),
    startedAt: z.iso.datetime(),
  })
  .meta({ id: 'Trial' })

export type TrialView = z.infer<typeof trialSchema>

export function trialView(trial: TrialSnapshot, origin: string): TrialView {
  const { id, status, verdict, difference, interval, saving, token } = trial
  const arms = trial.arms.map(({ costPerEpisode, ...record }) => ({
    model: trial[record.arm],
    ...record,
    missing: record.episodes - record.graded,
    costPerEpisodeUsd: toUsd(costPerEpisode),
  }))
  return {
    ...{ id, status, verdict, difference, interval },
    summary: {
      verdict: describeVerdict(trial),
      difference: describeDifference(trial),
      saving: describeTrialSaving(trial),
      promotion: describePromotion(trial),
    },
    savedUsd: saving && toUsd(Math.round(saving.total)),
    savedPerEpisodeUsd: saving && toUsd(saving.perEpisode),
    savedIntervalUsd: saving?.interval ? [toUsd(saving.interval[0]), toUsd(saving.interval[1])] : null,
    reportUrl: token && `${origin}/r/${token}`,
    arms,
    startedAt: new Date(trial.createdAt).toISOString(),
  }
}
