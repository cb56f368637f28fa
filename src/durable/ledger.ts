import { DurableObject, RpcTarget } from 'cloudflare:workers'
import type { Call } from '../core/call.ts'
import { createMutex } from '../core/concurrency.ts'
import { messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import type { Nano } from '../core/money.ts'
import {
  ACCOUNT_KINDS,
  type Account,
  type AccountName,
  accountNamesOf,
  type BudgetDecision,
  checkBudget,
  emptyAccount,
  knownFee,
  type ReservationRequest,
  withCall,
  withFeeSeen,
  withOverrun,
} from '../ledger/budget.ts'
import type { ReserveResult } from '../ledger/ledger.ts'
import { getCall, saveCalls } from '../store/calls.ts'
import { migrate } from '../store/object-migrations.ts'
import { readAccounts } from '../store/spending.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

const MIGRATIONS = [
  // The calls that D1 does not have yet. An open one is the row to write should it be lost.
  'create table entries (id text primary key, call text not null, open integer not null) without rowid',
]

const FLUSH_DELAY_MS = 1000
const FLUSH_BATCH = 500
const RETRY_DELAY_MS = 5000
const MAX_WAIT_MS = 1000

/** The runtime disposes of it when its holder dies, which books the call as lost. */
export class ReservationHandle extends RpcTarget {
  constructor(
    private readonly onClose: (call: Call | null) => void,
    private readonly ifLost: Call,
  ) {
    super()
  }

  close(call: Call | null): void {
    this.onClose(call)
  }

  [Symbol.dispose](): void {
    this.onClose(this.ifLost)
  }
}

/**
 * The one implementation of src/ledger/ledger.ts. It holds all budgets, so that a call is reserved against its key and its
 * evaluation at once, and it keeps each row until D1 has it.
 */
export class Ledger extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql
  readonly #open = new Map<string, ReservationRequest>()
  /** The accounts that were written since the last flush, to save reading them back. */
  readonly #accounts = new Map<AccountName, Account>()
  /** The ids of rewritten calls. Their first write may still arrive, and must not count twice. */
  readonly #rewritten = new Set<string>()
  readonly #waiting = new Set<() => void>()
  readonly #withFlushLock = createMutex()
  #flushScheduled = false

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    migrate(ctx.storage, MIGRATIONS)
    // Reservations do not survive a restart, so they are booked as lost. A surviving caller later replaces the estimate.
    const orphans = this.#sql.exec<{ call: string }>('select call from entries where open').toArray()
    for (const { call } of orphans) this.#write(JSON.parse(call))
    if (this.#sql.exec('select 1 from entries limit 1').toArray().length > 0) this.#scheduleFlush(FLUSH_DELAY_MS)
    if (!ctx.storage.kv.get('opened')) void ctx.blockConcurrencyWhile(() => this.#openAccounts())
  }

  /** A new ledger beside an old database, as after a restore, loads the budgets and the spending that D1 shows. */
  async #openAccounts(): Promise<void> {
    for (const kind of ACCOUNT_KINDS) {
      for (const { id, ...sums } of await readAccounts(servicesOf(this.env).store, kind)) {
        this.#save({ ...emptyAccount(`${kind}:${id}`), ...sums })
      }
    }
    this.ctx.storage.kv.put('opened', true)
  }

  account(name: AccountName): Account {
    return this.#accounts.get(name) ?? this.ctx.storage.kv.get<Account>(name) ?? emptyAccount(name)
  }

  accounts(names: AccountName[]): Account[] {
    return names.map((name) => this.account(name))
  }

  setBudget(name: AccountName, budget: Nano | null): void {
    this.#save({ ...this.account(name), budget, overrun: 0 })
    this.#notifyWaiters()
  }

  /** It waits a moment for open calls to make room before it answers `wait`. */
  async reserve(request: ReservationRequest): Promise<ReserveResult<ReservationHandle>> {
    const deadline = Date.now() + MAX_WAIT_MS
    let decision = this.#decide(request)
    while (decision.verdict === 'wait' && Date.now() < deadline) {
      await this.#nextChange(deadline)
      decision = this.#decide(request)
    }
    if (decision.verdict !== 'fits') return decision
    const { extras, ...row } = request
    const fee = extras ? Math.max(0, ...this.#accountsOf(request).map((account) => knownFee(account, request))) : 0
    const ifLost = { ...row, cost: row.cost === null ? null : row.cost + fee }
    this.#open.set(request.id, request)
    this.#putEntry(ifLost, true)
    const close = (call: Call | null): void => {
      if (this.#open.get(request.id) !== request) return
      if (call) this.#write(call)
      else this.#release(request.id)
    }
    return { verdict: 'held', hold: new ReservationHandle(close, ifLost), fee }
  }

  write(calls: Call[]): void {
    this.#write(...calls.filter((call) => !this.#rewritten.has(call.id)))
  }

  /** Writes the rows of calls that are open or new, and charges their accounts. */
  #write(...calls: Call[]): void {
    const changed = new Map<AccountName, Account>()
    for (const call of calls) {
      const request = this.#open.get(call.id)
      this.#open.delete(call.id)
      for (const name of accountNamesOf(call)) {
        const account = withCall(changed.get(name) ?? this.account(name), call, 1)
        const isHeld = request && account.budget !== null
        changed.set(name, isHeld ? withOverrun(withFeeSeen(account, request, call), request, call) : account)
      }
      this.#putEntry(call, false)
    }
    for (const account of changed.values()) this.#save(account)
    this.#scheduleFlush(FLUSH_DELAY_MS)
    this.#notifyWaiters()
  }

  rewrite(id: string, call: Call | null): Promise<void> {
    this.#rewritten.add(id)
    return this.#withFlushLock(async () => {
      const flushed = await getCall(servicesOf(this.env).store, id)
      const [entry] = this.#sql.exec<{ call: string }>('select call from entries where id = ? and not open', id)
      const earlier: Call | undefined = entry ? JSON.parse(entry.call) : flushed
      if (earlier && call?.status === 'lost') return
      const row = call ?? (earlier && { ...earlier, status: 'failed' as const, cost: 0 })
      if (earlier) for (const account of this.#accountsOf(earlier)) this.#save(withCall(account, earlier, -1))
      if (row) this.#write(row)
      else this.#release(id)
    })
  }

  flush(): Promise<void> {
    return this.#withFlushLock(async () => {
      const query = `select call from entries where not open order by id limit ${FLUSH_BATCH}`
      let batch: Call[]
      do {
        batch = Array.from(this.#sql.exec<{ call: string }>(query), ({ call }) => JSON.parse(call))
        if (batch.length === 0) return
        await saveCalls(servicesOf(this.env).store, batch)
        const ids = JSON.stringify(batch.map(({ id }) => id))
        this.#sql.exec('delete from entries where id in (select value from json_each(?))', ids)
      } while (batch.length === FLUSH_BATCH)
    })
  }

  override async alarm(): Promise<void> {
    this.#flushScheduled = false
    try {
      await this.flush()
      this.#accounts.clear()
    } catch (error) {
      log('warn', 'ledger_not_flushed', { error: messageOf(error) })
      this.#scheduleFlush(RETRY_DELAY_MS)
    }
  }

  #accountsOf(call: Call): Account[] {
    return this.accounts(accountNamesOf(call))
  }

  #decide(request: ReservationRequest): BudgetDecision {
    const decisions = this.#accountsOf(request)
      .filter((account) => account.budget !== null)
      .map((account) => {
        const open = [...this.#open.values()].filter((other) => accountNamesOf(other).includes(account.name))
        return checkBudget(account, open, request)
      })
    const refusal = decisions.find(({ verdict }) => verdict !== 'fits' && verdict !== 'wait')
    return refusal ?? decisions.find(({ verdict }) => verdict === 'wait') ?? { verdict: 'fits' }
  }

  #release(id: string): void {
    this.#open.delete(id)
    this.#sql.exec('delete from entries where id = ?', id)
    this.#notifyWaiters()
  }

  #save(account: Account): void {
    this.#accounts.set(account.name, account)
    this.ctx.storage.kv.put(account.name, account)
  }

  #putEntry(call: Call, open: boolean): void {
    this.#sql.exec('insert or replace into entries values (?, ?, ?)', call.id, JSON.stringify(call), Number(open))
  }

  #scheduleFlush(delayMs: number): void {
    if (this.#flushScheduled) return
    this.#flushScheduled = true
    void this.ctx.storage.setAlarm(Date.now() + delayMs)
  }

  #nextChange(deadline: number): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        this.#waiting.delete(wake)
        resolve()
      }
      const timer = setTimeout(wake, deadline - Date.now())
      this.#waiting.add(wake)
    })
  }

  #notifyWaiters(): void {
    for (const wake of [...this.#waiting]) wake()
  }
}
