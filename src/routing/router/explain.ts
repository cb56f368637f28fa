// The reason that is given for a routing decision.

import { formatUsd, toUsd } from '../../core/money.ts'
import type { Weights } from '../../core/preferences.ts'
import { formatRate } from '../../core/rates.ts'
import type { Exclusion } from '../constraints.ts'
import type { ScoredCandidate } from './ranking.ts'

export interface Ranking {
  /** The start of the reason's sentence, which says what the ranking rests on. */
  subject: string
  ranked: ScoredCandidate[]
  weights: Weights
}

function describeQuality({ basis, quality, candidate: { results } }: ScoredCandidate): string {
  if (basis === 'policy') return `${formatRate(quality)}% likely right`
  return basis === 'results' && results ? `passed ${results.passed} of ${results.graded}` : 'no results yet'
}

function describeCandidate(scored: ScoredCandidate): string {
  const { id, cost, latencyMs, candidate } = scored
  const price = cost === null ? 'cost unknown' : `about ${formatUsd(toUsd(cost))}`
  const facts = [
    describeQuality(scored),
    candidate.cachedTokens ? `${price} with its prompt cache` : price,
    ...(latencyMs === null ? [] : [`${Math.round(latencyMs)} ms`]),
  ]
  return `${id} (${facts.join(', ')})`
}

function listWeights({ outcome, cost, latency, tools }: Weights): string {
  const named = [...Object.entries({ outcome, cost, latency }), ...Object.entries(tools ?? {})]
  const shown = named.filter(([, weight]) => weight > 0).map(([name, weight]) => `${name} ${Number(weight.toFixed(3))}`)
  return shown.slice(0, 8).join(', ') || 'none'
}

export function explainRanking({ subject, ranked, weights }: Ranking, exclusions: readonly Exclusion[]): string {
  const choice = ranked.slice(0, 2).map(describeCandidate).join(' over ')
  const ruledOut = exclusions.map(({ id, why }) => `${id} ${why}`).join('; ')
  return `${subject} chose ${choice}. Weights: ${listWeights(weights)}.${ruledOut && ` Ruled out: ${ruledOut}.`}`
}
