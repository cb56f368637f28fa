// Stochastic gradient ascent on a policy's weights. The caller supplies the gradient.

import { yieldPeriodically } from '../core/concurrency.ts'
import { shuffled } from '../core/random.ts'
import type { Policy, TrainedModel } from '../routing/router/policy.ts'
import type { FeatureVector, Vocabulary } from '../routing/router/vocabulary.ts'
import { mean } from '../scoring/statistics.ts'

/** Bounds a policy at 4 MB, however many models it has. */
const MAX_WEIGHTS = 1_000_000

const BIAS_RATE = 0.03

/** Clips the gradient, so that one very expensive outcome does not outweigh the rest. */
const MAX_COST_GRADIENT = 2

interface SgdSchedule {
  epochs: number
  /** The initial learning rate, which falls linearly to 0. */
  rate: number
  /** Weight decay, applied once an epoch. */
  decay: number
  random(): number
}

/** The gradient in each model's log-odds and log-cost, on one input. */
interface Gradient {
  quality: number[]
  cost: number[]
}

export function maxFeaturesFor(models: number): number {
  return Math.floor(MAX_WEIGHTS / (2 * models))
}

export function initialPolicy(models: TrainedModel[], vocabulary: Vocabulary, steps: number): Policy {
  return { models, steps, vocabulary, weights: new Float32Array(vocabulary.features.length * 2 * models.length) }
}

export function meanOfKnown(values: readonly (number | null)[]): number | null {
  const known = values.filter((value) => value !== null)
  return known.length > 0 ? mean(known) : null
}

export function zeroGradient({ models }: Policy): Gradient {
  return { quality: models.map(() => 0), cost: models.map(() => 0) }
}

export function costGradient(actual: number | null, meanCost: number | null, costFactor: number): number {
  return actual === null || !meanCost ? 0 : Math.min(MAX_COST_GRADIENT, actual / (meanCost * costFactor) - 1)
}

export function sgdStep(policy: Policy, { indices, scale }: FeatureVector, gradient: Gradient, rate: number): void {
  const { models, vocabulary, weights } = policy
  // What is hard for one model tends to be hard for all, so each also learns from the mean of their gradients.
  const shared = mean(gradient.quality)
  const row = [...gradient.quality.map((value) => value + shared), ...gradient.cost]
  for (const index of indices) {
    const step = (vocabulary.idf[index] ?? 0) * scale * rate
    const start = index * row.length
    for (let column = 0; column < row.length; column++) {
      weights[start + column] = (weights[start + column] ?? 0) + (row[column] ?? 0) * step
    }
  }
  for (const [index, model] of models.entries()) model.bias += BIAS_RATE * rate * (gradient.quality[index] ?? 0)
}

export async function runEpochs<Item>(
  { weights, steps }: Policy,
  items: readonly Item[],
  { epochs, rate, decay, random }: SgdSchedule,
  visit: (item: Item, rate: number) => void,
): Promise<void> {
  let visits = 0
  const rateNow = (): number => rate * (1 - visits / (epochs * items.length))
  for (let epoch = 0; epoch < epochs; epoch++) {
    const shrink = 1 - decay * rateNow()
    for (let index = 0; index < weights.length; index++) weights[index] = (weights[index] ?? 0) * shrink
    for (const item of shuffled(items, random)) {
      visit(item, rateNow())
      visits += 1
      await yieldPeriodically(visits, steps)
    }
  }
}
