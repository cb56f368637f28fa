import type { Call } from '../core/call.ts'
import type { Nano } from '../core/money.ts'
import type { Account, AccountName, BudgetDecision, ReservationRequest } from './budget.ts'

/** A reservation in the caller's hands. If it is disposed of without being closed, the call is booked as lost. */
export interface OpenReservation extends Disposable {
  close(call: Call | null): Promise<void>
}

/** `fee` is what the call's extras have been seen to cost, and is reserved beside its tokens. */
export type ReserveResult<Handle = OpenReservation> =
  Exclude<BudgetDecision, { verdict: 'fits' }> | { verdict: 'held'; hold: Handle; fee: Nano }

/** Holds the budgets of keys, evaluations and jobs, and records every call. */
export interface Ledger {
  account(name: AccountName): Promise<Account>
  accounts(names: AccountName[]): Promise<Account[]>
  setBudget(name: AccountName, budget: Nano | null): Promise<void>
  /** Reserves a call's worst case against all its budgets at once. After a verdict of `wait`, ask again. */
  reserve(request: ReservationRequest): Promise<ReserveResult>
  /** Records calls that had no reservation. */
  write(calls: Call[]): Promise<void>
  /**
   * Records a call whose first write failed, in place of any earlier row for it. Null means that nothing was used, and
   * zeroes an earlier estimate. An estimate replaces no row. It is idempotent.
   */
  rewrite(id: string, call: Call | null): Promise<void>
  /** Returns once D1 has every call that was closed before now. */
  flush(): Promise<void>
}
