import type { Call, Payer } from '../core/call.ts'
import { costOf, formatUsd, type Nano, toUsd } from '../core/money.ts'
import type { Extras } from './extras.ts'
import { describeUnbounded } from './extras.ts'

export const ACCOUNT_KINDS = ['evaluation', 'job', 'key'] as const

export type AccountName = `${(typeof ACCOUNT_KINDS)[number]}:${string}`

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
  /** By their signature, the largest fee seen for a request's extras, or `unstated` if the provider states no costs. */
  fees?: Record<string, Nano | 'unstated'>
}

/** A call that asks for a reservation: the row to write should it be lost, whose `cost` is its worst case in tokens. */
export interface ReservationRequest extends Call {
  extras?: Extras | undefined
}

const MAX_FEES = 200

/** A smaller difference between a stated cost and the price of its tokens is rounding. */
const MIN_FEE: Nano = 100_000

/** A model may search several times in one call, so calls in flight together each leave room for this many fees. */
const FEES_A_CALL = 4

export function accountNamesOf(payer: Payer): AccountName[] {
  return ACCOUNT_KINDS.flatMap((kind) => (payer[kind] === undefined ? [] : [`${kind}:${payer[kind]}` as const]))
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

/** The fee of a claim's extras: 0 if it has none, and undefined until a call has shown it. */
function feeOf({ fees }: Account, { extras }: ReservationRequest): Nano | 'unstated' | undefined {
  return extras && extras.kind !== 'unbounded' ? fees?.[extras.signature] : 0
}

/** The fee to expect beside a claim's tokens. */
export function knownFee(account: Account, claim: ReservationRequest): Nano {
  const fee = feeOf(account, claim)
  return typeof fee === 'number' ? fee : 0
}

/** The account with what an answered call has shown of the fee for its extras. */
export function withFeeSeen(
  account: Account,
  claim: ReservationRequest,
  { status, usage, price, cost, costSource }: Call,
): Account {
  const { extras } = claim
  if (!extras || extras.kind === 'unbounded' || (status !== 'ok' && costSource !== 'provider')) return account
  const ownTokens = usage && { ...usage, inputTokens: Math.min(usage.inputTokens, extras.promptTokens) }
  const surplus = (cost ?? 0) - (ownTokens && price ? costOf(ownTokens, price) : 0)
  const seen = Math.max(knownFee(account, claim), surplus < MIN_FEE ? 0 : surplus)
  const fee = extras.kind === 'paid' && costSource !== 'provider' ? knownFee(account, claim) || 'unstated' : seen
  // A model that did not search this time has shown nothing of what a search costs.
  if (extras.kind === 'paid' && fee === 0) return account
  const others = Object.entries(account.fees ?? {}).filter(([signature]) => signature !== extras.signature)
  return { ...account, fees: Object.fromEntries([...others, [extras.signature, fee]].slice(-MAX_FEES)) }
}

/** The account with how far a call was billed past its reservation. A fee is remembered for its own extras instead. */
export function withOverrun(account: Account, claim: ReservationRequest, { cost }: Call): Account {
  if (claim.cost === null) return account
  const overrun = (cost ?? 0) - claim.cost - knownFee(account, claim)
  return { ...account, overrun: Math.max(account.overrun, overrun) }
}

export type BudgetDecision =
  | { verdict: 'fits' }
  | { verdict: 'wait' }
  | { verdict: 'unpriced' }
  | { verdict: 'unbounded'; message: string }
  | { verdict: 'spent'; message: string }

/** Whether a call fits beside the open ones. One whose fee is unknown goes alone of its kind, with half of what is left. */
function fitsBeside(account: Account, left: Nano, open: ReservationRequest[], claim: ReservationRequest): boolean {
  if (open.length === 0) return true
  const claims = [...open, claim]
  const unknownFees = claims.filter((each) => feeOf(account, each) === undefined).length
  const held = (each: ReservationRequest): Nano =>
    (each.cost ?? 0) + account.overrun + FEES_A_CALL * knownFee(account, each)
  const total = claims.reduce((sum, each) => sum + held(each), 0)
  return unknownFees <= 1 && total <= (unknownFees === 0 ? left : left / 2)
}

/** Whether a call may leave while the account has these calls open. */
export function checkBudget(account: Account, open: ReservationRequest[], claim: ReservationRequest): BudgetDecision {
  const { name, budget, spent, overrun } = account
  const { model, cost, extras } = claim
  if (budget === null) return { verdict: 'fits' }
  if (budget === REVOKED)
    return { verdict: 'spent', message: 'The key that pays for it has been revoked. Go on with another key.' }
  if (cost === null) return { verdict: 'unpriced' }
  const [kind] = name.split(':')
  const usd = (nano: Nano): string => formatUsd(toUsd(nano))
  if (extras && (extras.kind === 'unbounded' || feeOf(account, claim) === 'unstated')) {
    return { verdict: 'unbounded', message: describeUnbounded(model, extras, `the ${kind}'s budget`) }
  }

  // A key serves an application, which one surcharge should not cut off: its calls reserve that much more instead.
  if (overrun > 0 && kind !== 'key') {
    const message =
      `A provider billed ${usd(overrun)} more than a call's worst case, so the ${kind}'s budget of ${usd(budget)} ` +
      `is no longer sure to hold. ${usd(spent)} is spent. Check the model's price, then set budgetUsd again to go on.`
    return { verdict: 'spent', message }
  }
  const worstCase = cost + overrun + knownFee(account, claim)
  if (spent + worstCase > budget) {
    const message =
      `The ${kind}'s budget of ${usd(budget)} has ${usd(Math.max(0, budget - spent))} left, and the next call to ` +
      `"${model}" could cost ${usd(worstCase)}. Raise budgetUsd, or use a lower output cap.`
    return { verdict: 'spent', message }
  }
  return { verdict: fitsBeside(account, budget - spent, open, claim) ? 'fits' : 'wait' }
}
