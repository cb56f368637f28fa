import { isJsonObject } from '../../core/json.ts'
import { canonicalJson } from '../json.ts'

/** The table name used for an outcome that is a bare list. */
export const DEFAULT_TABLE = 'record'

/** One record of an outcome, and where it was found. */
export interface RecordEntry {
  table: string
  /** Its key, in a table that is an object. A table that is a single value is its own key. */
  key?: string
  value: unknown
}

/** Multiset difference: each item of `those` cancels one equal item of `these`. */
export function subtractMultiset<Item>(these: Item[], those: Item[], identify: (item: Item) => unknown): Item[] {
  const copies = new Map<unknown, number>()
  for (const identity of those.map(identify)) copies.set(identity, (copies.get(identity) ?? 0) + 1)
  return these.filter((item) => {
    const identity = identify(item)
    const left = copies.get(identity) ?? 0
    copies.set(identity, left - 1)
    return left <= 0
  })
}

export function identityOf({ table, key, value }: RecordEntry): string {
  return canonicalJson([table, key, value])
}

/** The records that only one of two outcomes has. An outcome is a list of records, or an object of tables. */
export function diffRecords(first: unknown, second: unknown): [RecordEntry[], RecordEntry[]] {
  const tablesOf = (outcome: unknown): Map<string, unknown> =>
    new Map(isJsonObject(outcome) ? Object.entries(outcome) : [[DEFAULT_TABLE, outcome]])
  const [ours, theirs] = [tablesOf(first), tablesOf(second)]
  const tables = [...new Set([...ours.keys(), ...theirs.keys()])].filter((name) => ours.get(name) !== theirs.get(name))
  const these = tables.flatMap((table) => entriesOf(table, ours.get(table), theirs.get(table)))
  const those = tables.flatMap((table) => entriesOf(table, theirs.get(table), ours.get(table)))
  return [subtractMultiset(these, those, identityOf), subtractMultiset(those, these, identityOf)]
}

/** A table's records, without those that a cheap comparison finds in `other`. Canonical JSON of all would be slow. */
function entriesOf(table: string, rows: unknown, other: unknown): RecordEntry[] {
  if (rows === undefined) return []
  if (Array.isArray(rows)) return rowsNotIn(rows, Array.isArray(other) ? other : []).map((value) => ({ table, value }))
  if (!isJsonObject(rows)) return [{ table, key: table, value: rows }]
  const keys = Object.keys(rows).filter((key) => !isJsonObject(other) || !sameJson(rows[key], other[key]))
  return keys.map((key) => ({ table, key, value: rows[key] }))
}

const sameJson = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b)

function rowsNotIn(rows: unknown[], other: unknown[]): unknown[] {
  const outOfPlace = (list: unknown[], counterpart: unknown[]): unknown[] =>
    list.filter((row, index) => row !== counterpart[index])
  const [ours, theirs] = [outOfPlace(rows, other), outOfPlace(other, rows)]
  const itself = (row: unknown): unknown => row
  return subtractMultiset(subtractMultiset(ours, theirs, itself), subtractMultiset(theirs, ours, itself), (row) =>
    JSON.stringify(row),
  )
}
