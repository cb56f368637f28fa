// All that a Stepper stores: its open episodes with their steps and journals, and the grants of OpenEnv addresses.

import { JOURNAL_TABLE, type JournalStore, openJournal, readEntries, writeEntry } from '../episodes/journal.ts'
import { migrate } from '../store/object-migrations.ts'
import type { StepResponse } from './responses.ts'
import type { ParsedTurn } from './step-input.ts'

const MIGRATIONS = [
  JOURNAL_TABLE,
  `create table leases (id text primary key, expiresAt integer not null) without rowid;
   create index leases_expiry on leases (expiresAt)`,
]

/** A step's request, by its hash, with the response once there is one. It is stored, for a trainer that retries. */
export interface Receipt {
  hash: string
  idempotencyKey?: string | undefined
  answer?: StepResponse
}

/** A step is written before it is played, and again with its response. */
export interface StoredStep extends Receipt {
  turn: ParsedTurn
}

/** Stores values by id, each until its lease expires. */
export class LeaseStore {
  constructor(private readonly storage: DurableObjectStorage) {}

  /** The tables are dropped with the last lease, so they may have to be created again. */
  get #sql(): SqlStorage {
    migrate(this.storage, MIGRATIONS)
    return this.storage.sql
  }

  get #hasTables(): boolean {
    return this.storage.kv.get('migrations') !== undefined
  }

  put(id: string, value: unknown): void {
    writeEntry(this.#sql, `${id}/value`, '', value)
  }

  /** Undefined once its lease has expired. */
  get<Value>(id: string): Value | undefined {
    const text = this.hasLease(id, Date.now()) ? readEntries(this.#sql, `${id}/value`).get('') : undefined
    return text === undefined ? undefined : JSON.parse(text)
  }

  /** Whether it has a lease that lasts past `time`. By default an expired one counts too. */
  hasLease(id: string, time = 0): boolean {
    const query = 'select 1 from leases where id = ? and expiresAt > ?'
    return this.#hasTables && this.#sql.exec(query, id, time).toArray().length > 0
  }

  async lease(id: string, expiresAt: number): Promise<void> {
    this.#sql.exec('insert or replace into leases values (?, ?)', id, expiresAt)
    if (expiresAt < ((await this.storage.getAlarm()) ?? Infinity)) await this.storage.setAlarm(expiresAt)
  }

  steps(id: string): StoredStep[] {
    return [...readEntries(this.#sql, `${id}/steps`).values()].map((text): StoredStep => JSON.parse(text))
  }

  putStep(id: string, index: number, step: StoredStep): void {
    writeEntry(this.#sql, `${id}/steps`, String(index).padStart(6, '0'), step)
  }

  journal(id: string): JournalStore {
    return openJournal(this.#sql, `${id}/journal`)
  }

  remove(id: string): void {
    if (!this.#hasTables) return
    this.#sql.exec('delete from leases where id = ?', id)
    this.#sql.exec('delete from journal where scope in (?, ?, ?)', `${id}/value`, `${id}/steps`, `${id}/journal`)
  }

  expired(): string[] {
    const rows = this.#sql.exec<{ id: string }>('select id from leases where expiresAt <= ?', Date.now())
    return rows.toArray().map(({ id }) => id)
  }

  /** Sets the alarm for the next expiry, but not before `soonest`. With no lease left, it deletes all storage. */
  async scheduleCleanup(soonest: number): Promise<void> {
    const { next } = this.#sql.exec<{ next: number | null }>('select min(expiresAt) as next from leases').one()
    await (next === null ? this.storage.deleteAll() : this.storage.setAlarm(Math.max(next, soonest)))
  }
}
