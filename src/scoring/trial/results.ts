// What a trial's totals say: each arm's record, the verdict, and the money saved.

import { groupBy } from '../../core/group-by.ts'
import { ARMS, type Arm, isRandomized } from '../../core/live-episode.ts'
import type { Nano } from '../../core/money.ts'
import { type Interval, sum, Z } from '../statistics.ts'
import { type Draws, differenceInterval, isShown } from './sequential-test.ts'

export const TRIAL_VERDICTS = ['undecided', 'safe', 'worse'] as const
export type TrialVerdict = (typeof TRIAL_VERDICTS)[number]

/** An episode in which the candidate had an error is graded, as a failure. */
export interface Totals extends Draws {
  episodes: number
  graded: number
  passed: number
  errors: number
  /** Episodes with a call whose cost is unknown, or was guessed because it never ended. They are not in `cost`. */
  unmeasured: number
  cost: Nano
  costSquares: number
  /** Episodes that began a job: all but the later requests of unnamed conversations. */
  starts: number
  measuredStarts: number
}

const COUNTS = [
  'episodes',
  'graded',
  'passed',
  'errors',
  'unmeasured',
  'cost',
  'costSquares',
  'starts',
  'measuredStarts',
] as const
const DRAW_COUNTS = ['draws', 'drawsGraded', 'drawsPassed'] as const
type Sums = Record<(typeof COUNTS)[number] | (typeof DRAW_COUNTS)[number], number>

export interface ArmRecord extends Pick<Totals, 'arm' | 'episodes' | 'graded' | 'errors' | 'unmeasured'> {
  passRate: number | null
  costPerEpisode: Nano | null
}

export interface Saving {
  /** What an episode of the candidate's saved, on average. */
  perEpisode: Nano
  total: Nano
  /** What the candidate's episodes would have cost with the control. */
  withControl: Nano
  /** At 95%, for one look. Null while an arm has too few episodes, or if many share a draw. */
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
  /** The candidate's record at a share of 1, which has no control beside it. */
  promoted: (ArmRecord & { hasFallen: boolean }) | null
}

/** Below this, an arm's costs say too little of their spread. */
const MIN_FOR_INTERVAL = 30

/** Past this share of an arm's episodes, those that were not measured could change its mean cost too much. */
const MAX_UNMEASURED = 0.1

/** A fall since promotion is looked for at every reading, so it must be far beyond chance. */
const FALL_STANDARD_ERRORS = 3

const isMeasured = ({ episodes, unmeasured }: Sums): boolean => episodes > 0 && unmeasured <= MAX_UNMEASURED * episodes

function sumsOf(totals: readonly Totals[], arm: Arm): Sums {
  const own = totals.filter((row) => row.arm === arm)
  return Object.fromEntries([...COUNTS, ...DRAW_COUNTS].map((name) => [name, sum(own.map((row) => row[name]))])) as Sums
}

export function armRecord(totals: readonly Totals[], arm: Arm): ArmRecord {
  const sums = sumsOf(totals, arm)
  const { episodes, graded, passed, errors, unmeasured, cost } = sums
  const costPerEpisode = isMeasured(sums) ? cost / (episodes - unmeasured) : null
  return { arm, episodes, graded, errors, unmeasured, passRate: graded > 0 ? passed / graded : null, costPerEpisode }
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

/**
 * The candidate's episodes, times the difference in cost that was measured between episodes drawn at random. Unnamed
 * requests are costed by the conversation, since one model may take more turns than the other.
 */
function savingOf(totals: readonly Totals[]): Saving | null {
  const strata = strataOf(totals, 'measuredStarts')
  const randomized = ARMS.map((arm) => sumsOf(totals.filter(isRandomized), arm))
  if (strata.length === 0 || !randomized.every(isMeasured)) return null
  const mean = ({ cost, measuredStarts }: Sums): number => cost / measuredStarts
  const varianceOfMean = (arm: Sums): number =>
    Math.max(0, arm.costSquares / arm.measuredStarts - mean(arm) ** 2) / Math.max(1, arm.measuredStarts - 1)
  const compared = sum(strata.map(({ candidate }) => candidate.starts))
  const { episodes, starts } = sumsOf(totals, 'candidate')
  let [total, withControl, variance] = [0, 0, 0]
  for (const { control, candidate } of strata) {
    const weight = (starts * candidate.starts) / compared
    total += weight * (mean(control) - mean(candidate))
    withControl += weight * mean(control)
    variance += weight ** 2 * (varianceOfMean(control) + varianceOfMean(candidate))
  }
  const margin = Z * Math.sqrt(variance)
  // The sums of squares are of single episodes, so they say nothing of the spread of draws that have several.
  const hasSpread = randomized.every((arm) => arm.draws >= MIN_FOR_INTERVAL && arm.draws >= 0.98 * arm.episodes)
  return {
    perEpisode: total / episodes,
    total,
    withControl,
    interval: hasSpread ? [total - margin, total + margin] : null,
  }
}

function sincePromotion(totals: readonly Totals[], within: number): TrialResults['promoted'] {
  const alone = totals.filter(({ share }) => share === 1)
  if (alone.length === 0) return null
  const [before, now] = [armRecord(totals.filter(isRandomized), 'candidate'), armRecord(alone, 'candidate')]
  if (before.passRate === null || now.passRate === null) return { ...now, hasFallen: false }
  const pooled = (before.passRate * before.graded + now.passRate * now.graded) / (before.graded + now.graded)
  const error = Math.sqrt(pooled * (1 - pooled) * (1 / before.graded + 1 / now.graded))
  return { ...now, hasFallen: before.passRate - now.passRate > within + FALL_STANDARD_ERRORS * error }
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
    promoted: sincePromotion(totals, within),
  }
}
