import type { Grade, OutcomeRecord } from '../../scoring/result.ts'
import type { RecordDescription } from '../module.ts'
import { canonical, isObject } from './json.ts'

/** One record of an outcome, and where it was found. */
export interface Entry {
  table: string
  /** Its key, in a table that is an object. */
  key?: string
  value: unknown
  /** Equal for records that count as the same. */
  identity: string
}

/** A record that an episode added, changed or removed. */
export interface Effect {
  identity: string
  record: OutcomeRecord
  /** The record as a transcript's expected and actual state show it. */
  shown: unknown
}

const LIST = 'record'

/** An outcome as a multiset: the items of a list, or those of each of an object's fields. */
export function entriesOf(outcome: unknown): Entry[] {
  const tables = isObject(outcome) ? Object.entries(outcome) : [[LIST, outcome] as const]
  return tables.flatMap(([table, rows]) => {
    const entry = (value: unknown, key?: string): Entry => ({
      table,
      key,
      value,
      identity: canonical([table, key, value]),
    })
    if (Array.isArray(rows)) return rows.map((row) => entry(row))
    return isObject(rows) ? Object.entries(rows).map(([key, row]) => entry(row, key)) : [entry(rows, table)]
  })
}

/** The items of `these` that `those` has no copy of. Each copy answers for one item. */
export function without<Item extends { identity: string }>(these: Item[], those: Item[]): Item[] {
  const copies = new Map<string, number>()
  for (const { identity } of those) copies.set(identity, (copies.get(identity) ?? 0) + 1)
  return these.filter(({ identity }) => {
    const left = copies.get(identity) ?? 0
    copies.set(identity, left - 1)
    return left <= 0
  })
}

export interface Outcome {
  entries: Entry[]
  describe(record: unknown): RecordDescription | undefined
}

/** What happened between two outcomes. A record that went and came back with the same subject was changed. */
export function effectsBetween(start: Outcome, end: Outcome): Effect[] {
  const gone = without(start.entries, end.entries).map((entry) => effectOf(entry, start, 'removed'))
  const made = without(end.entries, start.entries).map((entry) => {
    const added = effectOf(entry, end, 'added')
    const { kind, subject } = added.record
    const earlier = gone.findIndex(({ record }) => record.kind === kind && record.subject === subject)
    if (earlier < 0) return added
    gone.splice(earlier, 1)
    return effectOf(entry, end, 'changed')
  })
  return [...made, ...gone]
}

export function differenceOf(expected: Effect[], actual: Effect[]): Pick<Grade, 'missing' | 'unexpected'> {
  return {
    missing: without(expected, actual).map(({ record }) => record),
    unexpected: without(actual, expected).map(({ record }) => record),
  }
}

function effectOf(entry: Entry, outcome: Outcome, how: 'added' | 'changed' | 'removed'): Effect {
  const { table, key, value, identity } = entry
  const own = outcome.describe(value) ?? {}
  const fields = isObject(value) ? value : { value }
  const subject = own.subject ?? key ?? wordsFor(fields.id ?? Object.values(fields)[0])
  const record: OutcomeRecord = {
    kind: own.kind ?? table,
    subject: String(subject),
    label: own.label ?? labelOf(entry),
    verb: how === 'removed' ? how : (own.verb ?? how),
    fields: how === 'removed' ? { ...fields, removed: true } : fields,
  }
  const keyed = key === undefined || key === table ? value : { [key]: value }
  const placed = table === LIST && key === undefined ? keyed : { [table]: keyed }
  return { identity: `${how} ${identity}`, record, shown: how === 'removed' ? { removed: placed } : placed }
}

const wordsFor = (value: unknown): string => (typeof value === 'string' ? value : canonical(value))

function labelOf({ table, key, value }: Entry): string {
  const parts = isObject(value) ? Object.entries(value).map(([field, item]) => `${field} ${wordsFor(item)}`) : []
  const contents = parts.length > 0 ? parts.join(', ') : wordsFor(value)
  const short = contents.length > 160 ? `${contents.slice(0, 160)}…` : contents
  const place = [...new Set([table, key])].filter((part) => part !== undefined && part !== LIST).join(' ')
  return place ? `${place} (${short})` : short
}
