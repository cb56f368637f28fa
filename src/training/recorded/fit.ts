// Fits a policy to tasks on which each model's outcome is already known, so that a rollout is a look-up.
import { seededRandom } from '../../core/random.ts'
import { costByPrice } from '../../routing/router/costs.ts'
import { type Forecast, forecast, logit, type Policy, type TrainedModel } from '../../routing/router/policy.ts'
import { type Candidate, sharesOf } from '../../routing/router/ranking.ts'
import type { FeatureVector, Vocabulary } from '../../routing/router/vocabulary.ts'
import { scoreGroup } from '../../scoring/reward.ts'
import type { Evidence } from '../../scoring/savings/outcomes.ts'
import { mean, sum } from '../../scoring/statistics.ts'
import { grpoGradient, sampleIndex, sampleWeights, softmaxOfUtility } from '../grpo.ts'
import { costGradient, initialPolicy, meanOfKnown, runEpochs, sgdStep, zeroGradient } from '../sgd.ts'

const GROUP_SIZE = 16

/** The weight of GRPO's gradient beside the likelihood's. The likelihood keeps `quality` a calibrated probability. */
const GRPO_WEIGHT = 0.5

/** A group's random price list multiplies each cost by up to this, or divides it. */
const PRICE_SPREAD = 3

export interface RecordedResult extends Evidence {
  /** Its index among the candidates. */
  model: number
  passed: boolean
  cost: number | null
  latencyMs: number | null
  /** For a live episode: the chance that it had of getting this model. */
  propensity?: number
}

export interface Example {
  /** The same for all rows of one task, which are held out together. */
  task: number
  /** The same for all rows of one draw, if its task has several and the router would recognise this one. */
  draw: number | undefined
  /** The same for the rows that its source names as one task, if it names them. */
  label: number | undefined
  /** The same for rows that are one repetition of one draw, in different evaluations. */
  slot: number
  input: FeatureVector
  inputTokens: number
  outcomes: RecordedResult[]
}

export interface Dataset {
  /** Each has at least one outcome. */
  candidates: Candidate[]
  vocabulary: Vocabulary
  examples: Example[]
}

/**
 * Inverse propensity weights for one model's outcomes, with a mean of 1. Without them a model would be judged mostly by
 * the times at which it had a large share.
 */
function weigherOf(own: readonly RecordedResult[]): (outcome: RecordedResult) => number {
  const inverse = ({ propensity = 1 }: RecordedResult): number => 1 / propensity
  const average = mean(own.map(inverse))
  return (outcome) => inverse(outcome) / average
}

function outcomesOf({ examples }: Dataset, index: number): RecordedResult[] {
  return examples.flatMap(({ outcomes }) => outcomes.filter(({ model }) => model === index))
}

function initialModels(dataset: Dataset): TrainedModel[] {
  return dataset.candidates.map(({ id, price }, index) => {
    const own = outcomesOf(dataset, index)
    const weightOf = weigherOf(own)
    const bias = logit((sum(own.filter(({ passed }) => passed).map(weightOf)) + 1) / (own.length + 2))
    const costed = own.filter(({ cost }) => cost !== null)
    const costWeightOf = weigherOf(costed)
    const cost = meanOfKnown(costed.map((outcome) => costWeightOf(outcome) * (outcome.cost ?? 0)))
    return { id, price, bias, cost, latencyMs: meanOfKnown(own.map((outcome) => outcome.latencyMs)) }
  })
}

/** If a table gives every model the same mean cost, the costs are placeholders, and the models' prices are used instead. */
export function dropPlaceholderCosts(dataset: Dataset): void {
  const models = initialModels(dataset)
  if (models.length < 2 || !models.every(({ cost, price }) => price && cost === models[0]?.cost)) return
  for (const { outcomes } of dataset.examples) for (const outcome of outcomes) outcome.cost = null
}

/** What an outcome cost: as recorded, or else by the model's price. */
export function outcomeCost({ cost, model }: RecordedResult, example: Example, { candidates }: Dataset): number | null {
  const price = candidates[model]?.price
  return cost ?? (price ? costByPrice(price, example.inputTokens) : null)
}

/** The models with neither a recorded cost nor a price, which cannot be placed on a curve. */
export function unpricedModels(table: Dataset): string[] {
  const unpriced = table.examples.flatMap((row) => row.outcomes.filter((one) => outcomeCost(one, row, table) === null))
  return table.candidates.filter((_, index) => unpriced.some(({ model }) => model === index)).map(({ id }) => id)
}

/** Samples one group under random preferences and a random price list, and returns GRPO's gradient for each outcome. */
function sampleGroup(example: Example, forecasts: Forecast[], dataset: Dataset, random: () => number): number[] {
  const { outcomes } = example
  const weights = sampleWeights(random)
  const costs = outcomes.map((outcome) => outcomeCost(outcome, example, dataset))
  const costShares = sharesOf(costs.map((cost) => cost && cost * PRICE_SPREAD ** (2 * random() - 1)))
  const latencyShares = sharesOf(outcomes.map(({ latencyMs }) => latencyMs))
  const options = outcomes.map(({ model }, index) => ({
    id: '',
    quality: forecasts[model]?.quality ?? 0,
    costShare: costShares[index] ?? 1,
    latencyShare: latencyShares[index] ?? 1,
    turnShare: 1,
  }))
  const probabilities = softmaxOfUtility(options, weights)
  const choices = Array.from({ length: GROUP_SIZE }, () => sampleIndex(probabilities, random))
  const group = choices.map((chosen) => ({
    passed: outcomes[chosen]?.passed ?? false,
    cost: costShares[chosen] ?? 1,
    latency: latencyShares[chosen] ?? 1,
  }))
  const { advantages, keep } = scoreGroup(group, weights)
  const samples = choices.map((chosen, index) => ({ chosen, advantage: advantages[index] ?? 0 }))
  return keep ? grpoGradient(options, weights, samples) : []
}

export async function fitRecorded(dataset: Dataset, seed: number): Promise<Policy> {
  const { examples, vocabulary } = dataset
  const policy = initialPolicy(initialModels(dataset), vocabulary, 1)
  const random = seededRandom(seed)
  const weighers = dataset.candidates.map((_, model) => weigherOf(outcomesOf(dataset, model)))
  // A small table needs more passes than a large one.
  const epochs = Math.min(30, Math.max(6, Math.round(6000 / examples.length)))
  await runEpochs(policy, examples, { epochs, rate: 0.15, decay: 1.5, random }, (example, rate) => {
    const forecasts = forecast(policy, example.input)
    const grpo = sampleGroup(example, forecasts, dataset, random)
    const gradient = zeroGradient(policy)
    for (const [index, outcome] of example.outcomes.entries()) {
      const { model, passed, cost } = outcome
      const weight = weighers[model]?.(outcome) ?? 1
      const { quality = 0, costFactor = 1 } = forecasts[model] ?? {}
      gradient.quality[model] = GRPO_WEIGHT * (grpo[index] ?? 0) + weight * Number(passed) - weight * quality
      gradient.cost[model] = weight * costGradient(cost, policy.models[model]?.cost ?? null, costFactor)
    }
    sgdStep(policy, example.input, gradient, rate)
  })
  return policy
}
