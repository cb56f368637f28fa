// One account's balance, its calls in flight, and its rows that D1 does not have yet.
//
// A call has one home, which writes its row. If a key pays for an evaluation's or a job's call, the key's book also has
// a hold on it, which only the home ends. So the two never disagree on how a call ended.

import { LRUCache } from 'lru-cache'
import type { Call } from '../core/call.ts'
import type { Nano } from '../core/money.ts'
import {
  type Account,
  type BudgetChange,
  type BudgetDecision,
  checkBudget,
  keyBeside,
  knownFee,
  type ReservationRequest,
  withCall,
  withFeeSeen,
  withOverrun,
} from './budget.ts'
import { EpisodeBook } from './episode-book.ts'
import { LEASE_MS, type ReserveResult } from './ledger.ts'
import type { Outbox, Settlement } from './outbox.ts'
import { WaitingRoom } from './waiting-room.ts'

export const BOOK_TABLE =
  'create table entries (id text primary key, state integer not null, call text not null) without rowid'

const STATES = {
  /** It holds the row for D1. */
  closed: 0,
  /** It holds the row to write should the call be lost. */
  open: 1,
  /** Its key has yet to agree, so the call has not left. */
  pending: 2,
  /** Another account's call, which this key pays for. */
  held: 3,
} as const
type State = (typeof STATES)[keyof typeof STATES]

interface Entry {
  request: ReservationRequest
  state: State
  fee: Nano
  expiresAt: number
}

function rowIfLost({ request: { extras: _extras, live: _live, assignments: _assignments, ...row }, fee }: Entry): Call {
  return fee === 0 || row.cost === null ? row : { ...row, cost: row.cost + fee }
}

export class Book {
  readonly waiting = new WaitingRoom((request) => this.#decide(request))
  readonly episodes: EpisodeBook
  /** The ids of calls that were closed before they were seen. Their reservation may still arrive, and must not open them. */
  readonly #voided = new LRUCache<string, true>({ max: 1000 })
  #account: Account
  #isSaved = true
  readonly #inFlight = new Map<string, Entry>()

  constructor(
    private readonly storage: DurableObjectStorage,
    private readonly outbox: Outbox,
    account: Account,
    /** Whether the callers of the calls in flight may have outlived this object's restart. */
    mayHaveCallers: boolean,
  ) {
    this.#account = account
    this.episodes = new EpisodeBook(storage.sql)
    const expiresAt = mayHaveCallers ? Date.now() + LEASE_MS : 0
    const query = 'select state, call from entries where state > 0'
    for (const { state, call } of storage.sql.exec<{ state: State; call: string }>(query).toArray()) {
      const request: ReservationRequest = JSON.parse(call)
      this.#inFlight.set(request.id, { request, state, fee: 0, expiresAt })
    }
    this.expireLeases()
    this.save()
  }

  get account(): Account {
    return this.#account
  }

  /** Whether nothing is left for an alarm to do. */
  get isIdle(): boolean {
    return !this.hasOwnCallsInFlight && !this.hasUnsent
  }

  get hasUnsent(): boolean {
    return !this.outbox.isEmpty || this.unsentRows(1).length > 0 || this.episodes.hasUnflushed
  }

  get hasOwnCallsInFlight(): boolean {
    return [...this.#inFlight.values()].some(({ state }) => state !== STATES.held)
  }

  /** Call it after any change, before the next await. */
  save(): void {
    if (!this.#isSaved) this.storage.kv.put('account', this.#account)
    this.#isSaved = true
    this.outbox.save()
    this.episodes.save()
    this.waiting.review()
  }

  setBudget(change: BudgetChange): void {
    this.#update({ ...this.#account, ...change, overrun: 0 })
  }

  /** Null for a call that has been voided. */
  reserve(request: ReservationRequest): ReserveResult | null {
    return this.#admit(request, keyBeside(this.#account.name, request) ? STATES.pending : STATES.open)
  }

  hold(request: ReservationRequest): ReserveResult | null {
    return this.#admit(request, STATES.held)
  }

  /** Opens a pending call that its key has agreed to, and returns its fee. Undefined if it has been closed meanwhile. */
  confirm(id: string, keysFee: Nano): Nano | undefined {
    const entry = this.#inFlight.get(id)
    if (!entry) return undefined
    Object.assign(entry, { state: STATES.open, fee: Math.max(entry.fee, keysFee) })
    this.#put(rowIfLost(entry), STATES.open)
    return entry.fee
  }

  /** Drops a pending call that its key has no hold on. */
  withdraw(id: string): void {
    this.#inFlight.delete(id)
    this.#delete(id)
  }

  renew(id: string): void {
    const entry = this.#inFlight.get(id)
    if (entry) entry.expiresAt = Date.now() + LEASE_MS
  }

  /** False if the call is not in flight here. */
  close(id: string, call: Call | null): boolean {
    const entry = this.#inFlight.get(id)
    if (!entry) {
      this.#voided.set(id, true)
      return false
    }
    this.#charge({ id, call })
    this.#record(entry.request, { id, call })
    return true
  }

  /** Puts a row in place of an earlier one, which may be in D1 already. */
  replace(call: Call, replaces: Call | undefined): void {
    this.#charge({ id: call.id, call, replaces })
    this.#record(call, { id: call.id, call, replaces })
  }

  /** Takes the end of a call from its home. */
  settle(settlement: Settlement): void {
    if (!this.#inFlight.has(settlement.id)) this.#voided.set(settlement.id, true)
    this.#charge(settlement)
    this.#delete(settlement.id)
  }

  expireLeases(): void {
    const now = Date.now()
    for (const [id, entry] of this.#inFlight) {
      if (entry.state === STATES.held || entry.expiresAt > now) continue
      this.close(id, entry.state === STATES.open ? rowIfLost(entry) : null)
    }
  }

  unsentRows(limit: number): Call[] {
    const query = 'select call from entries where state = 0 limit ?'
    return Array.from(this.storage.sql.exec<{ call: string }>(query, limit), ({ call }) => JSON.parse(call))
  }

  unsentRow(id: string): Call | undefined {
    const [entry] = this.storage.sql.exec<{ call: string }>('select call from entries where id = ? and state = 0', id)
    return entry && JSON.parse(entry.call)
  }

  markSent(rows: Call[]): void {
    const ids = JSON.stringify(rows.map(({ id }) => id))
    this.storage.sql.exec('delete from entries where id in (select value from json_each(?))', ids)
  }

  #decide(request: ReservationRequest): BudgetDecision {
    if (this.#account.budget === null) return { verdict: 'fits' }
    return checkBudget(this.#account, this.#openRequests().concat(this.waiting.promised), request)
  }

  #openRequests(): ReservationRequest[] {
    return Array.from(this.#inFlight.values(), (entry) => entry.request)
  }

  #admit(request: ReservationRequest, state: State): ReserveResult | null {
    if (this.#voided.has(request.id)) return null
    const account = this.#account
    this.waiting.arrive(request.id)
    const decision = this.episodes.refusalOf(request, () => this.#openRequests()) ?? this.#decide(request)
    if (decision.verdict === 'wait') return { verdict: 'wait', account: account.name }
    if (decision.verdict !== 'fits') return decision
    const entry = { request, state, fee: knownFee(account, request), expiresAt: Date.now() + LEASE_MS }
    this.#inFlight.set(request.id, entry)
    this.episodes.open(request)
    this.#put(state === STATES.held ? request : rowIfLost(entry), state)
    return { verdict: 'held', fee: entry.fee }
  }

  #charge({ id, call, replaces }: Settlement): void {
    const request = this.#inFlight.get(id)?.request
    this.#inFlight.delete(id)
    if (replaces) this.episodes.charge(replaces, -1)
    if (call) this.episodes.charge(call, 1)
    const before = replaces ? withCall(this.#account, replaces, -1) : this.#account
    const charged = call ? withCall(before, call, 1) : before
    const hasLesson = call && request && call.status !== 'lost' && charged.budget !== null
    this.#update(hasLesson ? withOverrun(withFeeSeen(charged, request, call), request, call) : charged)
  }

  #record(payer: Call, settlement: Settlement): void {
    if (settlement.call) this.#put(settlement.call, STATES.closed)
    else this.#delete(settlement.id)
    const key = keyBeside(this.#account.name, payer)
    if (key) this.outbox.add(key, settlement)
  }

  #update(account: Account): void {
    this.#account = account
    this.#isSaved = false
  }

  #put(call: Call, state: State): void {
    this.storage.sql.exec('insert or replace into entries values (?, ?, ?)', call.id, state, JSON.stringify(call))
  }

  #delete(id: string): void {
    this.storage.sql.exec('delete from entries where id = ?', id)
  }
}
