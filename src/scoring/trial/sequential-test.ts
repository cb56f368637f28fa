// A test of the candidate's pass rate less the control's, which stays valid however often it is looked at.
//
// A draw with arm A (1 for the candidate), share p and outcome Y gives (A − p)(Y − m), whose mean is p(1 − p) times that
// difference, for any constant m. Bettors stake a fixed part of their wealth on it, draw after draw. Under the null
// hypothesis their mean wealth is a supermartingale, so by Ville's inequality it ever reaches 1/α with a chance of at
// most α. Each draw is weighed by its own share, so a change of the share, or of the traffic, biases nothing.

import { type Arm, isRandomized } from '../../core/live-episode.ts'
import type { Interval } from '../statistics.ts'

/** For each of the two verdicts. */
export const ALPHA = 0.05

/** The best stake depends on the true difference, and the best m on the pass rate, so the test averages over several. */
const STAKES = [0.9, 0.5, 0.25, 0.1, 0.04, 0.015]
const CENTRES = [0.1, 0.35, 0.6, 0.8, 0.92, 1]
const BETTORS = STAKES.flatMap((stake) => CENTRES.map((centre) => ({ stake, centre })))
type Bettor = (typeof BETTORS)[number]

/** An early run of luck in the assignment alone could make a verdict, on a handful of episodes that nobody would trust. */
const MIN_DRAWS_AN_ARM = 20

const BISECTIONS = 14

/** The draws of one arm, at one share, in one period. Lists of them are in the order of their periods. */
export interface Draws {
  period: number
  share: number
  arm: Arm
  draws: number
  drawsGraded: number
  drawsPassed: number
}

/** Which side of a bound the difference is to be shown to lie on. */
type Side = 'above' | 'below'

/** The logarithm of what these draws multiply a bettor's wealth by. The worst possible draw costs it exactly its stake. */
function logGain({ stake, centre }: Bettor, row: Draws, side: Side, bound: number): number {
  const { arm, share, draws, drawsGraded, drawsPassed } = row
  const sign = side === 'above' ? 1 : -1
  const underNull = bound * share * (1 - share)
  // For `above`, the worst is a failure of the candidate or a pass of the control, and for `below` the reverse.
  const worstOutcome = Number(side === 'below')
  const ofCandidate = sign * ((1 - share) * (worstOutcome - centre) - underNull)
  const ofControl = sign * (-share * (1 - worstOutcome - centre) - underNull)
  const scale = (sign * stake) / -Math.min(ofCandidate, ofControl)

  const weight = Number(arm === 'candidate') - share
  const doMissingPass = (arm === 'candidate') === (side === 'below')
  const passed = drawsPassed + (doMissingPass ? draws - drawsGraded : 0)
  const onPass = Math.log1p(scale * (weight * (1 - centre) - underNull))
  const onFailure = Math.log1p(scale * (weight * -centre - underNull))
  return passed * onPass + (draws - passed) * onFailure
}

/**
 * Whether the difference is shown to lie on this side of the bound, which is strictly between -1 and 1. Each missing
 * outcome is taken at its least favourable, so the wealth is at most what it would be with all of them, whatever kept
 * them away. The latest periods may still be waiting for theirs, so evidence up to the end of any period counts.
 */
export function isShown(totals: readonly Draws[], side: Side, bound: number): boolean {
  const logWealth = BETTORS.map(() => 0)
  const draws = { control: 0, candidate: 0 }
  const randomized = totals.filter(isRandomized)
  for (const [index, row] of randomized.entries()) {
    let wealth = 0
    for (let at = 0; at < BETTORS.length; at++) {
      const own = (logWealth[at] ?? 0) + logGain(BETTORS[at] as Bettor, row, side, bound)
      logWealth[at] = own
      wealth += Math.exp(own)
    }
    draws[row.arm] += row.draws
    const isLook =
      randomized[index + 1]?.period !== row.period && Math.min(draws.control, draws.candidate) >= MIN_DRAWS_AN_ARM
    if (isLook && wealth / BETTORS.length >= 1 / ALPHA) return true
  }
  return false
}

/** The tightest bound that the difference is shown to lie on this side of. */
function tightestBound(totals: readonly Draws[], side: Side): number {
  let [shown, open] = side === 'above' ? [-1, 1] : [1, -1]
  for (let step = 0; step < BISECTIONS; step++) {
    const middle = (shown + open) / 2
    if (isShown(totals, side, middle)) shown = middle
    else open = middle
  }
  return shown
}

/** Each end holds at every look at once, with a chance of 95%. The ends cross if the difference has changed over time. */
export function differenceInterval(totals: readonly Draws[]): Interval {
  return [tightestBound(totals, 'above'), tightestBound(totals, 'below')]
}
