// What a trial's totals say: each arm's record, the verdict, and the money saved.

import { groupBy } from '../../core/group-by.ts'
import { ARMS, type Arm, isRandomized } from '../../core/live-episode.ts'
import type { Nano } from '../../core/money.ts'
import { type Interval, sum, Z } from '../statistics.ts'
import { type Draws, differenceInterval, isShown } from './sequential-test.ts'

export const TRIAL_VERDICTS = ['undecided', 'safe', 'worse'] as const
export type TrialVerdict = (typeof TRIAL_VERDICTS)[number]

/** An episode in which the candidate had an error is graded, as a failure. `unknown` ones have a call of unknown cost. */
export interface Totals extends Draws {
  episodes: number
  graded: number
  passed: number
  errors: number
  unknown: number
  cost: Nano
  costSquares: number
}

const COUNTS = ['episodes', 'graded', 'passed', 'errors', 'unknown', 'cost', 'costSquares'] as const
const DRAW_COUNTS = ['draws', 'drawsGraded', 'drawsPassed'] as const
type Sums = Record<(typeof COUNTS)[number] | (typeof DRAW_COUNTS)[number], number>

export interface ArmRecord extends Pick<Totals, 'arm' | 'episodes' | 'graded' | 'errors'> {
  passRate: number | null
  costPerEpisode: Nano | null
}

export interface Saving {
  /** What an episode of the candidate's saved, on average. */
  perEpisode: Nano
  total: Nano
  /** At 95%, for one look. Null while an arm has too few episodes. */
  interval: Interval | null
}

export interface TrialResults {
  verdict: TrialVerdict
  /** The verdict of the graded episodes alone, where the missing outcomes could explain it. */
  withheld: Exclude<TrialVerdict, 'undecided'> | null
  /** The candidate's pass rate less the control's. */
  difference: number | null
  interval: Interval | null
  /** How many times an arm was drawn at random. Unnamed requests with one opening share a draw. */
  draws: number
  arms: [control: ArmRecord, candidate: ArmRecord]
  saving: Saving | null
}

/** Below this, an arm's costs say too little of their spread. */
const MIN_FOR_INTERVAL = 30

function sumsOf(totals: readonly Totals[], arm: Arm): Sums {
  const own = totals.filter((row) => row.arm === arm)
  return Object.fromEntries([...COUNTS, ...DRAW_COUNTS].map((name) => [name, sum(own.map((row) => row[name]))])) as Sums
}

export function armRecord(totals: readonly Totals[], arm: Arm): ArmRecord {
  const { episodes, graded, passed, errors, unknown, cost } = sumsOf(totals, arm)
  const costPerEpisode = episodes > 0 && unknown === 0 ? cost / episodes : null
  return { arm, episodes, graded, errors, passRate: graded > 0 ? passed / graded : null, costPerEpisode }
}

/** The arms are compared within each share, since traffic may have differed between the times of two shares. */
function strataOf(totals: readonly Totals[], count: keyof Sums): Record<Arm, Sums>[] {
  return [...groupBy(totals.filter(isRandomized), ({ share }) => share).values()]
    .map((rows) => ({ control: sumsOf(rows, 'control'), candidate: sumsOf(rows, 'candidate') }))
    .filter((stratum) => ARMS.every((arm) => stratum[arm][count] > 0))
}

function differenceOf(totals: readonly Totals[]): number | null {
  const rate = ({ drawsPassed, drawsGraded }: Sums): number => drawsPassed / drawsGraded
  const parts = strataOf(totals, 'drawsGraded').map(({ control, candidate }) => ({
    weight: 1 / (1 / control.drawsGraded + 1 / candidate.drawsGraded),
    difference: rate(candidate) - rate(control),
  }))
  if (parts.length === 0) return null
  return sum(parts.map(({ weight, difference }) => weight * difference)) / sum(parts.map(({ weight }) => weight))
}

/** The candidate's episodes, times the difference in cost that was measured between episodes drawn at random. */
export function savingOf(totals: readonly Totals[]): Saving | null {
  const strata = strataOf(totals, 'episodes')
  if (strata.length === 0 || totals.some(({ unknown }) => unknown > 0)) return null
  const mean = ({ cost, episodes }: Sums): number => cost / episodes
  // Episodes that share a draw may well cost the same, so only draws count as independent.
  const varianceOfMean = (arm: Sums): number =>
    Math.max(0, arm.costSquares / arm.episodes - mean(arm) ** 2) / Math.max(1, arm.draws - 1)
  const compared = sum(strata.map(({ candidate }) => candidate.episodes))
  let [perEpisode, variance] = [0, 0]
  for (const { control, candidate } of strata) {
    const weight = candidate.episodes / compared
    perEpisode += weight * (mean(control) - mean(candidate))
    variance += weight ** 2 * (varianceOfMean(control) + varianceOfMean(candidate))
  }
  const { episodes } = sumsOf(totals, 'candidate')
  const [total, margin] = [episodes * perEpisode, episodes * Z * Math.sqrt(variance)]
  const hasSpread = ARMS.every((arm) => sum(strata.map((stratum) => stratum[arm].draws)) >= MIN_FOR_INTERVAL)
  return { perEpisode, total, interval: hasSpread ? [total - margin, total + margin] : null }
}

export function isWorse(totals: readonly Draws[], within: number): boolean {
  return isShown(totals, 'below', -within)
}

/** Early evidence does not make a candidate safe whose record has since fallen below the margin. */
export function verdictOf(totals: readonly Totals[], within: number): TrialVerdict {
  if (isWorse(totals, within)) return 'worse'
  return isShown(totals, 'above', -within) && (differenceOf(totals) ?? 0) >= -within ? 'safe' : 'undecided'
}

export function trialResults(totals: readonly Totals[], within: number): TrialResults {
  const verdict = verdictOf(totals, within)
  const gradedAlone = verdictOf(
    totals.map((row) => ({ ...row, draws: row.drawsGraded })),
    within,
  )
  const difference = differenceOf(totals)
  const [low, high] = differenceInterval(totals)
  return {
    verdict,
    withheld: verdict === 'undecided' && gradedAlone !== 'undecided' ? gradedAlone : null,
    difference,
    // An interval that has lost its estimate is of an earlier time, so it is widened to hold it.
    interval: difference === null ? null : [Math.min(low, high, difference), Math.max(low, high, difference)],
    draws: sum(totals.filter(isRandomized).map(({ draws }) => draws)),
    arms: [armRecord(totals, 'control'), armRecord(totals, 'candidate')],
    saving: savingOf(totals),
  }
}
