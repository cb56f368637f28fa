import type { Counts, Tally } from '../src/core/episode-result.ts'
import type { Totals } from './snapshot.ts'

/** Names can be a model's own inventions, so only so many are kept. */
const MAX_NAMES = 1000

/** Without a prototype, so that a tool called `constructor` counts like any other. */
const noCounts = (): Counts => Object.create(null)

export function emptyTotals(): Totals {
  return {
    toolCalls: noCounts(),
    failedCalls: 0,
    answeredBy: noCounts(),
    callsBy: noCounts(),
    costBy: noCounts(),
    repairs: noCounts(),
    warnings: noCounts(),
  }
}

function add(sums: Counts, amounts: [name: string, amount: number][]): void {
  for (const [name, amount] of amounts) {
    if (name in sums || Object.keys(sums).length < MAX_NAMES) sums[name] = (sums[name] ?? 0) + amount
  }
}

export function addTally(totals: Totals, tally: Tally): void {
  for (const name of ['toolCalls', 'answeredBy', 'callsBy', 'costBy', 'repairs'] as const) {
    add(totals[name], Object.entries(tally[name] ?? {}))
  }
  add(
    totals.warnings,
    (tally.warnings ?? []).map((warning) => [warning, 1]),
  )
  totals.failedCalls += tally.failedCalls ?? 0
}
