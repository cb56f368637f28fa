// A policy learns only what cannot be looked up: how likely each model is to get a turn right, and how large its bill
// runs. Preferences, prices and latencies come in afterwards (options.ts), so that they can change without retraining.
import type { Price } from '../../core/call.ts'
import type { Templates } from './templates.ts'
import type { Input, Vocabulary } from './vocabulary.ts'

export interface TrainedModel {
  id: string
  /** Its price at the time of training, against which a later one is read. */
  price: Price | null
  /** The log-odds that it gets a turn right, before the turn is looked at. */
  bias: number
  /** Its mean cost in nano-dollars and its mean latency for one decision, where they were recorded. */
  cost: number | null
  latencyMs: number | null
}

export interface Policy {
  models: TrainedModel[]
  /** How many decisions make a task: 1 from recorded outcomes, and an episode's mean turns from live rollouts. */
  steps: number
  vocabulary: Vocabulary
  /** A row for each feature: its effect on each model's log-odds, then on the logarithm of each model's cost. */
  weights: Float32Array
  /** The tasks that it is used for, if it gains only on new draws of tasks that it learnt from. */
  templates?: Templates | undefined
}

/** What a policy expects of one model on one turn. */
export interface Forecast {
  model: TrainedModel
  /** The chance that it gets the turn right. */
  quality: number
  /** How much easier this turn is for it than most, in log-odds. */
  ease: number
  /** Its cost for this turn over its mean cost. */
  size: number
}

export function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds))
}

export function logit(chance: number): number {
  return Math.log(chance / (1 - chance))
}

/** One forecast for each of the policy's models. */
export function forecast({ models, vocabulary, weights }: Policy, { places, scale }: Input): Forecast[] {
  const width = 2 * models.length
  const sums = new Array<number>(width).fill(0)
  for (const place of places) {
    const value = (vocabulary.emphasis[place] ?? 0) * scale
    const row = place * width
    for (let column = 0; column < width; column++) {
      sums[column] = (sums[column] ?? 0) + (weights[row + column] ?? 0) * value
    }
  }
  return models.map((model, index) => {
    const ease = sums[index] ?? 0
    return { model, quality: sigmoid(model.bias + ease), ease, size: Math.exp(sums[models.length + index] ?? 0) }
  })
}
