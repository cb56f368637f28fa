import type { Call } from '../core/call.ts'
import type { Ledger } from '../ledger/ledger.ts'
import type { MeterOptions } from '../ledger/meter.ts'
import { bookLost } from '../ledger/reservations.ts'
import type { Journal } from '../models/model.ts'
import { prefixRange, splitText } from '../store/blobs.ts'

/** The first migration of any object that keeps journals. A value may pass 2 MB, so it is stored in parts. */
export const JOURNAL_TABLE = `create table journal (
  scope text not null, path text not null, part integer not null, text text not null,
  primary key (scope, path, part)
) without rowid`

export function writeEntry(sql: SqlStorage, scope: string, path: string, value: unknown): void {
  splitText(JSON.stringify(value) ?? 'null').forEach((text, part) => {
    sql.exec('insert or replace into journal values (?, ?, ?, ?)', scope, path, part, text)
  })
}

export function deleteEntries(sql: SqlStorage, scope: string, prefix: string): void {
  sql.exec('delete from journal where scope = ? and path >= ? and path < ?', scope, ...prefixRange(prefix))
}

/** A scope's entries as JSON text, in the order of their paths. */
export function readEntries(sql: SqlStorage, scope: string): Map<string, string> {
  const entries = new Map<string, string>()
  const query = 'select path, text from journal where scope = ? order by path, part'
  for (const { path, text } of sql.exec<{ path: string; text: string }>(query, scope)) {
    entries.set(path, (entries.get(path) ?? '') + text)
  }
  return entries
}

export interface JournalStore {
  journal: Journal
  history: NonNullable<MeterOptions['history']>
}

const CALLS = '#call/'

/**
 * The journal of one episode, and the calls that it has paid for. Nothing that follows a write can leave the object
 * before the write is on disk, so a reply is kept before it is acted on.
 */
export function openJournal(sql: SqlStorage, scope: string): JournalStore {
  const entries = readEntries(sql, scope)
  const calls = [...entries].filter(([path]) => path.startsWith(CALLS)).map(([, text]): Call => JSON.parse(text))
  return {
    journal: {
      async once(path, produce) {
        const kept = entries.get(path)
        if (kept !== undefined) return JSON.parse(kept)
        const value = await produce()
        writeEntry(sql, scope, path, value)
        return value
      },
    },
    history: { calls, keep: (call) => writeEntry(sql, scope, CALLS + call.id, call) },
  }
}

/**
 * In formats 1 and 2, a call under no budget was noted in its journal, and reached the ledger only when it ended. This
 * books those that a crash left there, in one scope or in all.
 */
export async function bookEarlierOpenCalls(ledger: Ledger, sql: SqlStorage, scope?: string): Promise<void> {
  const query = `select scope, path, text from journal where path glob '#open/*' ${scope === undefined ? '' : 'and scope = ?'}`
  for (const entry of sql
    .exec<Record<'scope' | 'path' | 'text', string>>(query, ...(scope === undefined ? [] : [scope]))
    .toArray()) {
    await bookLost(ledger, JSON.parse(entry.text))
    sql.exec('delete from journal where scope = ? and path = ?', entry.scope, entry.path)
  }
}
