import type { Call } from '../core/call.ts'
import type { MeterOptions } from '../ledger/meter.ts'
import type { InFlightCalls } from '../ledger/reservations.ts'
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
  inFlight: InFlightCalls
}

const CALLS = '#call/'
const IN_FLIGHT = '#open/'

/**
 * The journal of one episode, and the calls that it has paid for. Nothing that follows a write can leave the object
 * before the write is on disk, so a reply is kept before it is acted on.
 */
export function openJournal(sql: SqlStorage, scope: string): JournalStore {
  const entries = readEntries(sql, scope)
  const callsUnder = (prefix: string): Call[] =>
    [...entries].filter(([path]) => path.startsWith(prefix)).map(([, text]) => JSON.parse(text))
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
    history: { calls: callsUnder(CALLS), keep: (call) => writeEntry(sql, scope, CALLS + call.id, call) },
    inFlight: {
      lost: callsUnder(IN_FLIGHT),
      add: (call) => writeEntry(sql, scope, IN_FLIGHT + call.id, call),
      remove: (call) => void sql.exec('delete from journal where scope = ? and path = ?', scope, IN_FLIGHT + call.id),
    },
  }
}

/** The scopes that have sent a call without a reservation, and not recorded its end. */
export function scopesWithOpenCalls(sql: SqlStorage): string[] {
  const query = `select distinct scope from journal where path like '${IN_FLIGHT}%'`
  return Array.from(sql.exec<{ scope: string }>(query), ({ scope }) => scope)
}
