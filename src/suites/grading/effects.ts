import type { Grade, OutcomeRecord } from '../../core/episode-result.ts'
import { isJsonObject } from '../../core/json.ts'
import { canonicalJson } from '../json.ts'
import type { RecordDescription } from '../module/published-types.ts'
import { DEFAULT_TABLE, diffRecords, identityOf, type RecordEntry, subtractMultiset } from './record-diff.ts'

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

/** The differences between two outcomes. A removed and an added record with the same subject count as one change. */
export function effectsBetween(start: FinalState, end: FinalState): Effect[] {
  const [onlyAtStart, onlyAtEnd] = diffRecords(start.records, end.records)
  const removed = onlyAtStart.map((entry) => effectOf(entry, start, 'removed'))
  const addedOrChanged = onlyAtEnd.map((entry) => {
    const added = effectOf(entry, end, 'added')
    const { kind, subject } = added.record
    const earlier = removed.findIndex(({ record }) => record.kind === kind && record.subject === subject)
    if (earlier < 0) return added
    removed.splice(earlier, 1)
    return effectOf(entry, end, 'changed')
  })
  return [...addedOrChanged, ...removed]
}

export function differenceOf(expected: Effect[], actual: Effect[]): Pick<Grade, 'missing' | 'unexpected'> {
  const recordsOnlyIn = (these: Effect[], those: Effect[]): OutcomeRecord[] =>
    subtractMultiset(these, those, ({ identity }) => identity).map(({ record }) => record)
  return { missing: recordsOnlyIn(expected, actual), unexpected: recordsOnlyIn(actual, expected) }
}

function effectOf(entry: RecordEntry, outcome: FinalState, verb: 'added' | 'changed' | 'removed'): Effect {
  const { table, key, value } = entry
  const described = outcome.describe(value) ?? {}
  const fields = isJsonObject(value) ? value : { value }
  const subject = described.subject ?? key ?? asText(fields.id ?? Object.values(fields)[0])
  const record: OutcomeRecord = {
    kind: described.kind ?? table,
    subject: String(subject),
    label: described.label ?? labelOf(entry),
    ...(described.neutralLabel && { neutralLabel: described.neutralLabel }),
    verb: verb === 'removed' ? verb : (described.verb ?? verb),
    fields: verb === 'removed' ? { ...fields, removed: true } : fields,
  }
  const keyed = key === undefined || key === table ? value : { [key]: value }
  const placed = table === DEFAULT_TABLE && key === undefined ? keyed : { [table]: keyed }
  return { identity: `${verb} ${identityOf(entry)}`, record, shown: verb === 'removed' ? { removed: placed } : placed }
}

const asText = (value: unknown): string => (typeof value === 'string' ? value : canonicalJson(value))

function labelOf({ table, key, value }: RecordEntry): string {
  const parts = isJsonObject(value) ? Object.entries(value).map(([field, item]) => `${field} ${asText(item)}`) : []
  const contents = parts.length > 0 ? parts.join(', ') : asText(value)
  const short = contents.length > 160 ? `${contents.slice(0, 160)}…` : contents
  const place = [...new Set([table, key])].filter((part) => part !== undefined && part !== DEFAULT_TABLE).join(' ')
  return place ? `${place} (${short})` : short
}
