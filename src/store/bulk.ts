import { getTableColumns, getTableName } from 'drizzle-orm'
import type { SQLiteTable } from 'drizzle-orm/sqlite-core'
import type { Store } from './store.ts'

/**
 * One statement that writes many rows, replacing any with the same key. The rows travel as one JSON value, because D1
 * takes only 100 parameters; keep them under 1 MB together.
 */
export function upsertStatement<Table extends SQLiteTable>(
  { d1 }: Store,
  table: Table,
  rows: Table['$inferInsert'][],
): D1PreparedStatement {
  const columns = Object.keys(getTableColumns(table))
  const names = columns.map((column) => `"${column}"`).join(', ')
  const values = columns.map((_, index) => `value ->> ${index}`).join(', ')
  // Unless it is materialized, each row is written out as text again for each of its columns.
  const query = `insert or replace into ${getTableName(table)} (${names})
    with given as materialized (select value from json_each(?)) select ${values} from given`
  // As lists, rows are half the size, and SQLite finds a field without comparing names.
  const lists = rows.map((row: Record<string, unknown>) => columns.map((column) => row[column]))
  return d1.prepare(query).bind(JSON.stringify(lists))
}

export function* batchesOf<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size)
}
