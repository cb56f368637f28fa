import { DurableObject, RpcTarget } from 'cloudflare:workers'
import { messageOf } from '../errors.ts'
import { log } from '../log.ts'
import {
  type Account,
  type AccountName,
  accountNamesOf,
  charged,
  emptyAccount,
  type Ruling,
  rule,
} from '../models/budget.ts'
import type { Call } from '../scoring/call.ts'
import type { Nano } from '../scoring/money.ts'
import { readAccounts } from '../store/accounts.ts'
import { saveCalls } from '../store/calls.ts'
import { type Env, storeOf } from './env.ts'
import { migrate } from './storage.ts'
import { oneAtATime } from './turns.ts'

const MIGRATIONS = [
  // An entry is open, then closed, then shipped to D1. It stays a while after that, so that writing it again is harmless.
  `create table entries (id text primary key, call text not null, state text not null, at integer not null) without rowid;
   create index entries_state on entries (state, at)`,
]

const SHIP_DELAY_MS = 1000
const SHIP_BATCH = 500
const RETRY_DELAY_MS = 5000
const KEEP_SHIPPED_MS = 2 * 60 * 60 * 1000
const LONGEST_WAIT_MS = 1000

/** A reservation in the caller's hands. The runtime disposes of it when the caller dies, which is how a call is lost. */
export class Hold extends RpcTarget {
  readonly #close: (call: Call | null) => void
  readonly #abandon: () => void

  constructor(close: (call: Call | null) => void, abandon: () => void) {
    super()
    this.#close = close
    this.#abandon = abandon
  }

  close(call: Call | null): void {
    this.#close(call)
  }

  [Symbol.dispose](): void {
    this.#abandon()
  }
}

/**
 * The one object that every call passes. It holds all budgets, so that a call is reserved against its key and its
 * evaluation at once, and it keeps each row until D1 has it.
 */
export class Ledger extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql
  readonly #open = new Map<string, Call>()
  readonly #waiting = new Set<() => void>()
  readonly #shipping = oneAtATime()
  #armed = false

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    migrate(ctx.storage, MIGRATIONS)
    // No hold survives a restart. A caller that did will still write its call, in place of the estimate.
    const orphans = this.#sql.exec<{ call: string }>(`select call from entries where state = 'open'`).toArray()
    for (const { call } of orphans) this.write(JSON.parse(call))
    if (!ctx.storage.kv.get('opened')) void ctx.blockConcurrencyWhile(() => this.#openAccounts())
  }

  /** A new ledger beside an old database, as after a restore, takes up the budgets and the spending that D1 shows. */
  async #openAccounts(): Promise<void> {
    for (const kind of ['key', 'evaluation'] as const) {
      for (const { id, ...sums } of await readAccounts(storeOf(this.env), kind)) {
        this.ctx.storage.kv.put(`${kind}:${id}`, { ...emptyAccount(`${kind}:${id}`), ...sums })
      }
    }
    this.ctx.storage.kv.put('opened', true)
  }

  account(name: AccountName): Account {
    return this.ctx.storage.kv.get<Account>(name) ?? emptyAccount(name)
  }

  accounts(names: AccountName[]): Account[] {
    return names.map((name) => this.account(name))
  }

  setBudget(name: AccountName, budget: Nano | null): void {
    this.ctx.storage.kv.put(name, { ...this.account(name), budget, overrun: 0 })
    this.#wake()
  }

  /** Reserves the cost of `ifLost`. It waits a moment for open calls to make room, and then says to ask again. */
  async reserve(ifLost: Call): Promise<Exclude<Ruling, { verdict: 'fits' }> | { verdict: 'held'; hold: Hold }> {
    const deadline = Date.now() + LONGEST_WAIT_MS
    let ruling = this.#rule(ifLost)
    while (ruling.verdict === 'wait' && Date.now() < deadline) {
      await this.#nextChange(deadline)
      ruling = this.#rule(ifLost)
    }
    if (ruling.verdict !== 'fits') return ruling
    this.#open.set(ifLost.id, ifLost)
    this.#enter(ifLost, 'open')
    const hold = new Hold(
      (call) => (call ? this.write(call) : this.release(ifLost.id)),
      () => this.#open.get(ifLost.id) === ifLost && this.write(ifLost),
    )
    return { verdict: 'held', hold }
  }

  /** Writes a call's row and charges its accounts, in place of whatever was written under its id before. */
  write(call: Call): void {
    const reserved = this.#open.get(call.id)?.cost ?? null
    const overrun = reserved === null ? 0 : (call.cost ?? 0) - reserved
    const earlier = this.#open.delete(call.id) ? undefined : this.#closed(call.id)
    for (const before of this.accounts(accountNamesOf(call))) {
      const account = charged(earlier ? charged(before, earlier, -1) : before, call, 1)
      if (account.budget !== null) account.overrun = Math.max(account.overrun, overrun)
      this.ctx.storage.kv.put(account.name, account)
    }
    this.#enter(call, 'closed')
    this.#arm(SHIP_DELAY_MS)
    this.#wake()
  }

  /** Frees a reservation that was not used. If a restart has already written it as lost, that row now costs nothing. */
  release(id: string): void {
    const lost = this.#open.delete(id) ? undefined : this.#closed(id)
    if (lost) this.write({ ...lost, status: 'failed', cost: 0 })
    else this.#sql.exec('delete from entries where id = ?', id)
    this.#wake()
  }

  /** Returns once D1 has every call that was closed before now. */
  ship(): Promise<void> {
    return this.#shipping(async () => {
      const query = `select id, call from entries where state = 'closed' order by at limit ${SHIP_BATCH}`
      let batch: { id: string; call: string }[]
      do {
        batch = this.#sql.exec<{ id: string; call: string }>(query).toArray()
        if (batch.length === 0) return
        const calls = batch.map(({ call }): Call => JSON.parse(call))
        await saveCalls(storeOf(this.env), calls)
        // An entry that was written again in the meantime has to go again.
        for (const { id, call } of batch) {
          this.#sql.exec(`update entries set state = 'shipped' where id = ? and call = ?`, id, call)
        }
      } while (batch.length === SHIP_BATCH)
    })
  }

  override async alarm(): Promise<void> {
    this.#armed = false
    try {
      await this.ship()
      this.#sql.exec(`delete from entries where state = 'shipped' and at < ?`, Date.now() - KEEP_SHIPPED_MS)
    } catch (error) {
      log('warn', 'ledger_not_shipped', { error: messageOf(error) })
      this.#arm(RETRY_DELAY_MS)
    }
  }

  #rule(call: Call): Ruling {
    const rulings = this.accounts(accountNamesOf(call))
      .filter((account) => account.budget !== null)
      .map((account) => {
        const open = [...this.#open.values()].filter((other) => accountNamesOf(other).includes(account.name))
        const worstCases = open.map((other) => other.cost ?? 0)
        return rule(account, worstCases, call)
      })
    const refusal = rulings.find(({ verdict }) => verdict === 'spent' || verdict === 'unpriced')
    return refusal ?? rulings.find(({ verdict }) => verdict === 'wait') ?? { verdict: 'fits' }
  }

  #closed(id: string): Call | undefined {
    const [entry] = this.#sql.exec<{ call: string }>(`select call from entries where id = ? and state != 'open'`, id)
    return entry && JSON.parse(entry.call)
  }

  #enter(call: Call, state: 'open' | 'closed'): void {
    const insert = 'insert or replace into entries values (?, ?, ?, ?)'
    this.#sql.exec(insert, call.id, JSON.stringify(call), state, Date.now())
  }

  #arm(delayMs: number): void {
    if (this.#armed) return
    this.#armed = true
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

  #wake(): void {
    for (const wake of [...this.#waiting]) wake()
  }
}
