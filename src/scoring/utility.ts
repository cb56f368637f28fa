// The rule by which a router ranks its models under a set of weights. A report's sliders use it too.

import type { Weights } from '../core/preferences.ts'
import { EPSILON } from './statistics.ts'

/** The shares are of what the most expensive and the slowest candidate take for a whole task. */
export interface UtilityTerms {
  id: string
  quality: number
  costShare: number
  latencyShare: number
  /** This decision's share of its task. */
  turnShare: number
}

/** Each value over the largest. An unknown one counts as the largest, so that it never looks free or instant. */
export function sharesOf(values: readonly (number | null)[], among = values): number[] {
  const largest = Math.max(0, ...among.map((value) => value ?? 0))
  return values.map((value) => (value === null ? 1 : largest && value / largest))
}

/** It is linear in the weights, so only their ratios matter, and more weight on cost never picks a costlier candidate. */
export function utility(terms: UtilityTerms, { outcome, cost, latency, tools }: Weights): number {
  const bonus = tools && Object.hasOwn(tools, terms.id) ? (tools[terms.id] ?? 0) : 0
  return outcome * terms.quality - cost * terms.costShare - latency * terms.latencyShare + bonus * terms.turnShare
}

/**
 * Above this ratio of cost to outcome, a small step changes so few choices that one long answer from a cheaper model
 * could make spend rise. So the ratio is rounded to a power of two, and each step changes many choices at once.
 */
const MAX_EXACT_RATIO = 0.25

function quantizeCostRatio(weights: Weights): Weights {
  const ratio = weights.cost / weights.outcome
  if (!(ratio > MAX_EXACT_RATIO && Number.isFinite(ratio))) return weights
  return { ...weights, cost: weights.outcome * 2 ** Math.round(Math.log2(ratio)) }
}

/** Best first. A tie goes to the higher quality, and then to the lower cost. */
export function rankByUtility<Terms extends UtilityTerms>(candidates: readonly Terms[], asked: Weights): Terms[] {
  const weights = quantizeCostRatio(asked)
  const byQuality = (a: Terms, b: Terms): number =>
    Math.abs(b.quality - a.quality) < EPSILON ? 0 : b.quality - a.quality
  return candidates.toSorted(
    (a, b) => utility(b, weights) - utility(a, weights) || byQuality(a, b) || a.costShare - b.costShare,
  )
}
