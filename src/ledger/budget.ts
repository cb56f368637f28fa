import type { Call, Payer } from '../core/call.ts'
import { quote } from '../core/errors.ts'
import type { Assignment, LiveTag } from '../core/live-episode.ts'
import { type BudgetPeriod, costOf, formatUsd, type Nano, toUsd } from '../core/money.ts'
import { ADMIN_KEY_ID } from '../store/calls.ts'

export const ACCOUNT_KINDS = ['evaluation', 'job', 'key'] as const

export type AccountName = `${(typeof ACCOUNT_KINDS)[number]}:${string}`

/** The budget of a revoked key. A budget of 0 would still allow calls to free models. */
export const REVOKED: Nano = -1

/** What an evaluation, a job or a key has spent, and may spend. */
export interface Account {
  name: AccountName
  budget: Nano | null
  /** Without one, the budget is for the account's life. */
  period?: BudgetPeriod | null
  spent: Nano
  /** For a key: what it spent on each of its latest days. */
  days?: Record<string, Nano>
  calls: number
  unknownCalls: number
  /** The most that a call has been billed past its reservation since the budget was set. */
  overrun: Nano
  /** By their signature, the largest fee seen for a request's extras, or `unstated` if the provider states no costs. */
  fees?: Record<string, Nano | 'unstated'> | undefined
}

export type BudgetChange = Partial<Pick<Account, 'budget' | 'period'>>

/** A month, and the day before it. */
export const DAYS_KEPT = 32

/** A field of a request that can cost more than its tokens, which a budget must bound or refuse. */
export type Extras =
  /** `field` lets the provider answer with another model, at any price. */
  | { kind: 'unbounded'; field: string }
  /**
   * `field` is known to carry a fee (`paid`), or is not known at all. Requests with the same `signature` are taken to
   * carry the same fee. The tokens of a prompt past `promptTokens`, such as search results, count as part of it.
   */
  | { kind: 'paid' | 'unknown'; field: string; signature: string; promptTokens: number }

/** A call that asks for a reservation: the row to write should it be lost, whose `cost` is its worst case in tokens. */
export interface ReservationRequest extends Call {
  extras?: Extras | undefined
  live?: LiveTag | undefined
  assignments?: Assignment[] | undefined
}

const MAX_FEE_SIGNATURES = 200

/** A smaller difference between a stated cost and the price of its tokens is rounding. */
const MIN_FEE: Nano = 100_000

/** A model may search several times in one call, so calls in flight together each leave room for this many fees. */
const FEES_PER_CALL = 4

/** The account that writes a call's row: that of its evaluation or job, or else of its key. */
export function homeOf({ evaluation, job, key = ADMIN_KEY_ID }: Payer): AccountName {
  if (evaluation !== undefined) return `evaluation:${evaluation}`
  return job === undefined ? `key:${key}` : `job:${job}`
}

/** The account of the key that also pays for a call of this home, if one does. */
export function keyBeside(home: AccountName, { key }: Payer): AccountName | undefined {
  return key === undefined || home.startsWith('key:') ? undefined : `key:${key}`
}

const DAY_MS = 86_400_000
let latestDay = { number: Number.NaN, text: '' }

/** The date in UTC. Nearly all calls are of one day, so its text is kept. */
export function dayOf(time: number): string {
  const number = Math.floor(time / DAY_MS)
  if (number !== latestDay.number) latestDay = { number, text: new Date(time).toISOString().slice(0, 10) }
  return latestDay.text
}

/** What counts against the budget at this time: all that was spent in its period, or ever. */
export function spentInPeriod({ period, spent, days = {} }: Account, time: number): Nano {
  if (!period) return spent
  const prefix = period === 'day' ? dayOf(time) : dayOf(time).slice(0, 'YYYY-MM'.length)
  return Object.entries(days).reduce((sum, [day, cost]) => (day.startsWith(prefix) ? sum + cost : sum), 0)
}

export function periodEnd(period: BudgetPeriod, time: number): Date {
  const date = new Date(time)
  const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()]
  return new Date(period === 'day' ? Date.UTC(year, month, date.getUTCDate() + 1) : Date.UTC(year, month + 1))
}

function withDay(days: Record<string, Nano>, day: string, cost: Nano): Record<string, Nano> {
  const sums = { ...days, [day]: (days[day] ?? 0) + cost }
  return day in days ? sums : Object.fromEntries(Object.entries(sums).sort().slice(-DAYS_KEPT))
}

export function emptyAccount(name: AccountName): Account {
  return { name, budget: null, spent: 0, calls: 0, unknownCalls: 0, overrun: 0 }
}

/** The sum of an account's known costs, which is unknown if it has calls and none of them has a cost. */
export function spentUsd({ spent, calls, unknownCalls }: Account): number | null {
  return calls > 0 && unknownCalls === calls ? null : toUsd(spent)
}

/** The account with a call added to it, or with a `sign` of -1 taken out again. */
export function withCall(account: Account, { cost, createdAt }: Call, sign: 1 | -1): Account {
  return {
    ...account,
    ...(account.name.startsWith('key:') && { days: withDay(account.days ?? {}, dayOf(createdAt), sign * (cost ?? 0)) }),
    spent: account.spent + sign * (cost ?? 0),
    calls: account.calls + sign,
    unknownCalls: account.unknownCalls + (cost === null ? sign : 0),
  }
}

/** The fee of a request's extras: 0 if it has none, and undefined until a call has shown it. */
function feeOf({ fees }: Account, { extras }: ReservationRequest): Nano | 'unstated' | undefined {
  return extras && extras.kind !== 'unbounded' ? fees?.[extras.signature] : 0
}

/** The fee to expect beside a request's tokens. */
export function knownFee(account: Account, request: ReservationRequest): Nano {
  const fee = feeOf(account, request)
  return typeof fee === 'number' ? fee : 0
}

/** The account with what an answered call has shown of the fee for its extras. */
export function withFeeSeen(account: Account, request: ReservationRequest, call: Call): Account {
  const { status, usage, price, cost, costSource } = call
  const { extras } = request
  if (!extras || extras.kind === 'unbounded' || (status !== 'ok' && costSource !== 'provider')) return account
  const ownTokens = usage && { ...usage, inputTokens: Math.min(usage.inputTokens, extras.promptTokens) }
  const surplus = (cost ?? 0) - (ownTokens && price ? costOf(ownTokens, price) : 0)
  const seen = Math.max(knownFee(account, request), surplus < MIN_FEE ? 0 : surplus)
  const fee = extras.kind === 'paid' && costSource !== 'provider' ? knownFee(account, request) || 'unstated' : seen
  // A model that did not search this time has shown nothing of what a search costs.
  if (extras.kind === 'paid' && fee === 0) return account
  const others = Object.entries(account.fees ?? {}).filter(([signature]) => signature !== extras.signature)
  return { ...account, fees: Object.fromEntries([...others, [extras.signature, fee]].slice(-MAX_FEE_SIGNATURES)) }
}

/** The account with how far a call was billed past its reservation. A fee is remembered for its own extras instead. */
export function withOverrun(account: Account, request: ReservationRequest, { cost }: Call): Account {
  if (request.cost === null) return account
  const overrun = (cost ?? 0) - request.cost - knownFee(account, request)
  return { ...account, overrun: Math.max(account.overrun, overrun) }
}

export type BudgetDecision =
  | { verdict: 'fits' }
  | { verdict: 'wait' }
  | { verdict: 'unpriced' }
  | { verdict: 'unbounded'; message: string }
  | { verdict: 'spent'; message: string }

/**
 * Whether a call fits beside those in flight. At most one of them may have an unknown fee, and half of the remaining
 * budget is then kept free for that fee.
 */
function fitsBeside(account: Account, left: Nano, open: ReservationRequest[], request: ReservationRequest): boolean {
  if (open.length === 0) return true
  const requests = [...open, request]
  const unknownFees = requests.filter((each) => feeOf(account, each) === undefined).length
  const held = (each: ReservationRequest): Nano =>
    (each.cost ?? 0) + account.overrun + FEES_PER_CALL * knownFee(account, each)
  const total = requests.reduce((sum, each) => sum + held(each), 0)
  return unknownFees <= 1 && total <= (unknownFees === 0 ? left : left / 2)
}

/** The budget rule: whether a call may be sent while the account has these calls in flight. */
export function checkBudget(account: Account, open: ReservationRequest[], request: ReservationRequest): BudgetDecision {
  const { name, budget, period, overrun } = account
  const { model, cost, extras, createdAt } = request
  if (budget === null) return { verdict: 'fits' }
  if (budget === REVOKED)
    return { verdict: 'spent', message: 'The key that pays for it has been revoked. Go on with another key.' }
  if (cost === null) return { verdict: 'unpriced' }
  const spent = spentInPeriod(account, createdAt)
  const [kind] = name.split(':')
  const usd = (nano: Nano): string => formatUsd(toUsd(nano))
  if (extras && (extras.kind === 'unbounded' || feeOf(account, request) === 'unstated')) {
    return { verdict: 'unbounded', message: describeUnbounded(model, extras, `the ${kind}'s budget`) }
  }

  // A key serves an application, which one surcharge should not cut off: its calls reserve that much more instead.
  if (overrun > 0 && kind !== 'key') {
    const message =
      `A provider billed ${usd(overrun)} more than a call's worst case, so the ${kind}'s budget of ${usd(budget)} ` +
      `is no longer sure to hold. ${usd(spent)} is spent. Check the model's price, then set budgetUsd again to go on.`
    return { verdict: 'spent', message }
  }
  const worstCase = cost + overrun + knownFee(account, request)
  if (spent + worstCase > budget) {
    const again = period ? ` It starts again at ${periodEnd(period, createdAt).toISOString()}.` : ''
    const message =
      `The ${kind}'s budget of ${usd(budget)} has ${usd(Math.max(0, budget - spent))} left, and the next call to ` +
      `"${model}" could cost ${usd(worstCase)}. Raise budgetUsd, or use a lower output cap.${again}`
    return { verdict: 'spent', message }
  }
  return { verdict: fitsBeside(account, budget - spent, open, request) ? 'fits' : 'wait' }
}

/** Why a call with these extras is refused under `limit`, and the remedy. */
export function describeUnbounded(model: string, { kind, field }: Extras, limit: string): string {
  if (kind === 'unbounded') {
    return (
      `${quote(field)} lets the provider of ${quote(model)} answer with another model at any price, so ${limit} cannot ` +
      "hold. Drop it from the request or the model's params, and use a router to fall back."
    )
  }
  return (
    `The provider of ${quote(model)} charges for ${quote(field)} beyond its tokens, and that fee is not known, so ` +
    `${limit} cannot hold. Drop it, or drop ${limit}.`
  )
}
