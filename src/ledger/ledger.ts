import type { Call, Payer } from '../core/call.ts'
import type { EpisodeNote } from '../core/live-episode.ts'
import type { Nano } from '../core/money.ts'
import type { Account, AccountName, BudgetChange, BudgetDecision, ReservationRequest } from './budget.ts'
import type { EpisodeRefusal } from './episode-book.ts'

/** A reservation that has not been renewed for this long has lost its holder, and is booked as lost. */
export const LEASE_MS = 30_000

export type Operation =
  /** Writes the call down, and reserves its worst case against all its budgets. */
  | { kind: 'reserve'; request: ReservationRequest }
  | { kind: 'renew'; id: string }
  /** Null means that nothing was used. */
  | { kind: 'close'; id: string; call: Call | null }
  | { kind: 'note'; note: EpisodeNote }

export type ReserveResult =
  /** `fee` is what the call's extras have been seen to cost, and is reserved beside its tokens. */
  | { verdict: 'held'; fee: Nano }
  | { verdict: 'wait'; account: AccountName }
  | Exclude<BudgetDecision, { verdict: 'fits' | 'wait' }>
  | EpisodeRefusal

/** `late` answers a `close` of a call that is not in flight, which must then be corrected. */
export type OperationResult = ReserveResult | 'late' | null

/** Holds the budgets of keys, evaluations and jobs, each in an object of its own, and records every call. */
export interface Ledger {
  account(name: AccountName): Promise<Account>
  /** For a list. It wakes no idle account's object, so those show no job's budget, overrun or fees. */
  accounts(names: AccountName[]): Promise<Account[]>
  setBudget(name: AccountName, change: BudgetChange): Promise<void>
  /** Applies operations on calls that have this home, in one commit. */
  apply(home: AccountName, operations: Operation[]): Promise<OperationResult[]>
  /**
   * Closes a call that has been booked as lost, or closed before, or never arrived. It is idempotent, and a lost row
   * replaces no other. It may wait for D1, so it travels in no batch.
   */
  correct(home: AccountName, id: string, call: Call | null): Promise<void>
  /** True when it is this request's turn to ask again, and false after a few seconds without that. */
  waitForRoom(name: AccountName, request: ReservationRequest): Promise<boolean>
  /** Returns once D1 has every call that was closed before now: all of them, or at least those of this payer. */
  flush(payer?: Pick<Payer, 'evaluation' | 'job' | 'key'>): Promise<void>
  /** The same for the calls and live episodes whose home is this account. It asks no other object. */
  flushAccount(name: AccountName): Promise<void>
}
