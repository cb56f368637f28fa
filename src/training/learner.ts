// Stochastic gradient ascent on a policy's weights. What to climb is up to the caller.

import { yieldPeriodically } from '../core/concurrency.ts'
import { shuffled } from '../core/random.ts'
import type { Policy, TrainedModel } from '../routing/router/policy.ts'
import type { Input, Vocabulary } from '../routing/router/vocabulary.ts'
import { mean } from '../scoring/statistics.ts'

/** Bounds a policy at 4 MB, however many models it has. */
const MAX_WEIGHTS = 1_000_000

const BIAS_RATE = 0.03

/** Keeps one freak bill from undoing what the others taught. */
const STEEPEST_COST_SLOPE = 2

export interface SgdSchedule {
  epochs: number
  /** The first step's size. It falls evenly to 0. */
  rate: number
  /** The strength of the pull of all weights towards 0. */
  decay: number
}

/** The direction in which to move each model's log-odds and log-cost on one input. */
export interface Slopes {
  quality: number[]
  cost: number[]
}

export function mostFeaturesFor(models: number): number {
  return Math.floor(MAX_WEIGHTS / (2 * models))
}

export function blankPolicy(models: TrainedModel[], vocabulary: Vocabulary, steps: number): Policy {
  return { models, steps, vocabulary, weights: new Float32Array(vocabulary.features.length * 2 * models.length) }
}

export function flatSlopes({ models }: Policy): Slopes {
  return { quality: models.map(() => 0), cost: models.map(() => 0) }
}

export function costSlope(actual: number | null, typical: number | null, size: number): number {
  return actual === null || !typical ? 0 : Math.min(STEEPEST_COST_SLOPE, actual / (typical * size) - 1)
}

export function sgdStep(policy: Policy, { places, scale }: Input, slopes: Slopes, rate: number): void {
  const { models, vocabulary, weights } = policy
  // What is hard for one model tends to be hard for all, so each also learns from the mean of their slopes.
  const shared = mean(slopes.quality)
  const row = [...slopes.quality.map((slope) => slope + shared), ...slopes.cost]
  for (const place of places) {
    const step = (vocabulary.emphasis[place] ?? 0) * scale * rate
    const start = place * row.length
    for (let column = 0; column < row.length; column++) {
      weights[start + column] = (weights[start + column] ?? 0) + (row[column] ?? 0) * step
    }
  }
  for (const [index, model] of models.entries()) model.bias += BIAS_RATE * rate * (slopes.quality[index] ?? 0)
}

export async function runEpochs<Item>(
  { weights, steps }: Policy,
  items: readonly Item[],
  { epochs, rate, decay, random }: SgdSchedule & { random: () => number },
  visit: (item: Item, rate: number) => void,
): Promise<void> {
  let visits = 0
  const rateNow = (): number => rate * (1 - visits / (epochs * items.length))
  for (let epoch = 0; epoch < epochs; epoch++) {
    const kept = 1 - decay * rateNow()
    for (let index = 0; index < weights.length; index++) weights[index] = (weights[index] ?? 0) * kept
    for (const item of shuffled(items, random)) {
      visit(item, rateNow())
      visits += 1
      await yieldPeriodically(visits, steps)
    }
  }
}
