// The sentences about a trial that the API, the terminal and the report share.

import { formatUsd, toUsd } from '../../core/money.ts'
import { formatRate, signedPoints } from '../../core/rates.ts'
import { describeMargin } from '../race/wording.ts'
import type { TrialResults } from './results.ts'

interface Described extends TrialResults {
  control: string
  candidate: string
  within: number
  changed: string[]
}

const formatCount = (value: number): string => value.toLocaleString('en-US')

export function signedUsd(nano: number): string {
  return `${nano < 0 ? '−' : ''}${formatUsd(toUsd(Math.abs(Math.round(nano))))}`
}

function whyUndecided({ arms, changed, withheld, draws, difference }: Described): string {
  const [control, candidate] = arms.map(({ episodes, graded }) => formatCount(episodes - graded))
  const missing = `${candidate} of the candidate’s episodes and ${control} of the control’s have no outcome`
  if (changed.length > 0)
    return `${changed.join(' and ')} changed during the trial, so its record is of two models. Start it again.`
  if (withheld)
    return `The graded episodes would call it ${withheld}, but ${missing}, which could explain that. Report them.`
  if (draws === 0) return 'No episode has been assigned at random yet.'
  if (difference === null) return 'It needs outcomes in both arms.'
  const episodes = arms[0].episodes + arms[1].episodes
  return episodes > 2 * draws && episodes > 100 && draws < 100
    ? `Its ${formatCount(episodes)} episodes count as only ${formatCount(draws)}: unnamed requests with one opening count once.`
    : 'It needs more episodes with outcomes.'
}

export function describeVerdict(trial: Described): string {
  const { verdict, candidate, control } = trial
  if (verdict === 'safe') return `${candidate} passes within ${describeMargin(trial)} of ${control}, or more often.`
  if (verdict === 'worse')
    return `${candidate} was shown to pass more than ${describeMargin(trial)} less often than ${control}.`
  return whyUndecided(trial)
}

export function describeDifference({ difference, interval, arms }: TrialResults): string | null {
  if (difference === null || !interval) return null
  const allowance = arms.some(({ episodes, graded }) => graded < episodes) ? ', whatever the missing outcomes are' : ''
  const [low, high] = interval.map((bound) => signedPoints(bound, 1))
  return `The candidate’s pass rate less the control’s is ${signedPoints(difference, 1)} points so far. The true difference lies between ${low} and ${high}${allowance}.`
}

export function describePromotion({ promoted }: TrialResults): string | null {
  if (!promoted || promoted.passRate === null) return null
  const record = `Since its promotion the candidate has passed ${Number(formatRate(promoted.passRate, 1))}% of ${formatCount(promoted.graded)} graded episodes`
  return promoted.hasFallen
    ? `${record}, far fewer than in the trial. With no control beside it, nothing stops it: lower its share, or roll back.`
    : `${record}. With no control beside it, those do not count in the verdict.`
}

export function describeTrialSaving({ saving, arms }: TrialResults): string {
  const unmeasured = formatCount(arms[0].unmeasured + arms[1].unmeasured)
  if (!saving && unmeasured === '0') return 'Not measured yet: both arms need episodes that were assigned at random.'
  if (!saving) return `Unknown, since a call has no measured cost in ${unmeasured} of the episodes.`
  const { total, withControl, interval } = saving
  const range = interval ? ` (95%: ${signedUsd(interval[0])} to ${signedUsd(interval[1])})` : ''
  const costs = `The candidate’s episodes come to ${signedUsd(withControl - total)}, and at the control’s cost to ${signedUsd(withControl)}.`
  const leftOut = unmeasured === '0' ? '' : ` The means leave out ${unmeasured} whose cost was not measured.`
  return `${signedUsd(total)}${range}. ${costs}${leftOut}`
}
