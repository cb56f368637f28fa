// A policy learns only what cannot be looked up: each model's probability of getting a turn right, and its cost for that
// turn. Preferences, prices and latencies are applied afterwards (ranking.ts), so they can change without retraining.
/// <reference lib="es2026.typedarrays" />
import type { Price } from '../../core/call.ts'
import type { Coverage, Templates } from './familiarity.ts'
import type { FeatureVector, Vocabulary } from './vocabulary.ts'

export interface TrainedModel {
  id: string
  /** Its price at the time of training. The recorded cost is scaled by any later change. */
  price: Price | null
  /** The intercept of its log-odds of getting a turn right. */
  bias: number
  /** Its mean cost in nano-dollars and its mean latency for one decision, where they were recorded. */
  cost: number | null
  latencyMs: number | null
}

export interface Policy {
  models: TrainedModel[]
  /** Decisions in a task: 1 from recorded outcomes, and an episode's mean turns from live rollouts. */
  steps: number
  vocabulary: Vocabulary
  /** A row for each feature: its effect on each model's log-odds, then on the logarithm of each model's cost. */
  weights: Float32Array
  /** Which requests it is used for, if it gains on held-out tasks. */
  coverage?: Coverage | undefined
  /** Which requests it is used for, if it gains only on new draws of tasks that it learnt from. */
  templates?: Templates | undefined
  /** Models whose results the training rejected as outdated or not comparable. The router ignores their episodes too. */
  rejected?: string[] | undefined
}

/** What a policy predicts for one model on one turn. */
export interface Forecast {
  model: TrainedModel
  /** The probability that it gets the turn right. */
  quality: number
  /** What this turn's features add to its `bias`. */
  logOddsShift: number
  /** Its cost for this turn over its mean cost. */
  costFactor: number
}

export function sigmoid(logOdds: number): number {
  return 1 / (1 + Math.exp(-logOdds))
}

export function logit(probability: number): number {
  return Math.log(probability / (1 - probability))
}

/** One forecast for each of the policy's models. */
export function forecast({ models, vocabulary, weights }: Policy, { indices, scale }: FeatureVector): Forecast[] {
  const width = 2 * models.length
  const sums = new Array<number>(width).fill(0)
  for (const index of indices) {
    const value = (vocabulary.idf[index] ?? 0) * scale
    const row = index * width
    for (let column = 0; column < width; column++) {
      sums[column] = (sums[column] ?? 0) + (weights[row + column] ?? 0) * value
    }
  }
  return models.map((model, index) => {
    const logOddsShift = sums[index] ?? 0
    const costFactor = Math.exp(sums[models.length + index] ?? 0)
    return { model, quality: sigmoid(model.bias + logOddsShift), logOddsShift, costFactor }
  })
}

/** Typed arrays are little-endian, in base 64. `emphasis` is the vocabulary's `idf`. */
interface StoredPolicy extends Omit<Policy, 'vocabulary' | 'weights'> {
  format: 1
  features: string
  emphasis: string
  weights: string
}

const toBase64 = (numbers: Uint32Array | Float32Array): string => new Uint8Array(numbers.buffer).toBase64()
const fromBase64 = (text: string): ArrayBuffer => Uint8Array.fromBase64(text).buffer

export function writePolicy({ vocabulary, weights, ...rest }: Policy): string {
  const arrays = { features: toBase64(vocabulary.features), emphasis: toBase64(vocabulary.idf) }
  return JSON.stringify({ format: 1, ...rest, ...arrays, weights: toBase64(weights) } satisfies StoredPolicy)
}

export function readPolicy(text: string): Policy {
  const { format, features, emphasis, weights, ...rest }: StoredPolicy = JSON.parse(text)
  if (format !== 1) throw new Error(`This policy has format ${format}, which needs a newer Rostrum.`)
  const vocabulary = { features: new Uint32Array(fromBase64(features)), idf: new Float32Array(fromBase64(emphasis)) }
  return { ...rest, vocabulary, weights: new Float32Array(fromBase64(weights)) }
}
