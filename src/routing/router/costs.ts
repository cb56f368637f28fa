// What each candidate is expected to cost on one turn, in nano-dollars. An unknown cost is null.

import type { Price, Usage } from '../../core/call.ts'
import { costOf } from '../../core/money.ts'
import { mean, quantile } from '../../scoring/statistics.ts'
import type { Forecast } from './policy.ts'
import type { Candidate } from './ranking.ts'

const TYPICAL_USAGE = { cachedInputTokens: 0, cacheWriteTokens: 0, outputTokens: 300, reasoningTokens: 0 }

/** A candidate's expected output length stays within this factor of the candidates' geometric mean. */
const MAX_OUTPUT_RATIO = 2

/** The cost of a call at this price, with a typical reply and no cache unless `usage` says otherwise. */
export function costByPrice(price: Price, inputTokens: number, usage?: Partial<Usage>): number {
  return costOf({ ...TYPICAL_USAGE, inputTokens, ...usage }, price)
}

/**
 * Each candidate's latest calls had different prompts, so their lengths are clamped. Otherwise an expensive model would
 * look cheap because it was asked for short answers.
 */
function expectedOutputTokens(candidates: readonly Candidate[]): number[] {
  const written = candidates.map(({ recent }) => recent?.outputTokens)
  const logarithms = written.flatMap((tokens) => (tokens ? [Math.log(tokens)] : []))
  const usual = logarithms.length > 0 ? Math.exp(mean(logarithms)) : TYPICAL_USAGE.outputTokens
  const [low, high] = [usual / MAX_OUTPUT_RATIO, usual * MAX_OUTPUT_RATIO]
  return written.map((tokens) => Math.min(high, Math.max(low, tokens || usual)))
}

/** The cost that the policy predicts, scaled by any change of price since. Null if the old price was unknown or 0. */
function predictedCost(
  forecast: Forecast | undefined,
  listed: number | null,
  costAt: (price: Price) => number,
): number | null {
  if (!forecast || forecast.model.cost === null) return null
  const predicted = forecast.model.cost * forecast.costFactor
  const listedThen = forecast.model.price && costAt(forecast.model.price)
  if (listed === null || listedThen === listed) return predicted
  return listedThen && predicted > 0 ? (predicted * listed) / listedThen : null
}

/**
 * Predicted costs are preferred, since they reflect how much a model writes. A candidate without one gets its list
 * price, scaled by the others' median ratio of predicted cost to list price, so that the two kinds compare.
 */
export function expectedCosts(
  candidates: readonly Candidate[],
  forecasts: readonly (Forecast | undefined)[],
  inputTokens: number,
): { cached: (number | null)[]; uncached: (number | null)[] } {
  const outputTokens = expectedOutputTokens(candidates)
  const known = candidates.map(({ price, cachedTokens }, index) => {
    const costAt = (rates: Price, cachedInputTokens = 0): number =>
      costByPrice(rates, inputTokens, { outputTokens: outputTokens[index] ?? 0, cachedInputTokens })
    const listed = price && costAt(price)
    const cacheFactor = price && listed ? costAt(price, cachedTokens) / listed : 1
    return { listed, cacheFactor, predicted: predictedCost(forecasts[index], listed, costAt) }
  })
  const ratios = known.flatMap(({ listed, predicted }) => (listed && predicted ? [predicted / listed] : []))
  const scale = quantile(Float64Array.from(ratios).sort(), 0.5) ?? 1
  const uncached = known.map(({ listed, predicted }) => predicted ?? (listed && listed * scale))
  return { uncached, cached: uncached.map((cost, index) => cost && cost * (known[index]?.cacheFactor ?? 1)) }
}
