// The policy as a distribution to sample groups from, and the gradient that a group's advantages give it.
import type { Weights } from '../core/preferences.ts'
import { type UtilityTerms, utility } from '../routing/router/options.ts'
import { sum } from '../scoring/statistics.ts'

const TEMPERATURE = 0.2

/** How far the policy may drift from the one that drew a choice before that choice stops pulling. */
const CLIP = 0.2

/** One policy serves every preference, so each group has its own. Most choices change at a low weight on cost. */
export function drawWeights(random: () => number): Weights {
  const thrift = random() * (random() < 0.5 ? 1 : 0.25)
  const haste = random() < 0.25 ? random() : 0
  return { outcome: 1 - thrift, cost: thrift * (1 - haste), latency: thrift * haste }
}

export function chancesOf(options: readonly UtilityTerms[], weights: Weights): number[] {
  const odds = options.map((option) => Math.exp(utility(option, weights) / TEMPERATURE))
  const total = sum(odds)
  return odds.map((odd) => odd / total)
}

export function drawIndex(chances: readonly number[], random: () => number): number {
  let left = random()
  for (const [index, chance] of chances.entries()) {
    left -= chance
    if (left < 0) return index
  }
  return chances.length - 1
}

export interface GrpoSample {
  chosen: number
  advantage: number
  /** The chance that it had when it was drawn, if the policy has changed since. */
  chanceThen?: number
}

/** The slope of GRPO's clipped objective in each option's log-odds, averaged over draws from these options. */
export function grpoSlopes(options: readonly UtilityTerms[], weights: Weights, draws: readonly GrpoSample[]): number[] {
  const chances = chancesOf(options, weights)
  const pulls = options.map(() => 0)
  for (const { chosen, advantage, chanceThen } of draws) {
    const ratio = chanceThen === undefined ? 1 : (chances[chosen] ?? 0) / chanceThen
    const clipped = advantage > 0 ? ratio > 1 + CLIP : ratio < 1 - CLIP
    if (!clipped) pulls[chosen] = (pulls[chosen] ?? 0) + (ratio * advantage) / draws.length
  }
  const total = sum(pulls)
  return options.map(({ quality }, index) => {
    const inLogit = (pulls[index] ?? 0) - total * (chances[index] ?? 0)
    return (inLogit * weights.outcome * quality * (1 - quality)) / TEMPERATURE
  })
}
