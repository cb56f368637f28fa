import { formatUsd, toUsd } from '../../core/money.ts'
import type { Weights } from '../../core/preferences.ts'
import type { Option } from './options.ts'

interface RankedDecision {
  version: number | undefined
  /** Where the policy has shown no gain, if that is why it was not used. */
  noGain?: string
  ranking: readonly Option[]
  weights: Weights
  exclusions: readonly { id: string; why: string }[]
}

function outlook({ basis, quality, candidate: { results } }: Option): string {
  if (basis === 'policy') return `${Math.round(100 * quality)}% likely right`
  return basis === 'results' && results ? `passed ${results.passed} of ${results.graded}` : 'no results yet'
}

function describe(option: Option): string {
  const { id, cost, latencyMs, candidate } = option
  const bill = cost === null ? 'cost unknown' : `about ${formatUsd(toUsd(cost))}`
  const facts = [
    outlook(option),
    candidate.cachedTokens ? `${bill} with its prompt cache` : bill,
    ...(latencyMs === null ? [] : [`${Math.round(latencyMs)} ms`]),
  ]
  return `${id} (${facts.join(', ')})`
}

function listWeights({ outcome, cost, latency, tools }: Weights): string {
  const named = [...Object.entries({ outcome, cost, latency }), ...Object.entries(tools ?? {})]
  const shown = named.filter(([, weight]) => weight > 0).map(([name, weight]) => `${name} ${Number(weight.toFixed(3))}`)
  return shown.slice(0, 8).join(', ') || 'none'
}

function chooserOf({ version, noGain }: RankedDecision): string {
  if (version === undefined) return 'Still untrained, it went by prices and results, and'
  return noGain
    ? `Policy ${version} has shown no gain ${noGain}, so it went by each model's score alone, and`
    : `Policy ${version}`
}

export function explainChoice(made: RankedDecision): string {
  const { ranking, weights, exclusions } = made
  const chooser = chooserOf(made)
  const choice = ranking.slice(0, 2).map(describe).join(' over ')
  const ruledOut = exclusions.map(({ id, why }) => `${id} ${why}`).join('; ')
  return `${chooser} chose ${choice}. Weights: ${listWeights(weights)}.${ruledOut && ` Ruled out: ${ruledOut}.`}`
}
