import type { Totals, TrialResults } from '../../src/scoring/trial/results.ts'

/** `ended` is a trial whose model has gone on to another. */
export const TRIAL_STATUSES = ['running', 'promoted', 'stopped', 'ended'] as const
export type TrialStatus = (typeof TRIAL_STATUSES)[number]

/** All that a trial's report is made from. It holds sums alone: no prompt, reply, reason or episode's name. */
export interface TrialSnapshot extends TrialResults {
  id: string
  /** The id that the application names. */
  model: string
  control: string
  candidate: string
  within: number
  share: number
  status: TrialStatus
  /** The arms whose settings have changed since it began. */
  changed: string[]
  token: string | null
  createdAt: number
  endedAt: number | null
  totals: Totals[]
}
