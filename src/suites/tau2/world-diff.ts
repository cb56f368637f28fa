// How two worlds differ. They share their base, so only the rows in their overlays can.
import type { Grade, OutcomeRecord } from '../../core/episode-result.ts'
import { dumps, isDict } from './python/json.ts'
import { WholeFloat } from './python/numbers.ts'
import type { World } from './world.ts'

interface Field {
  path: string[]
  expected: unknown
  actual: unknown
}

interface RowDifference {
  kind: string
  id: string
  fields: Field[]
}

/** The original compares a hash of JSON: the order of a list counts, that of a map does not, and `2.0` is not `2`. */
function differingFields(expected: unknown, actual: unknown, path: string[] = []): Field[] {
  if (Object.is(expected, actual)) return []
  if (isDict(expected) && isDict(actual)) {
    const names = new Set([...Object.keys(expected), ...Object.keys(actual)])
    return [...names].flatMap((name) => differingFields(expected[name], actual[name], [...path, name]))
  }
  const areSameList =
    Array.isArray(expected) &&
    Array.isArray(actual) &&
    expected.length === actual.length &&
    expected.every((item, at) => same(item, actual[at]))
  const areSameFloat = expected instanceof WholeFloat && actual instanceof WholeFloat && expected.value === actual.value
  return areSameList || areSameFloat ? [] : [{ path, expected, actual }]
}

function same(left: unknown, right: unknown): boolean {
  return differingFields(left, right).length === 0
}

export function differingRows(expected: World, actual: World): RowDifference[] {
  return Object.entries(expected.tables).flatMap(([kind, table]) => {
    const other = actual.tables[kind]
    const ids = new Set([...table.overlay.keys(), ...(other?.overlay.keys() ?? [])])
    const rows = [...ids].map((id) => ({ kind, id, fields: differingFields(table.get(id), other?.get(id)) }))
    return rows.filter(({ fields }) => fields.length > 0)
  })
}

function valueAt(row: unknown, path: string[]): unknown {
  return path.reduce((value, name) => (isDict(value) ? value[name] : undefined), row)
}

type Explanation = Pick<Grade, 'missing' | 'unexpected'>
type WorldName = 'expected' | 'actual'

/** Describes a row's changes in one world. Lists of records are too long to show, so they are only named, at the end. */
function listChanges(fields: Field[], world: WorldName, [to, its] = ['to', 'its ']): string {
  const isLong = ({ [world]: value }: Field): boolean => Array.isArray(value) && value.some(isDict)
  const short = fields
    .filter((field) => !isLong(field))
    .map((field) => `${field.path.join('.')} ${to} ${dumps(field[world])}`)
  return [...short, ...fields.filter(isLong).map((field) => `${its}${field.path.join('.')}`)].join(', ')
}

function shown(value: unknown): unknown {
  return value instanceof WholeFloat ? `the float ${dumps(value)}` : value
}

/** A record for each world in which the differing fields have changed since the start. */
function describeRow({ kind, id, fields }: RowDifference, before: unknown): Partial<Record<WorldName, OutcomeRecord>> {
  const changedIn = (['expected', 'actual'] as const).filter((world) =>
    fields.some((field) => !same(field[world], valueAt(before, field.path))),
  )
  // If both changed, the diagnosis shows their fields side by side, and the label need not repeat them.
  const listsChanges = Boolean(before) && changedIn.length === 1
  const describe = (world: WorldName): OutcomeRecord => ({
    kind,
    subject: id,
    verb: before ? 'changed' : 'created',
    label: listsChanges ? `${kind} ${id} (${listChanges(fields, world)})` : `${kind} ${id}`,
    ...(listsChanges && { neutralLabel: `${kind} ${id} (${listChanges(fields, world, ['→', ''])})` }),
    fields: Object.fromEntries(fields.map((field) => [field.path.join('.') || kind, shown(field[world])])),
  })
  return Object.fromEntries(changedIn.map((world) => [world, describe(world)]))
}

/** Splits the differences into what the episode left undone and what it did instead. */
export function explainDifferences(start: World, expected: World, actual: World): Explanation {
  const rows = differingRows(expected, actual)
  const isCause = (kind: string, { path }: Field): boolean => !start.sideEffects.test([kind, ...path].join('.'))
  const causes = rows
    .map((row) => ({ ...row, fields: row.fields.filter((field) => isCause(row.kind, field)) }))
    .filter(({ fields }) => fields.length > 0)
  const shownRows = causes.length > 0 ? causes : rows
  const records = shownRows.map((row) => describeRow(row, start.tables[row.kind]?.get(row.id)))
  return {
    missing: records.flatMap((record) => record.expected ?? []),
    unexpected: records.flatMap((record) => record.actual ?? []),
  }
}

/** The rows that differ from the start, by name. Only these are stored with the episode. */
export function changedRows(start: World, end: World): Record<string, unknown> {
  const rows = differingRows(start, end)
  return Object.fromEntries(rows.map(({ kind, id }) => [`${kind} ${id}`, end.tables[kind]?.get(id)]))
}
