// Fits a policy to groups of whole episodes in which each turn went to a sampled model. An episode passes only if every
// turn goes right, so a failure is shared out among its turns, most of it to those that were likeliest to go wrong.

import { yieldPeriodically } from '../core/concurrency.ts'
import type { Weights } from '../core/preferences.ts'
import { seededRandom } from '../core/random.ts'
import type { View } from '../routing/router/features.ts'
import type { Candidate, UtilityTerms } from '../routing/router/options.ts'
import { forecast, logit, type Policy, type TrainedModel } from '../routing/router/policy.ts'
import { encode, FeatureCount, type Input, type Vocabulary } from '../routing/router/vocabulary.ts'
import { scoreGroup } from '../scoring/reward.ts'
import { mean, sum } from '../scoring/statistics.ts'
import { meanOfKnown } from './fit-recorded.ts'
import { grpoSlopes } from './grpo.ts'
import { blankPolicy, costSlope, flatSlopes, mostFeaturesFor, runEpochs, type SgdSchedule, sgdStep } from './learner.ts'

const GRPO_WEIGHT = 0.15

/** Failures are rare and need large steps, which would throw the costs about. */
const COST_WEIGHT = 0.25

const SCHEDULE: SgdSchedule = { epochs: 20, rate: 1.2, decay: 0.02 }

export interface PlayedTurn {
  view: View
  /** The candidates that were allowed, as they stood at that turn. */
  options: UtilityTerms[]
  chosen: string
  /** The chance with which it was drawn. */
  chance: number
  /** Without any prompt cache, which a decision counts separately. */
  cost: number | null
  latencyMs: number
}

export interface PlayedEpisode {
  passed: boolean
  /** False if it ran out of turns, money or tokens: it counts in its group's rewards, and takes no GRPO step. */
  answered: boolean
  turns: PlayedTurn[]
}

/** The rollouts of one task under one set of preferences. */
export interface Group {
  weights: Weights
  episodes: PlayedEpisode[]
}

interface Lesson {
  passed: boolean
  weights: Weights
  advantage: number
  turns: (PlayedTurn & { input: Input })[]
}

function lessonsOf({ weights, episodes }: Group, vocabulary: Vocabulary): Lesson[] {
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
    turns: turns.map((turn) => ({ ...turn, input: encode(vocabulary, turn.view) })),
  }))
}

function modelsOf(candidates: readonly Candidate[], episodes: readonly PlayedEpisode[], steps: number): TrainedModel[] {
  const rate = (episodes.filter(({ passed }) => passed).length + 1) / (episodes.length + 2)
  const turns = episodes.flatMap((episode) => episode.turns)
  return candidates.flatMap(({ id, price }) => {
    const own = turns.filter(({ chosen }) => chosen === id)
    if (own.length === 0) return []
    const cost = meanOfKnown(own.map((turn) => turn.cost))
    return [{ id, price, bias: logit(rate ** (1 / steps)), cost, latencyMs: mean(own.map((turn) => turn.latencyMs)) }]
  })
}

function study(policy: Policy, { passed, weights, advantage, turns }: Lesson, rate: number): void {
  const placeOf = (id: string): number => policy.models.findIndex((model) => model.id === id)
  const seen = turns.map((turn) => ({ turn, model: placeOf(turn.chosen), forecasts: forecast(policy, turn.input) }))
  const allRight = seen.reduce((chance, { model, forecasts }) => chance * (forecasts[model]?.quality ?? 1), 1)
  const surprise = passed ? 1 : -allRight / Math.max(1e-9, 1 - allRight)

  for (const { turn, model, forecasts } of seen) {
    const options = turn.options.map((terms) => ({
      ...terms,
      quality: forecasts[placeOf(terms.id)]?.quality ?? terms.quality,
    }))
    const chosen = options.findIndex(({ id }) => id === turn.chosen)
    const fromGroup = grpoSlopes(options, weights, [{ chosen, advantage, chanceThen: turn.chance }])
    const { quality = 1, size = 1 } = forecasts[model] ?? {}
    const slopes = flatSlopes(policy)
    slopes.quality = policy.models.map(({ id }, index) => {
      const grpo = GRPO_WEIGHT * (fromGroup[options.findIndex((option) => option.id === id)] ?? 0)
      return grpo + (index === model ? surprise * (1 - quality) : 0)
    })
    slopes.cost[model] = costSlope(turn.cost, policy.models[model]?.cost ?? null, size) * COST_WEIGHT
    sgdStep(policy, turn.input, slopes, rate)
  }
}

export async function fitRollouts(
  candidates: readonly Candidate[],
  groups: readonly Group[],
  seed: number,
): Promise<Policy> {
  const episodes = groups.flatMap((group) => group.episodes)
  const count = new FeatureCount()
  for (const [index, { view }] of episodes.flatMap(({ turns }) => turns).entries()) {
    await yieldPeriodically(index)
    count.add(view)
  }
  const vocabulary = count.toVocabulary(mostFeaturesFor(candidates.length))
  const steps = Math.max(1, mean(episodes.map(({ turns }) => turns.length)))
  const policy = blankPolicy(modelsOf(candidates, episodes, steps), vocabulary, steps)
  const lessons: Lesson[] = []
  for (const [index, group] of groups.entries()) {
    await yieldPeriodically(index, steps * group.episodes.length)
    lessons.push(...lessonsOf(group, vocabulary))
  }
  await runEpochs(policy, lessons, { ...SCHEDULE, random: seededRandom(seed) }, (lesson, rate) =>
    study(policy, lesson, rate),
  )
  return policy
}
