// The sentences about a trial that the API, the terminal and the report share.

import { formatUsd, toUsd } from '../../core/money.ts'
import { signedPoints } from '../../core/rates.ts'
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

export function describeDifference({ difference, interval }: TrialResults): string | null {
  if (difference === null || !interval) return null
  const [low, high] = interval.map((bound) => signedPoints(bound, 1))
  return `The candidate’s pass rate less the control’s is ${signedPoints(difference, 1)} points, and between ${low} and ${high} whatever the missing outcomes are.`
}

export function describeTrialSaving({ saving, arms: [control, candidate] }: TrialResults): string {
  if (!saving) {
    const isUnknown = [control, candidate].some(
      ({ episodes, costPerEpisode }) => episodes > 0 && costPerEpisode === null,
    )
    return isUnknown ? 'Unknown, since some calls have no known cost.' : 'Not measured yet: both arms need episodes.'
  }
  const { total, perEpisode, interval } = saving
  const range = interval ? ` (95%: ${signedUsd(interval[0])} to ${signedUsd(interval[1])})` : ''
  const each = `${signedUsd(Math.abs(perEpisode))} ${perEpisode < 0 ? 'more' : 'less'} each`
  return `${signedUsd(total)}${range}. The candidate’s episodes, ${formatCount(candidate.episodes)} so far, cost ${each} than the control’s.`
}
