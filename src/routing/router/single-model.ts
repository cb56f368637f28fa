// Where a policy has shown no gain, what it reads in a request is noise. Its router goes by how each model did alone.
import type { Preferences, Weights } from '../../core/preferences.ts'
import { PRESET_WEIGHTS, weightsOf } from '../../core/presets.ts'
import { EPSILON } from '../../scoring/statistics.ts'
import { type Option, type RoutingInput, rank } from './options.ts'
import { logit, type Policy } from './policy.ts'
import type { Single } from './summary.ts'

/** Keeps the log-odds of a perfect or a zero score finite. */
const EDGE = 1e-6

/** A reading that is the same for every request: each model's score alone, with its recorded cost and latency. */
export function flatReading({ models }: Policy, singles: readonly Single[]): RoutingInput['reading'] {
  const measured = models.flatMap((model) => {
    const single = singles.find((one) => one.model === model.id)
    return single ? [{ ...model, bias: logit(Math.min(1 - EDGE, Math.max(EDGE, single.score))) }] : []
  })
  const vocabulary = { features: new Uint32Array(), emphasis: new Float32Array() }
  return {
    policy: { models: measured, steps: 1, vocabulary, weights: new Float32Array() },
    input: { places: new Uint16Array(), scale: 0 },
  }
}

/** `balanced` gives up no score here: on few tasks, a model that looks close to the best may be far from it. */
export function wantsBest(preferences: Preferences | undefined): boolean {
  return preferences === undefined || preferences === 'best' || preferences === 'balanced'
}

/** Ranks options from a flat reading. `within` puts the models that close to the best first, cheapest first. */
export function rankSingles(
  options: readonly Option[],
  preferences: Preferences | undefined,
): { ranking: Option[]; weights: Weights } {
  if (typeof preferences !== 'object' || !('within' in preferences)) {
    const weights = wantsBest(preferences) ? PRESET_WEIGHTS.best : weightsOf(preferences)
    return { ranking: rank(options, weights), weights }
  }
  const byScore = rank(options, PRESET_WEIGHTS.best)
  const least = (byScore[0]?.quality ?? 0) - preferences.within - EPSILON
  const close = rank(
    byScore.filter(({ quality }) => quality >= least),
    PRESET_WEIGHTS.cheapest,
  )
  return { ranking: [...close, ...byScore.slice(close.length)], weights: weightsOf(preferences) }
}
