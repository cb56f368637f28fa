// Where a policy has shown no gain, its predictions are noise, so its router ranks the models by their overall scores.
import type { Preferences, Weights } from '../../core/preferences.ts'
import { PRESET_WEIGHTS, weightsOf } from '../../core/preferences.ts'
import { EPSILON } from '../../scoring/statistics.ts'
import { type Forecast, logit, type Policy } from './policy.ts'
import { rankByUtility, type ScoredCandidate } from './ranking.ts'
import type { SingleModelScore } from './summary.ts'

/** Keeps the log-odds of a perfect or a zero score finite. */
const MIN_PROBABILITY = 1e-6

/** Forecasts that are the same for every request: each measured model's score, with its mean cost and latency. */
export function constantForecasts({ models }: Policy, singles: readonly SingleModelScore[]): Forecast[] {
  return singles.map(({ model: id, score }) => {
    const quality = Math.min(1 - MIN_PROBABILITY, Math.max(MIN_PROBABILITY, score))
    // A short live training can measure a model that none of its learning episodes chose.
    const model = models.find((one) => one.id === id) ?? { id, price: null, cost: null, latencyMs: null }
    return { model: { ...model, bias: logit(quality) }, quality, logOddsShift: 0, costFactor: 1 }
  })
}

/** `balanced` gives up no score here: on few tasks, a model that looks close to the best may be far from it. */
export function wantsBest(preferences: Preferences | undefined): boolean {
  return preferences === undefined || preferences === 'best' || preferences === 'balanced'
}

export function singleModelWeights(preferences: Preferences | undefined): Weights {
  return wantsBest(preferences) ? PRESET_WEIGHTS.best : weightsOf(preferences)
}

/** `within` puts the models that score that close to the best first, cheapest first. */
export function rankSingleModels(scored: ScoredCandidate[], preferences: Preferences | undefined): ScoredCandidate[] {
  if (typeof preferences !== 'object' || !('within' in preferences)) {
    return rankByUtility(scored, singleModelWeights(preferences))
  }
  const byScore = rankByUtility(scored, PRESET_WEIGHTS.best)
  const minScore = (byScore[0]?.quality ?? 0) - preferences.within - EPSILON
  const close = byScore.filter(({ quality }) => quality >= minScore)
  return [...rankByUtility(close, PRESET_WEIGHTS.cheapest), ...byScore.slice(close.length)]
}

export const isMeasured = ({ basis }: ScoredCandidate): boolean => basis === 'policy'
