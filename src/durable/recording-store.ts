import { DurableObject } from 'cloudflare:workers'
import { LIMITS } from '../core/limits.ts'
import type { Exchange } from '../episodes/live/recordings.ts'
import { MAX_LOG_LENGTH } from '../episodes/message-log.ts'
import { migrate } from '../store/object-migrations.ts'
import type { Env } from './env.ts'

const DAY_MS = 86_400_000

/** Expired recordings are never read, and are deleted at most this much later. */
const SWEEP_MS = 60_000

/** What one read returns, past its first recording. */
const READ_LENGTH = 4_000_000

const MIGRATIONS = [
  `create table episodes (id text primary key, startedAt integer not null, deletedAt integer not null default 0,
     length integer not null default 0, isCut integer not null default 0, tools text);
   create index episodes_age on episodes (startedAt);
   create table messages (episode text not null, key text not null, json text not null);
   create unique index messages_key on messages (episode, key)`,
]

type EpisodeRow = { deletedAt: number; length: number; isCut: number; tools: string | null }

/** The recorded prompts and replies of one key. An episode's are kept whole, for so many days from its first. */
export class RecordingStore extends DurableObject<Env> {
  readonly #sql = this.ctx.storage.sql
  readonly #kv = this.ctx.storage.kv
  #isSweepSet = false

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    migrate(ctx.storage, MIGRATIONS)
  }

  /** `days` is the key's setting as the sender knows it, which may be a second old. So `keepFor` stands over it. */
  async save(exchanges: Exchange[], days: number): Promise<void> {
    if (this.#kv.get('days') === undefined) this.#kv.put('days', days)
    if (this.#keepMs() === 0) return
    const clearedAt = this.#kv.get<number>('clearedAt') ?? 0
    for (const exchange of exchanges) if (exchange.askedAt > clearedAt) this.#add(exchange)
    while (this.#sql.databaseSize > LIMITS.recordingBytes) {
      if (this.#forget('select id from episodes order by startedAt limit 100') === 0) break
    }
    if (!this.#isSweepSet) await this.#setSweep()
  }

  /** As JSON: a recording or null for each of these episodes, or for as many as fit. */
  read(ids: string[], roles: string[] | undefined): string {
    const found: string[] = []
    let length = 0
    for (const id of ids) {
      if (length > READ_LENGTH) break
      const query = 'select * from episodes where id = ? and startedAt > ? and length > 0'
      const [row] = this.#sql.exec<EpisodeRow>(query, id, Date.now() - this.#keepMs())
      const json =
        row && `{"messages":[${this.#messagesOf(id, roles)}],"tools":${row.tools ?? '[]'},"isCut":${row.isCut > 0}}`
      found.push(json ?? 'null')
      length += json?.length ?? 0
    }
    return `[${found}]`
  }

  /** It notes the time, so that a request which began before now is not recorded when it ends. */
  async remove(id: string | undefined): Promise<void> {
    if (id === undefined) {
      this.#sql.exec('delete from messages; delete from episodes')
      return this.#kv.put('clearedAt', Date.now())
    }
    this.#sql.exec('delete from messages where episode = ?', id)
    this.#sql.exec('insert or replace into episodes (id, startedAt, deletedAt) values (?1, ?2, ?2)', id, Date.now())
  }

  async keepFor(days: number): Promise<void> {
    this.#kv.put('days', days)
    await (days === 0 ? this.remove(undefined) : this.alarm())
  }

  override async alarm(): Promise<void> {
    this.#forget('select id from episodes where startedAt <= ?', Date.now() - this.#keepMs())
    await this.#setSweep()
  }

  #keepMs(): number {
    return (this.#kv.get<number>('days') ?? 0) * DAY_MS
  }

  async #setSweep(): Promise<void> {
    const { oldest } = this.#sql.exec<{ oldest: number | null }>('select min(startedAt) as oldest from episodes').one()
    this.#isSweepSet = oldest !== null
    if (oldest !== null) await this.ctx.storage.setAlarm(Math.max(oldest + this.#keepMs(), Date.now() + SWEEP_MS))
  }

  /** Deletes the episodes that a query selects, and returns how many rows that was. */
  #forget(query: string, ...values: number[]): number {
    this.#sql.exec(`delete from messages where episode in (${query})`, ...values)
    return this.#sql.exec(`delete from episodes where id in (${query})`, ...values).rowsWritten
  }

  #messagesOf(id: string, roles: string[] | undefined): string[] {
    const query = `select json from messages where episode = ?1
      and (?2 is null or json ->> 'role' in (select value from json_each(?2))) order by rowid`
    return Array.from(
      this.#sql.exec<{ json: string }>(query, id, roles ? JSON.stringify(roles) : null),
      ({ json }) => json,
    )
  }

  /** A request repeats its conversation so far, of which only the new messages are added. */
  #add({ episode, askedAt, messages, tools, isCut }: Exchange): void {
    this.#sql.exec('insert or ignore into episodes (id, startedAt) values (?, ?)', episode, askedAt)
    const row = this.#sql.exec<EpisodeRow>('select deletedAt, length from episodes where id = ?', episode).one()
    if (askedAt <= row.deletedAt) return
    const known = new Set(
      Array.from(this.#sql.exec('select key from messages where episode = ?', episode), ({ key }) => key),
    )
    let { length } = row
    for (const [key, json] of messages.filter(([each]) => !known.has(each))) {
      length += json.length
      if (length > MAX_LOG_LENGTH) break
      this.#sql.exec('insert into messages values (?, ?, ?)', episode, key, json)
    }
    const update = 'update episodes set length = ?, isCut = max(isCut, ?), tools = coalesce(tools, ?) where id = ?'
    this.#sql.exec(update, length, Number(isCut || length > MAX_LOG_LENGTH), tools, episode)
  }
}
