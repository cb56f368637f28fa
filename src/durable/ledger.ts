import { DurableObject } from 'cloudflare:workers'
import type { Call } from '../core/call.ts'
import { createMutex } from '../core/concurrency.ts'
import type { Account, AccountName } from '../ledger/budget.ts'
import { saveCalls } from '../store/calls.ts'
import { migrate } from '../store/object-migrations.ts'
import type { Env } from './env.ts'
import { servicesOf } from './services.ts'

const MIGRATIONS = [
  // From formats 1 and 2: the calls that D1 does not have yet. An open one is the row to write should it be lost.
  'create table entries (id text primary key, call text not null, open integer not null) without rowid',
  'create table active (name text primary key) without rowid',
]

const FLUSH_BATCH = 500

/**
 * The ledger's directory: it lists the accounts whose objects may have rows that D1 lacks, so that a reader can flush
 * them. An account joins at the start of a spell of activity and leaves after it, so no call waits here to be sent.
 *
 * In formats 1 and 2 this one object held every budget and row, and it hands those over.
 */
export class Ledger extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql
  readonly #oneAtATime = createMutex()

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    migrate(ctx.storage, MIGRATIONS)
  }

  /** Returns how many accounts are active. */
  join(name: AccountName): number {
    this.#sql.exec('insert or ignore into active values (?)', name)
    return this.#sql.exec<{ count: number }>('select count(*) as count from active').one().count
  }

  leave(name: AccountName): void {
    this.#sql.exec('delete from active where name = ?', name)
  }

  async active(): Promise<AccountName[]> {
    await this.#flushEarlierRows()
    return Array.from(this.#sql.exec<{ name: AccountName }>('select name from active'), ({ name }) => name)
  }

  /** An account as an earlier format left it, if it did. By then D1 has all of that format's rows. */
  async earlierAccount(name: AccountName): Promise<Account | undefined> {
    await this.#flushEarlierRows()
    return this.ctx.storage.kv.get<Account>(name)
  }

  override alarm(): Promise<void> {
    return this.#flushEarlierRows()
  }

  /** A reservation that was still open is already written as a lost row. */
  #flushEarlierRows(): Promise<void> {
    return this.#oneAtATime(async () => {
      for (;;) {
        const entries = this.#sql.exec<{ call: string }>(`select call from entries limit ${FLUSH_BATCH}`)
        const rows = Array.from(entries, ({ call }): Call => JSON.parse(call))
        if (rows.length === 0) return
        await saveCalls(servicesOf(this.env).store, rows)
        const ids = JSON.stringify(rows.map(({ id }) => id))
        this.#sql.exec('delete from entries where id in (select value from json_each(?))', ids)
      }
    })
  }
}
