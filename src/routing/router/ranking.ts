// Scores each candidate on quality, cost and latency, and ranks the candidates under a set of weights.
import type { Price } from '../../core/call.ts'
import { sharesOf, type UtilityTerms } from '../../scoring/utility.ts'
import type { TrackRecord } from '../../store/track-records.ts'
import { expectedCosts } from './costs.ts'
import { type Forecast, logit, sigmoid } from './policy.ts'

export { rankByUtility, sharesOf, type UtilityTerms, utility } from '../../scoring/utility.ts'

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
