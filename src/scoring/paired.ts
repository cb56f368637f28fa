import { groupBy } from '../core/group-by.ts'
import { EPSILON, type Interval, mean, sum, Z } from './statistics.ts'

const SIGNIFICANCE = 0.05

/** If two models differ on fewer tasks than this, even winning all of them is not significant. */
export const MIN_DECISIVE = 6

/** The normal quantile of 80% power. */
const POWER_Z = 0.841621

/** Differences are counted in sixtieths, which is exact for up to six repetitions. Rounding keeps the test valid. */
const STEPS = 60

/** Two models, on the tasks that both have. Wins, losses and the difference are the first model's. */
export interface Comparison {
  tasks: number
  wins: number
  losses: number
  difference: number
  interval: Interval
  /** Two-sided, from the exact test. */
  p: number
  separated: boolean
  /** About how many tasks like these would show this difference with 80% power. Null if there is no difference. */
  tasksNeeded: number | null
}

function gcd(first: number, second: number): number {
  return second === 0 ? first : gcd(second, first % second)
}

/** The binomial distribution of heads in fair tosses. Logarithms keep thousands of tosses from underflowing. */
function binomialChances(tosses: number): number[] {
  let logChance = -tosses * Math.LN2
  return Array.from({ length: tosses + 1 }, (_, heads) => {
    const chance = Math.exp(logChance)
    logChance += Math.log((tosses - heads) / (heads + 1))
    return chance
  })
}

/** Convolves the distribution of a sum with `tosses` more terms, each `weight` or 0 with equal chance. */
function convolveTosses(chances: Float64Array, weight: number, tosses: number): Float64Array {
  const next = new Float64Array(chances.length + weight * tosses)
  const coins = [...binomialChances(tosses).entries()].filter(([, chance]) => chance > 1e-20)
  for (const [total, chance] of chances.entries()) {
    if (chance < 1e-20) continue
    for (const [heads, coin] of coins)
      next[total + heads * weight] = (next[total + heads * weight] ?? 0) + chance * coin
  }
  return next
}

/**
 * The exact sign-flip test. If two models are alike, each task's difference could as well have had the other sign:
 * this is the share of all such assignments whose sum is at least as far from zero as the one seen.
 */
export function signFlipTest(differences: readonly number[]): number {
  const steps = differences
    .filter((difference) => Math.abs(difference) > EPSILON)
    .map((difference) => Math.sign(difference) * Math.max(1, Math.round(Math.abs(difference) * STEPS)))
  const unit = steps.reduce((divisor, step) => gcd(Math.abs(step), divisor), 0)
  const byWeight = groupBy(steps, (step) => Math.abs(step) / unit)

  let chances: Float64Array = Float64Array.of(1)
  for (const [weight, { length }] of byWeight) chances = convolveTosses(chances, weight, length)
  const observed = Math.abs(sum(steps.map((step) => step / unit)))
  const totalWeight = chances.length - 1
  return Math.min(1, sum(chances.filter((_, positive) => Math.abs(2 * positive - totalWeight) >= observed)))
}

/** Bonett and Price's interval: adding one win and one loss keeps a run of ties from looking certain. */
function differenceInterval(differences: readonly number[]): Interval {
  const padded = [...differences, 1, -1]
  const centre = mean(padded)
  const margin = Z * Math.sqrt(mean(padded.map((difference) => (difference - centre) ** 2)) / padded.length)
  return [Math.max(-1, centre - margin), Math.min(1, centre + margin)]
}

function tasksNeeded(differences: readonly number[], decisive: number): number | null {
  const average = mean(differences)
  if (Math.abs(average) < EPSILON) return null
  const square = mean(differences.map((difference) => difference ** 2))
  const spread = Math.sqrt(Math.max(0, square - average ** 2))
  const forPower = ((Z * Math.sqrt(square) + POWER_Z * spread) / average) ** 2
  return Math.ceil(Math.max(forPower, (MIN_DECISIVE * differences.length) / decisive, differences.length + 1))
}

export function includeZero([low, high]: Interval): Interval {
  return [Math.min(low, 0), Math.max(high, 0)]
}

/** Those of several tests' p-values that stay significant by Holm's method, which holds all of them to 5% together. */
export function significantByHolm(values: readonly number[]): Set<number> {
  const sorted = values.toSorted((first, second) => first - second)
  const firstMiss = sorted.findIndex((p, index) => p > SIGNIFICANCE / (sorted.length - index))
  return new Set(firstMiss < 0 ? sorted : sorted.slice(0, firstMiss))
}

/** Compares two models' pass rates by task. Null if they have no task in common. */
export function comparePaired(
  first: ReadonlyMap<string, number>,
  second: ReadonlyMap<string, number>,
): Comparison | null {
  const differences: number[] = []
  for (const [task, rate] of first) {
    const other = second.get(task)
    if (other !== undefined) differences.push(rate - other)
  }
  if (differences.length === 0) return null

  const wins = differences.filter((difference) => difference > EPSILON).length
  const losses = differences.filter((difference) => difference < -EPSILON).length
  const p = signFlipTest(differences)
  const separated = p <= SIGNIFICANCE
  const interval = differenceInterval(differences)
  return {
    tasks: differences.length,
    wins,
    losses,
    difference: mean(differences),
    // The interval is approximate and the test is exact, so the interval may not rule out zero on its own.
    interval: separated ? interval : includeZero(interval),
    p,
    separated,
    tasksNeeded: tasksNeeded(differences, wins + losses),
  }
}
