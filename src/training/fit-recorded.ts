// Fits a policy to tasks on which each model's outcome is already known, so that a rollout is a look-up.
import { seededRandom } from '../core/random.ts'
import { costByPrice } from '../routing/router/costs.ts'
import { type Candidate, sharesOf } from '../routing/router/options.ts'
import { type Forecast, forecast, logit, type Policy, type TrainedModel } from '../routing/router/policy.ts'
import type { Input, Vocabulary } from '../routing/router/vocabulary.ts'
import { scoreGroup } from '../scoring/reward.ts'
import { mean } from '../scoring/statistics.ts'
import { chancesOf, drawIndex, drawWeights, grpoSlopes } from './grpo.ts'
import { blankPolicy, costSlope, flatSlopes, runEpochs, type SgdSchedule, sgdStep } from './learner.ts'

const GROUP_SIZE = 16

/** The weight of GRPO's gradient beside the likelihood's, which keeps `quality` a chance that prices can be set against. */
const GRPO_WEIGHT = 0.5

/** A group's random price list multiplies each cost by up to this, or divides it. */
const PRICE_SPREAD = 3

export interface RecordedResult {
  /** Its place among the candidates. */
  model: number
  passed: boolean
  cost: number | null
  latencyMs: number | null
}

export interface Example {
  /** The same for all rows of one task, which are held out together. */
  task: number
  /** The same for all rows of one draw, if it is recognisably one of several of its task. */
  draw: number | undefined
  input: Input
  inputTokens: number
  outcomes: RecordedResult[]
}

export interface Dataset {
  /** Each has at least one outcome. */
  candidates: Candidate[]
  vocabulary: Vocabulary
  examples: Example[]
}

export function meanOfKnown(values: readonly (number | null)[]): number | null {
  const known = values.filter((value) => value !== null)
  return known.length > 0 ? mean(known) : null
}

function modelsOf({ candidates, examples }: Dataset): TrainedModel[] {
  return candidates.map(({ id, price }, index) => {
    const own = examples.flatMap(({ outcomes }) => outcomes.filter(({ model }) => model === index))
    const bias = logit((own.filter(({ passed }) => passed).length + 1) / (own.length + 2))
    const cost = meanOfKnown(own.map((outcome) => outcome.cost))
    return { id, price, bias, cost, latencyMs: meanOfKnown(own.map((outcome) => outcome.latencyMs)) }
  })
}

/** A table that gives every model one cost has only filled in the field, and must not hide their prices. */
export function dropPlaceholderCosts(dataset: Dataset): void {
  const models = modelsOf(dataset)
  if (models.length < 2 || !models.every(({ cost, price }) => price && cost === models[0]?.cost)) return
  for (const { outcomes } of dataset.examples) for (const outcome of outcomes) outcome.cost = null
}

/** What an outcome cost: as recorded, or else by the model's price. */
export function billOf(
  { cost, model }: RecordedResult,
  { inputTokens }: Example,
  candidates: readonly Candidate[],
): number | null {
  const price = candidates[model]?.price
  return cost ?? (price ? costByPrice(price, inputTokens) : null)
}

/** Samples one group under random preferences and a random price list, and returns GRPO's slope for each outcome. */
function sampleGroup(example: Example, forecasts: Forecast[], { candidates }: Dataset, random: () => number): number[] {
  const { outcomes } = example
  const weights = drawWeights(random)
  const bills = outcomes.map((outcome) => billOf(outcome, example, candidates))
  const costs = sharesOf(bills.map((bill) => bill && bill * PRICE_SPREAD ** (2 * random() - 1)))
  const latencies = sharesOf(outcomes.map(({ latencyMs }) => latencyMs))
  const options = outcomes.map(({ model, passed }, index) => ({
    id: '',
    passed,
    quality: forecasts[model]?.quality ?? 0,
    costShare: costs[index] ?? 1,
    latencyShare: latencies[index] ?? 1,
    turnShare: 1,
  }))
  const chances = chancesOf(options, weights)
  const drawn = Array.from({ length: GROUP_SIZE }, () => drawIndex(chances, random))
  const rollouts = options.map(({ passed, costShare, latencyShare }) => ({
    passed,
    cost: costShare,
    latency: latencyShare,
  }))
  const group = drawn.map((chosen) => rollouts[chosen]).filter((rollout) => rollout !== undefined)
  const { advantages, keep } = scoreGroup(group, weights)
  if (!keep) return []
  const draws = drawn.map((chosen, index) => ({ chosen, advantage: advantages[index] ?? 0 }))
  return grpoSlopes(options, weights, draws)
}

/** A small table needs more passes to be learnt at all, and a large one few. */
function scheduleFor(examples: number): SgdSchedule {
  return { epochs: Math.min(30, Math.max(6, Math.round(6000 / examples))), rate: 0.15, decay: 1.5 }
}

export async function fitRecorded(dataset: Dataset, seed: number): Promise<Policy> {
  const { examples, vocabulary } = dataset
  const policy = blankPolicy(modelsOf(dataset), vocabulary, 1)
  const random = seededRandom(seed)
  await runEpochs(policy, examples, { ...scheduleFor(examples.length), random }, (example, rate) => {
    const forecasts = forecast(policy, example.input)
    const fromGroup = sampleGroup(example, forecasts, dataset, random)
    const slopes = flatSlopes(policy)
    for (const [index, { model, passed, cost }] of example.outcomes.entries()) {
      const { quality = 0, size = 1 } = forecasts[model] ?? {}
      slopes.quality[model] = GRPO_WEIGHT * (fromGroup[index] ?? 0) + Number(passed) - quality
      slopes.cost[model] = costSlope(cost, policy.models[model]?.cost ?? null, size)
    }
    sgdStep(policy, example.input, slopes, rate)
  })
  return policy
}
