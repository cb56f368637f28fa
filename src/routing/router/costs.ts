// What each candidate is expected to cost on one turn, in nano-dollars, or null where nothing tells.
import { costOf } from '../../models/prices.ts'
import type { Price } from '../../scoring/call.ts'
import { quantile } from '../../scoring/statistics.ts'
import type { Prospect } from './options.ts'

const USUAL_OUTPUT_TOKENS = 300

export interface ExpectedCost {
  cost: number | null
  /** The same without any prompt cache. */
  cold: number | null
}

export function costByPrice(price: Price, inputTokens: number, written?: number | null, cachedInputTokens = 0): number {
  const outputTokens = written ?? USUAL_OUTPUT_TOKENS
  return costOf({ inputTokens, cachedInputTokens, cacheWriteTokens: 0, outputTokens, reasoningTokens: 0 }, price)
}

/** Its recorded cost, moved by any change of its price since. Null if that cannot be followed. */
function costByRecord({ candidate, trained }: Prospect, inputTokens: number, listed: number | null): number | null {
  if (!trained || trained.model.cost === null) return null
  const recorded = trained.model.cost * trained.size
  if (listed === null) return recorded
  const before = trained.model.price && costByPrice(trained.model.price, inputTokens, candidate.recent?.outputTokens)
  if (before === listed) return recorded
  return before && recorded > 0 ? (recorded * listed) / before : null
}

/**
 * Recorded costs come first, since they know how much a model writes. A candidate without any has its price, scaled by
 * how far the others' records stand from their prices, so that both kinds compare.
 */
export function expectedCosts(prospects: readonly Prospect[], inputTokens: number): ExpectedCost[] {
  const known = prospects.map((prospect) => {
    const { price, recent, cachedTokens } = prospect.candidate
    const outputTokens = recent?.outputTokens
    const listed = price && costByPrice(price, inputTokens, outputTokens)
    const warmth = price && listed ? costByPrice(price, inputTokens, outputTokens, cachedTokens) / listed : 1
    return { listed, warmth, recorded: costByRecord(prospect, inputTokens, listed) }
  })
  const ratios = known.flatMap(({ listed, recorded }) => (listed && recorded ? [recorded / listed] : []))
  const scale = quantile(Float64Array.from(ratios).sort(), 0.5) ?? 1
  return known.map(({ listed, warmth, recorded }) => {
    const cold = recorded ?? (listed === null ? null : listed * scale)
    return { cold, cost: cold === null ? null : cold * warmth }
  })
}
