// Fits a policy to groups of whole episodes in which each turn went to a sampled model. An episode passes only if every
// turn goes right, so the likelihood blames a failure mostly on the turns that were likeliest to go wrong.

import { yieldPeriodically } from '../../core/concurrency.ts'
import type { Weights } from '../../core/preferences.ts'
import { seededRandom } from '../../core/random.ts'
import type { ConversationView } from '../../routing/router/features.ts'
import { forecast, logit, type Policy, type TrainedModel } from '../../routing/router/policy.ts'
import type { Candidate, UtilityTerms } from '../../routing/router/ranking.ts'
import { FeatureCounter, type FeatureVector, type Vocabulary, vectorize } from '../../routing/router/vocabulary.ts'
import { scoreGroup } from '../../scoring/reward.ts'
import { mean, sum } from '../../scoring/statistics.ts'
import { grpoGradient } from '../grpo.ts'
import { costGradient, initialPolicy, maxFeaturesFor, meanOfKnown, runEpochs, sgdStep, zeroGradient } from '../sgd.ts'
import type { TrainingInput } from '../types.ts'

const GRPO_WEIGHT = 0.15

/** Failures are rare and need a high learning rate, at which the cost weights would be unstable. */
const COST_WEIGHT = 0.25

const SCHEDULE = { epochs: 20, rate: 1.2, decay: 0.02 }

export interface TrainingTurn {
  view: ConversationView
  /** The candidates that were allowed, as they stood at that turn. */
  options: UtilityTerms[]
  chosen: string
  /** The probability with which it was sampled. */
  chance: number
  /** Without any prompt cache, which a decision counts separately. */
  cost: number | null
  latencyMs: number
}

export interface TrainingEpisode {
  passed: boolean
  /** False if it ran out of turns, money or tokens: it counts in its group's rewards, but gives no GRPO gradient. */
  answered: boolean
  turns: TrainingTurn[]
}

/** The rollouts of one task under one set of preferences. */
export interface RolloutGroup {
  weights: Weights
  episodes: TrainingEpisode[]
}

interface EpisodeExample {
  passed: boolean
  weights: Weights
  advantage: number
  turns: (TrainingTurn & { input: FeatureVector })[]
}

function examplesOf({ weights, episodes }: RolloutGroup, vocabulary: Vocabulary): EpisodeExample[] {
  const rollouts = episodes.map(({ passed, turns }) => ({
    passed,
    cost: sum(turns.map(({ cost }) => cost ?? 0)),
    latency: sum(turns.map(({ latencyMs }) => latencyMs)),
  }))
  const { advantages, keep } = scoreGroup(rollouts, weights)
  return episodes.map(({ passed, answered, turns }, index) => ({
    passed,
    weights,
    advantage: keep && answered ? (advantages[index] ?? 0) : 0,
    turns: turns.map((turn) => ({ ...turn, input: vectorize(vocabulary, turn.view) })),
  }))
}

function initialModels(candidates: Candidate[], episodes: TrainingEpisode[], steps: number): TrainedModel[] {
  const rate = (episodes.filter(({ passed }) => passed).length + 1) / (episodes.length + 2)
  const turns = episodes.flatMap((episode) => episode.turns)
  return candidates.flatMap(({ id, price }) => {
    const own = turns.filter(({ chosen }) => chosen === id)
    if (own.length === 0) return []
    const cost = meanOfKnown(own.map((turn) => turn.cost))
    return [{ id, price, bias: logit(rate ** (1 / steps)), cost, latencyMs: mean(own.map((turn) => turn.latencyMs)) }]
  })
}

function stepOnEpisode(policy: Policy, { passed, weights, advantage, turns }: EpisodeExample, rate: number): void {
  const indexOf = (id: string): number => policy.models.findIndex((model) => model.id === id)
  const forecastsByTurn = turns.map(({ input }) => forecast(policy, input))
  const qualities = turns.map(({ chosen }, index) => forecastsByTurn[index]?.[indexOf(chosen)]?.quality ?? 1)
  const passProbability = qualities.reduce((product, quality) => product * quality, 1)
  const likelihoodFactor = passed ? 1 : -passProbability / Math.max(1e-9, 1 - passProbability)

  for (const [position, turn] of turns.entries()) {
    const model = indexOf(turn.chosen)
    const forecasts = forecastsByTurn[position] ?? []
    const options = turn.options.map((one) => ({ ...one, quality: forecasts[indexOf(one.id)]?.quality ?? one.quality }))
    const chosen = options.findIndex(({ id }) => id === turn.chosen)
    const grpoTerms = grpoGradient(options, weights, [{ chosen, advantage, oldProbability: turn.chance }])
    const { quality = 1, costFactor = 1 } = forecasts[model] ?? {}
    const gradient = zeroGradient(policy)
    gradient.quality = policy.models.map(({ id }, index) => {
      const grpo = GRPO_WEIGHT * (grpoTerms[options.findIndex((option) => option.id === id)] ?? 0)
      return grpo + (index === model ? likelihoodFactor * (1 - quality) : 0)
    })
    gradient.cost[model] = costGradient(turn.cost, policy.models[model]?.cost ?? null, costFactor) * COST_WEIGHT
    sgdStep(policy, turn.input, gradient, rate)
  }
}

export async function fitRollouts({ candidates, seed }: TrainingInput, groups: RolloutGroup[]): Promise<Policy> {
  const episodes = groups.flatMap((group) => group.episodes)
  const counter = new FeatureCounter()
  for (const [index, { view }] of episodes.flatMap(({ turns }) => turns).entries()) {
    await yieldPeriodically(index)
    counter.add(view)
  }
  const vocabulary = counter.toVocabulary(maxFeaturesFor(candidates.length))
  const steps = Math.max(1, mean(episodes.map(({ turns }) => turns.length)))
  const policy = initialPolicy(initialModels(candidates, episodes, steps), vocabulary, steps)
  const examples: EpisodeExample[] = []
  for (const [index, group] of groups.entries()) {
    await yieldPeriodically(index, steps * group.episodes.length)
    examples.push(...examplesOf(group, vocabulary))
  }
  const schedule = { ...SCHEDULE, random: seededRandom(seed) }
  await runEpochs(policy, examples, schedule, (example, rate) => stepOnEpisode(policy, example, rate))
  return policy
}
