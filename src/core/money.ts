import type { AdvisorCharge, Price, Usage } from './call.ts'

/** Money inside Rostrum: whole billionths of a dollar. */
export type Nano = number

const NANO_PER_USD = 1e9

export function toNano(usd: number): Nano {
  return Math.round(usd * NANO_PER_USD)
}

export function toUsd(nano: Nano): number
export function toUsd(nano: Nano | null): number | null
export function toUsd(nano: Nano | null): number | null {
  return nano === null ? null : nano / NANO_PER_USD
}

/** The sum of some costs, which is unknown as soon as one of them is. */
export function sumCosts(costs: Iterable<Nano | null>): Nano | null {
  let sum = 0
  for (const cost of costs) {
    if (cost === null) return null
    sum += cost
  }
  return sum
}

const cents = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' })
const fractions = new Intl.NumberFormat('en-US', { minimumSignificantDigits: 2, maximumSignificantDigits: 3 })

/** Dollars for people: cents from $0.10 up, three significant digits below, and never 0 for unknown. */
export function formatUsd(usd: number | null): string {
  if (usd === null) return 'unknown'
  if (usd === 0) return '$0'
  return usd >= 0.1 ? cents.format(usd) : `$${fractions.format(usd)}`
}

/** A rate of one dollar for a million tokens is this many nano-dollars a token. */
export const NANO_PER_TOKEN = 1000

export function cacheWrite1hRate(price: Price): number {
  return price.cacheWrite1h ?? 2 * price.input
}

function microUsdOf(usage: Usage, price: Price): number {
  const fresh = Math.max(0, usage.inputTokens - usage.cachedInputTokens - usage.cacheWriteTokens)
  const writtenForAnHour = Math.min(usage.cacheWrite1hTokens ?? 0, usage.cacheWriteTokens)
  return (
    fresh * price.input +
    usage.cachedInputTokens * (price.cachedInput ?? price.input) +
    (usage.cacheWriteTokens - writtenForAnHour) * (price.cacheWrite ?? price.input) +
    writtenForAnHour * cacheWrite1hRate(price) +
    usage.outputTokens * price.output
  )
}

export function costOf(usage: Usage, price: Price, advisors: readonly AdvisorCharge[] = []): Nano {
  const advice = advisors.reduce((sum, advisor) => sum + microUsdOf(advisor.usage, advisor.price), 0)
  return Math.round((microUsdOf(usage, price) + advice) * NANO_PER_TOKEN)
}

/** The days or months, in UTC, after which a key's budget starts again. */
export const BUDGET_PERIODS = ['day', 'month'] as const
export type BudgetPeriod = (typeof BUDGET_PERIODS)[number]
