// The task is the unit of evidence throughout: repetitions and variants of one task tend to pass or fail together.

export type Interval = [low: number, high: number]

/** The normal quantile of a two-sided 95% interval. */
export const Z = 1.959964

/** Scores closer than this differ only by rounding. */
export const EPSILON = 1e-9

/** How many tasks' worth of weight goes to the worst case, in which repeating a task tells nothing new. */
const CAUTION = 4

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
  const widest = average * (1 - average)
  if (widest < EPSILON) return rates.length
  const observed = sum(rates.map((rate) => (rate - average) ** 2)) / widest
  const share = Math.min(1, (observed + CAUTION) / (rates.length - 1 + CAUTION))
  return Math.min(episodes, rates.length / share)
}

/**
 * A 95% interval for the pass rate on tasks like these, from each task's own rate. It is Agresti and Coull's interval
 * on the effective number of trials, so that a perfect score on a few tasks keeps its doubt.
 */
export function rateInterval(rates: readonly number[], episodes: number): Interval {
  const trials = effectiveTrials(rates, episodes)
  const padded = trials + Z ** 2
  const centre = (mean(rates) * trials + Z ** 2 / 2) / padded
  const margin = Z * Math.sqrt((centre * (1 - centre)) / padded)
  return [Math.max(0, centre - margin), Math.min(1, centre + margin)]
}

/** For k from 1 to `most`, the chance that k of these trials, drawn without replacement, all passed. */
export function allPassChances(passes: number, trials: number, most: number): number[] {
  const chances: number[] = []
  let chance = 1
  for (let drawn = 0; drawn < Math.min(trials, most); drawn++) {
    chance *= Math.max(0, passes - drawn) / (trials - drawn)
    chances.push(chance)
  }
  return chances
}
