import type { Grade, OutcomeRecord } from '../../core/episode-result.ts'
import type { RecordDescription } from '../module.ts'
import { canonical, isObject } from './json.ts'
import { type Entry, identityOf, LIST, recordsApart, without } from './multiset.ts'

/** A record that an episode added, changed or removed. */
export interface Effect {
  identity: string
  record: OutcomeRecord
  /** The record as a transcript's expected and actual state show it. */
  shown: unknown
}

export interface FinalState {
  records: unknown
  describe(record: unknown): RecordDescription | undefined
}

/** What happened between two outcomes. A record that went and came back with the same subject was changed. */
export function effectsBetween(start: FinalState, end: FinalState): Effect[] {
  const [went, came] = recordsApart(start.records, end.records)
  const gone = went.map((entry) => effectOf(entry, start, 'removed'))
  const made = came.map((entry) => {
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
  const recordsOnlyIn = (these: Effect[], those: Effect[]): OutcomeRecord[] =>
    without(these, those, ({ identity }) => identity).map(({ record }) => record)
  return { missing: recordsOnlyIn(expected, actual), unexpected: recordsOnlyIn(actual, expected) }
}

function effectOf(entry: Entry, outcome: FinalState, how: 'added' | 'changed' | 'removed'): Effect {
  const { table, key, value } = entry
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
  return { identity: `${how} ${identityOf(entry)}`, record, shown: how === 'removed' ? { removed: placed } : placed }
}

const wordsFor = (value: unknown): string => (typeof value === 'string' ? value : canonical(value))

function labelOf({ table, key, value }: Entry): string {
  const parts = isObject(value) ? Object.entries(value).map(([field, item]) => `${field} ${wordsFor(item)}`) : []
  const contents = parts.length > 0 ? parts.join(', ') : wordsFor(value)
  const short = contents.length > 160 ? `${contents.slice(0, 160)}…` : contents
  const place = [...new Set([table, key])].filter((part) => part !== undefined && part !== LIST).join(' ')
  return place ? `${place} (${short})` : short
}
