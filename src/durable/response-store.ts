import { DurableObject } from 'cloudflare:workers'
import { LIMITS } from '../core/limits.ts'
import { migrate } from '../store/object-migrations.ts'
import type { Env } from './env.ts'

/** A row holds 2 MB, and a character takes up to three bytes. */
const PART_LENGTH = 600_000

/** What one load or save may move. An RPC takes 32 MiB, and a character can take two bytes there. */
export const MAX_LENGTH = 15_000_000

/** Expired rows are never read, and are deleted at most this much later. */
const SWEEP_MS = 60_000

/** The text of an item whose id its server has used twice. */
const AMBIGUOUS = 'null'

const MIGRATIONS = [
  `create table entries (name text not null, part integer not null, text text not null, previous text, expiresAt integer not null);
   create unique index entries_name on entries (name, part);
   create index entries_expiry on entries (expiresAt)`,
]

/** A response's input and output as a JSON list, or one output item. */
export type Entry = [name: string, text: string, previous: string | null]

type Row = { text: string; previous: string | null }

/** The responses that one key's requests may refer to. */
export class ResponseStore extends DurableObject<Env> {
  #isSweepSet = false

  constructor(ctx: DurableObjectState, env: Env) {
    super(ctx, env)
    migrate(ctx.storage, MIGRATIONS)
  }

  async save(entries: Entry[], keepSeconds: number): Promise<void> {
    const { storage } = this.ctx
    const expiresAt = Date.now() + keepSeconds * 1000
    for (const entry of entries) this.#insert(entry, expiresAt)
    while (storage.sql.databaseSize > LIMITS.keptResponseBytes) {
      const oldest = 'select name from entries order by expiresAt limit 100'
      if (storage.sql.exec(`delete from entries where name in (${oldest})`).rowsWritten === 0) break
    }
    if (this.#isSweepSet) return
    this.#isSweepSet = true
    if ((await storage.getAlarm()) === null) await storage.setAlarm(expiresAt)
  }

  /** The entries from a response back to the first, and those with these names. Null if together they are too long. */
  load(
    response: string | null,
    names: string[],
    keepSeconds: number,
  ): { chain: string[] | null; texts: (string | null)[] } | null {
    const expiresAt = Date.now() + keepSeconds * 1000
    let length = 0
    const use = (name: string): Row | undefined => {
      const row = length > MAX_LENGTH ? undefined : this.#read(name)
      if (row) this.ctx.storage.sql.exec('update entries set expiresAt = ? where name = ?', expiresAt, name)
      length += row?.text.length ?? 0
      return row
    }

    let chain: string[] | null = []
    for (let name = response; name && chain; ) {
      const row = use(name)
      if (row) chain.push(row.text)
      else chain = null
      name = row?.previous ?? null
    }
    const texts = names.map((name) => use(name)?.text ?? null)
    return length > MAX_LENGTH ? null : { chain, texts }
  }

  override async alarm(): Promise<void> {
    const { storage } = this.ctx
    storage.sql.exec('delete from entries where expiresAt <= ?', Date.now())
    const { next } = storage.sql.exec<{ next: number | null }>('select min(expiresAt) as next from entries').one()
    this.#isSweepSet = next !== null
    if (next !== null) await storage.setAlarm(Math.max(next, Date.now() + SWEEP_MS))
  }

  #read(name: string): Row | undefined {
    const query = 'select text, previous from entries where name = ? and expiresAt > ? order by part'
    const rows = this.ctx.storage.sql.exec<Row>(query, name, Date.now()).toArray()
    return rows[0] && { text: rows.map(({ text }) => text).join(''), previous: rows[0].previous }
  }

  #insert([name, given, previous]: Entry, expiresAt: number): void {
    const { sql } = this.ctx.storage
    // The name may be taken: by an expired entry, by this same one if the save is repeated, or by another item.
    const known = this.#read(name)?.text ?? given
    sql.exec('delete from entries where name = ?', name)
    for (const [part, text] of partsOf(known === given ? given : AMBIGUOUS).entries()) {
      sql.exec('insert into entries values (?, ?, ?, ?, ?)', name, part, text, previous, expiresAt)
    }
  }
}

/** Never cuts between the two halves of a character, which SQLite could not store. */
function partsOf(text: string): string[] {
  const parts: string[] = []
  for (let start = 0, end = 0; start < text.length; start = end) {
    end = start + PART_LENGTH
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end -= 1
    parts.push(text.slice(start, end))
  }
  return parts
}
