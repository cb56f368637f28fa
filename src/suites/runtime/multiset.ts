import { canonical, isObject } from './json.ts'

/** The table of an outcome that is a bare list. */
export const LIST = 'record'

/** One record of an outcome, and where it was found. */
export interface Entry {
  table: string
  /** Its key, in a table that is an object. A table that is a single value is its own key. */
  key?: string
  value: unknown
}

/** The items of `these` that `those` has no copy of. Each copy answers for one item. */
export function without<Item>(these: Item[], those: Item[], identify: (item: Item) => unknown): Item[] {
  const copies = new Map<unknown, number>()
  for (const identity of those.map(identify)) copies.set(identity, (copies.get(identity) ?? 0) + 1)
  return these.filter((item) => {
    const identity = identify(item)
    const left = copies.get(identity) ?? 0
    copies.set(identity, left - 1)
    return left <= 0
  })
}

export function identityOf({ table, key, value }: Entry): string {
  return canonical([table, key, value])
}

/** The records that only one of two outcomes has. An outcome is a list of records, or an object of tables. */
export function recordsApart(first: unknown, second: unknown): [Entry[], Entry[]] {
  const tablesOf = (outcome: unknown): Map<string, unknown> =>
    new Map(isObject(outcome) ? Object.entries(outcome) : [[LIST, outcome]])
  const [ours, theirs] = [tablesOf(first), tablesOf(second)]
  const tables = [...new Set([...ours.keys(), ...theirs.keys()])].filter((name) => ours.get(name) !== theirs.get(name))
  const these = tables.flatMap((table) => entriesOf(table, ours.get(table), theirs.get(table)))
  const those = tables.flatMap((table) => entriesOf(table, theirs.get(table), ours.get(table)))
  return [without(these, those, identityOf), without(those, these, identityOf)]
}

/** A table's records, less those that plainly are in `other` too. Sorting every record's keys would be slow in a large one. */
function entriesOf(table: string, rows: unknown, other: unknown): Entry[] {
  if (rows === undefined) return []
  if (Array.isArray(rows)) return rowsNotIn(rows, Array.isArray(other) ? other : []).map((value) => ({ table, value }))
  if (!isObject(rows)) return [{ table, key: table, value: rows }]
  const keys = Object.keys(rows).filter((key) => !isObject(other) || !alike(rows[key], other[key]))
  return keys.map((key) => ({ table, key, value: rows[key] }))
}

const alike = (a: unknown, b: unknown): boolean => a === b || JSON.stringify(a) === JSON.stringify(b)

function rowsNotIn(rows: unknown[], other: unknown[]): unknown[] {
  const outOfPlace = (list: unknown[], twin: unknown[]): unknown[] => list.filter((row, index) => row !== twin[index])
  const [ours, theirs] = [outOfPlace(rows, other), outOfPlace(other, rows)]
  const itself = (row: unknown): unknown => row
  return without(without(ours, theirs, itself), without(theirs, ours, itself), (row) => JSON.stringify(row))
}
