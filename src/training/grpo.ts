// Group Relative Policy Optimisation: the softmax that groups are sampled from, and the gradient from their advantages.
import type { Weights } from '../core/preferences.ts'
import { type UtilityTerms, utility } from '../routing/router/ranking.ts'
import { sum } from '../scoring/statistics.ts'

const TEMPERATURE = 0.2

/** A sample gives no gradient once its importance ratio has moved this far from 1 in the direction of its advantage. */
const CLIP = 0.2

/** One policy serves all preferences, so each group gets random ones: mostly low weights on cost, where choices change. */
export function sampleWeights(random: () => number): Weights {
  const penaltyWeight = random() * (random() < 0.5 ? 1 : 0.25)
  const latencyShare = random() < 0.25 ? random() : 0
  return { outcome: 1 - penaltyWeight, cost: penaltyWeight * (1 - latencyShare), latency: penaltyWeight * latencyShare }
}

export function softmaxOfUtility(options: readonly UtilityTerms[], weights: Weights): number[] {
  const odds = options.map((option) => Math.exp(utility(option, weights) / TEMPERATURE))
  const total = sum(odds)
  return odds.map((odd) => odd / total)
}

export function sampleIndex(probabilities: readonly number[], random: () => number): number {
  let left = random()
  for (const [index, probability] of probabilities.entries()) {
    left -= probability
    if (left < 0) return index
  }
  return probabilities.length - 1
}

interface GrpoSample {
  chosen: number
  advantage: number
  /** Its probability when it was sampled, if the policy has changed since. */
  oldProbability?: number
}

/** The gradient of GRPO's clipped objective in each option's log-odds, averaged over the samples. */
export function grpoGradient(options: UtilityTerms[], weights: Weights, samples: GrpoSample[]): number[] {
  const probabilities = softmaxOfUtility(options, weights)
  const weighted = options.map(() => 0)
  for (const { chosen, advantage, oldProbability } of samples) {
    const ratio = oldProbability === undefined ? 1 : (probabilities[chosen] ?? 0) / oldProbability
    const clipped = advantage > 0 ? ratio > 1 + CLIP : ratio < 1 - CLIP
    if (!clipped) weighted[chosen] = (weighted[chosen] ?? 0) + (ratio * advantage) / samples.length
  }
  const total = sum(weighted)
  return options.map(({ quality }, index) => {
    const inSoftmaxLogit = (weighted[index] ?? 0) - total * (probabilities[index] ?? 0)
    return (inSoftmaxLogit * weights.outcome * quality * (1 - quality)) / TEMPERATURE
  })
}
