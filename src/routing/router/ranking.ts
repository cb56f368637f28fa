// Scores each candidate on quality, cost and latency, and ranks the candidates under a set of weights.
import type { Price } from '../../core/call.ts'
import type { Weights } from '../../core/preferences.ts'
import { EPSILON } from '../../scoring/statistics.ts'
import type { TrackRecord } from '../../store/track-records.ts'
import { expectedCosts } from './costs.ts'
import { type Forecast, logit, sigmoid } from './policy.ts'

/** A model that a router may choose, as it stands now. */
export interface Candidate {
  id: string
  price: Price | null
  recent?: TrackRecord['recent']
  /** How much of this prompt it has read before, and so has in its cache. */
  cachedTokens?: number
  /** Its graded episodes. */
  results?: { passed: number; graded: number } | undefined
}

/** The shares are of what the most expensive and the slowest candidate take for a whole task. */
export interface UtilityTerms {
  id: string
  quality: number
  costShare: number
  latencyShare: number
  /** This decision's share of its task. */
  turnShare: number
}

export interface ScoredCandidate extends UtilityTerms {
  /** Where `quality` comes from. */
  basis: 'policy' | 'results' | 'guess'
  candidate: Candidate
  cost: number | null
  latencyMs: number | null
}

/** A prior estimate weighs as much as this many episodes or calls. */
const PRIOR_WEIGHT = 2

/** Without any results, a more expensive model is assumed to be better, with steeply diminishing returns. */
function qualityByPrice(costShare: number): number {
  return 0.5 + 0.3 * costShare ** 0.25
}

/** Each value over the largest. An unknown one counts as the largest, so that it never looks free or instant. */
export function sharesOf(values: readonly (number | null)[], among = values): number[] {
  const largest = Math.max(0, ...among.map((value) => value ?? 0))
  return values.map((value) => (value === null ? 1 : largest && value / largest))
}

/**
 * The quality of a candidate that the policy was not trained on: its own pass rate, with the weakest trained model as
 * the prior. This turn shifts its log-odds as it does those of the trained model that is nearest in strength.
 */
function untrainedQuality({ results }: Candidate, guess: number, forecasts: Forecast[], steps: number): number {
  const prior = forecasts.length > 0 ? Math.min(...forecasts.map(({ model }) => sigmoid(model.bias) ** steps)) : guess
  const rate = ((results?.passed ?? 0) + PRIOR_WEIGHT * prior) / ((results?.graded ?? 0) + PRIOR_WEIGHT)
  const bias = logit(rate ** (1 / steps))
  const [nearest] = forecasts.toSorted((a, b) => Math.abs(a.model.bias - bias) - Math.abs(b.model.bias - bias))
  return sigmoid(bias + (nearest?.logOddsShift ?? 0))
}

function expectedLatency({ recent }: Candidate, forecast: Forecast | undefined): number | null {
  const recorded = forecast?.model.latencyMs ?? null
  if (!recent || recorded === null) return recent?.latencyMs ?? recorded
  return (recent.latencyMs * recent.calls + recorded * PRIOR_WEIGHT) / (recent.calls + PRIOR_WEIGHT)
}

/** `forecasts` and `steps` are a trained router's. */
export function scoreCandidates(
  candidates: readonly Candidate[],
  inputTokens: number,
  forecasts: Forecast[] = [],
  steps = 1,
): ScoredCandidate[] {
  const ownForecasts = candidates.map(({ id }) => forecasts.find(({ model }) => model.id === id))
  const { cached, uncached } = expectedCosts(candidates, ownForecasts, inputTokens)
  const [uncachedShares, costShares] = [sharesOf(uncached), sharesOf(cached, uncached)]
  const latencies = candidates.map((candidate, index) => expectedLatency(candidate, ownForecasts[index]))
  // Until something has been timed, a cheaper model is assumed to be faster.
  const latencyShares = latencies.some((latency) => latency !== null) ? sharesOf(latencies) : uncachedShares
  const turnShare = 1 / steps
  // How large this turn is beside an average one is read from the most expensive model in training.
  const turnSize = forecasts.toSorted((a, b) => (b.model.cost ?? 0) - (a.model.cost ?? 0))[0]?.costFactor ?? 1

  return candidates.map((candidate, index) => {
    const guess = qualityByPrice(uncachedShares[index] ?? 1)
    return {
      id: candidate.id,
      candidate,
      basis: (ownForecasts[index] && 'policy') ?? (candidate.results?.graded ? 'results' : 'guess'),
      quality: ownForecasts[index]?.quality ?? untrainedQuality(candidate, guess, forecasts, steps),
      cost: cached[index] ?? null,
      latencyMs: latencies[index] ?? null,
      costShare: (costShares[index] ?? 1) * turnSize * turnShare,
      latencyShare: (latencyShares[index] ?? 1) * turnShare,
      turnShare,
    }
  })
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
