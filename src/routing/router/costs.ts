// What each candidate is expected to cost on one turn, in nano-dollars, or null where nothing tells.

import type { Price } from '../../core/call.ts'
import { costOf } from '../../core/money.ts'
import { mean, quantile } from '../../scoring/statistics.ts'
import type { ScoredCandidate } from './options.ts'

const USUAL_OUTPUT_TOKENS = 300

/** How many times more, or less, than the usual a model is believed to write. */
const WORDINESS = 2

export interface ExpectedCost {
  cost: number | null
  /** The same without any prompt cache. */
  cold: number | null
}

export function costByPrice(
  price: Price,
  inputTokens: number,
  outputTokens = USUAL_OUTPUT_TOKENS,
  cachedInputTokens = 0,
): number {
  return costOf({ inputTokens, cachedInputTokens, cacheWriteTokens: 0, outputTokens, reasoningTokens: 0 }, price)
}

/**
 * How much each candidate is expected to write. Its latest calls had other prompts than the others', so it is held
 * near what they all write: a dear model must not pass for cheap because it was asked for short answers.
 */
function outputTokensOf(prospects: readonly ScoredCandidate[]): number[] {
  const written = prospects.map(({ candidate }) => candidate.recent?.outputTokens)
  const logarithms = written.flatMap((tokens) => (tokens ? [Math.log(tokens)] : []))
  const usual = logarithms.length > 0 ? Math.exp(mean(logarithms)) : USUAL_OUTPUT_TOKENS
  return written.map((tokens) => Math.min(usual * WORDINESS, Math.max(usual / WORDINESS, tokens || usual)))
}

/** Its recorded cost, moved by any change of its price since. Null if that cannot be followed. */
function costByRecord(
  { trained }: ScoredCandidate,
  listed: number | null,
  costAt: (price: Price) => number,
): number | null {
  if (!trained || trained.model.cost === null) return null
  const recorded = trained.model.cost * trained.size
  if (listed === null) return recorded
  const before = trained.model.price && costAt(trained.model.price)
  if (before === listed) return recorded
  return before && recorded > 0 ? (recorded * listed) / before : null
}

/**
 * Recorded costs come first, since they know how much a model writes. A candidate without any has its price, scaled by
 * how far the others' records stand from their prices, so that both kinds compare.
 */
export function expectedCosts(prospects: readonly ScoredCandidate[], inputTokens: number): ExpectedCost[] {
  const written = outputTokensOf(prospects)
  const known = prospects.map((prospect, index) => {
    const { price, cachedTokens } = prospect.candidate
    const costAt = (rates: Price, cached = 0): number => costByPrice(rates, inputTokens, written[index], cached)
    const listed = price && costAt(price)
    const warmth = price && listed ? costAt(price, cachedTokens) / listed : 1
    return { listed, warmth, recorded: costByRecord(prospect, listed, costAt) }
  })
  const ratios = known.flatMap(({ listed, recorded }) => (listed && recorded ? [recorded / listed] : []))
  const scale = quantile(Float64Array.from(ratios).sort(), 0.5) ?? 1
  return known.map(({ listed, warmth, recorded }) => {
    const cold = recorded ?? (listed === null ? null : listed * scale)
    return { cold, cost: cold === null ? null : cold * warmth }
  })
}
