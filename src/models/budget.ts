import type { Call, Payer } from '../scoring/call.ts'
import { formatUsd, type Nano, toUsd } from '../scoring/money.ts'

export const KINDS = ['evaluation', 'job', 'key'] as const

export type AccountName = `${(typeof KINDS)[number]}:${string}`

/** The budget of a revoked key. Nothing fits in it, whereas a free model would in 0. */
export const REVOKED: Nano = -1

/** What an evaluation, a job or a key has spent, and may spend. */
export interface Account {
  name: AccountName
  budget: Nano | null
  spent: Nano
  calls: number
  unknownCalls: number
  /** The most that a call has been billed past its reservation since the budget was set. */
  overrun: Nano
}

export function accountNamesOf(payer: Payer): AccountName[] {
  return KINDS.flatMap((kind) => (payer[kind] === undefined ? [] : [`${kind}:${payer[kind]}` as const]))
}

export function emptyAccount(name: AccountName): Account {
  return { name, budget: null, spent: 0, calls: 0, unknownCalls: 0, overrun: 0 }
}

/** The sum of an account's known costs, which is unknown if it has calls and none of them has a cost. */
export function spentUsd({ spent, calls, unknownCalls }: Account): number | null {
  return calls > 0 && unknownCalls === calls ? null : toUsd(spent)
}

/** The account with a call added to it, or with a `sign` of -1 taken out again. */
export function charged(account: Account, { cost }: Call, sign: 1 | -1): Account {
  return {
    ...account,
    spent: account.spent + sign * (cost ?? 0),
    calls: account.calls + sign,
    unknownCalls: account.unknownCalls + (cost === null ? sign : 0),
  }
}

export type Ruling =
  { verdict: 'fits' } | { verdict: 'wait' } | { verdict: 'unpriced' } | { verdict: 'spent'; message: string }

/** Whether a call, whose `cost` is its worst case, may leave while the account's open calls could cost `open`. */
export function rule(account: Account, open: Nano[], { model, cost }: Call): Ruling {
  const { name, budget, spent, overrun } = account
  if (budget === null) return { verdict: 'fits' }
  if (budget === REVOKED)
    return { verdict: 'spent', message: 'The key that pays for it has been revoked. Go on with another key.' }
  if (cost === null) return { verdict: 'unpriced' }
  const [kind] = name.split(':')
  const usd = (nano: Nano): string => formatUsd(toUsd(nano))

  // A key serves an application, which one surcharge should not cut off: its calls reserve that much more instead.
  if (overrun > 0 && kind !== 'key') {
    const message =
      `A provider billed ${usd(overrun)} more than a call's worst case, so the ${kind}'s budget of ${usd(budget)} ` +
      `is no longer sure to hold. ${usd(spent)} is spent. Check the model's price, then set budgetUsd again to go on.`
    return { verdict: 'spent', message }
  }
  const worstCase = cost + overrun
  if (spent + worstCase > budget) {
    const message =
      `The ${kind}'s budget of ${usd(budget)} has ${usd(Math.max(0, budget - spent))} left, and the next call to ` +
      `"${model}" could cost ${usd(worstCase)}. Raise budgetUsd, or use a lower output cap.`
    return { verdict: 'spent', message }
  }
  const reserved = open.reduce((sum, amount) => sum + amount + overrun, 0)
  return { verdict: spent + reserved + worstCase <= budget ? 'fits' : 'wait' }
}
