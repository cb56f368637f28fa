// The task is the unit of evidence throughout: repetitions and variants of one task tend to pass or fail together.

export type Interval = [low: number, high: number]

/** The normal quantile of a two-sided 95% interval. */
export const Z = 1.959964

/** Scores closer than this differ only by rounding. */
export const EPSILON = 1e-9

/** The weight, in tasks, of the prior that all repetitions of a task end alike and so add no information. */
const PRIOR_TASKS = 4

export function sum(values: Iterable<number>): number {
  let total = 0
  for (const value of values) total += value
  return total
}

export function mean(values: readonly number[]): number {
  return sum(values) / values.length
}

/** The least and the greatest value, without spreading, which overflows the stack on a long list. */
export function extent(values: Iterable<number>): Interval | null {
  let [low, high] = [Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY]
  for (const value of values) {
    low = Math.min(low, value)
    high = Math.max(high, value)
  }
  return low > high ? null : [low, high]
}

/** The quantile of sorted values, interpolated between neighbours. */
export function quantile(sorted: ArrayLike<number>, fraction: number): number | null {
  const position = (sorted.length - 1) * fraction
  const below = sorted[Math.floor(position)]
  const above = sorted[Math.ceil(position)]
  return below === undefined || above === undefined ? null : below + (above - below) * (position % 1)
}

/** How many independent trials these tasks are worth: at least one a task, and at most one an episode. */
function effectiveTrials(rates: readonly number[], episodes: number): number {
  const average = mean(rates)
  const maxVariance = average * (1 - average)
  if (maxVariance < EPSILON) return rates.length
  const observed = sum(rates.map((rate) => (rate - average) ** 2)) / maxVariance
  const share = Math.min(1, (observed + PRIOR_TASKS) / (rates.length - 1 + PRIOR_TASKS))
  return Math.min(episodes, rates.length / share)
}

/**
 * A 95% interval for the pass rate on tasks like these, from each task's own rate. It is Agresti and Coull's interval
 * on the effective number of trials, so that a perfect score on a few tasks still has a wide interval.
 */
export function rateInterval(rates: readonly number[], episodes: number): Interval {
  const trials = effectiveTrials(rates, episodes)
  const padded = trials + Z ** 2
  const centre = (mean(rates) * trials + Z ** 2 / 2) / padded
  const margin = Z * Math.sqrt((centre * (1 - centre)) / padded)
  return [Math.max(0, centre - margin), Math.min(1, centre + margin)]
}

/** For k from 1 to `maxK`, the chance that k of these trials, drawn without replacement, all passed. */
export function allPassChances(passes: number, trials: number, maxK: number): number[] {
  const chances: number[] = []
  let chance = 1
  for (let drawn = 0; drawn < Math.min(trials, maxK); drawn++) {
    chance *= Math.max(0, passes - drawn) / (trials - drawn)
    chances.push(chance)
  }
  return chances
}
