import type { Call, Usage } from '../../core/call.ts'
import { sumCosts, toUsd } from '../../core/money.ts'

export interface RequestUsage {
  /** Of the calls that were used, or null if none of them reported any. */
  tokens: Required<Usage> | null
  /** In USD, failed attempts included. */
  cost: number | null
  /** Whether the tokens are one call's, so that its server's further counts still hold. */
  isOneCall: boolean
}

export function usageOf(calls: readonly Call[]): RequestUsage {
  const cost = toUsd(sumCosts(calls.map((call) => call.cost)))
  const answered = calls.filter(({ status }) => status === 'ok')
  // A reply that was set aside for a higher cap is used after all, if the second attempt cannot be made.
  const used = (answered.length > 0 ? answered : calls.slice(0, 1)).flatMap(({ usage }) => usage ?? [])
  const sum = (count: keyof Usage): number => used.reduce((total, usage) => total + (usage[count] ?? 0), 0)
  const tokens = {
    inputTokens: sum('inputTokens'),
    cachedInputTokens: sum('cachedInputTokens'),
    cacheWriteTokens: sum('cacheWriteTokens'),
    cacheWrite1hTokens: sum('cacheWrite1hTokens'),
    outputTokens: sum('outputTokens'),
    reasoningTokens: sum('reasoningTokens'),
  }
  return { tokens: used.length > 0 ? tokens : null, cost, isOneCall: used.length === 1 }
}
