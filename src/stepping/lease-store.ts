// All that a Stepper stores: its open episodes with their steps and journals, and the terms behind OpenEnv addresses.

import { JOURNAL_TABLE, type JournalStore, openJournal, readEntries, writeEntry } from '../episodes/journal.ts'
import { migrate } from '../store/object-migrations.ts'
import type { Receipt } from './answers.ts'
import type { ReadTurn } from './turn.ts'

const MIGRATIONS = [
  JOURNAL_TABLE,
  `create table leases (id text primary key, expiresAt integer not null) without rowid;
   create index leases_expiry on leases (expiresAt)`,
]

/** A step is written before it is played, and again with its answer. */
export interface Step extends Receipt {
  turn: ReadTurn
}

/** Keeps things by id, each until its lease runs out. */
export class LeaseStore {
  constructor(private readonly storage: DurableObjectStorage) {}

  /** The tables go when the last lease does. */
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

  /** What was put there, while its lease lasts. */
  get<Value>(id: string): Value | undefined {
    const text = this.holds(id, Date.now()) ? readEntries(this.#sql, `${id}/value`).get('') : undefined
    return text === undefined ? undefined : JSON.parse(text)
  }

  /** Whether it has a lease that lasts past this time, or without one, any lease at all. */
  holds(id: string, time = 0): boolean {
    const query = 'select 1 from leases where id = ? and expiresAt > ?'
    return this.#hasTables && this.#sql.exec(query, id, time).toArray().length > 0
  }

  async lease(id: string, expiresAt: number): Promise<void> {
    this.#sql.exec('insert or replace into leases values (?, ?)', id, expiresAt)
    if (expiresAt < ((await this.storage.getAlarm()) ?? Infinity)) await this.storage.setAlarm(expiresAt)
  }

  steps(id: string): Step[] {
    return [...readEntries(this.#sql, `${id}/steps`).values()].map((text): Step => JSON.parse(text))
  }

  putStep(id: string, index: number, step: Step): void {
    writeEntry(this.#sql, `${id}/steps`, String(index).padStart(6, '0'), step)
  }

  memory(id: string): JournalStore {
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

  /** Sets the alarm for the next lease to run out, but not before `soonest`. With none, it gives back all its storage. */
  async tidy(soonest: number): Promise<void> {
    const { next } = this.#sql.exec<{ next: number | null }>('select min(expiresAt) as next from leases').one()
    await (next === null ? this.storage.deleteAll() : this.storage.setAlarm(Math.max(next, soonest)))
  }
}
