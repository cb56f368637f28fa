import { oneOf, quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { parseJsonValues } from '../json.ts'
import { countRequiredHeadings, normalizeHeading } from './columns.ts'
import { tableInGrid } from './grid.ts'
import { type DataTable, isPlainObject, type TableReadOptions } from './table.ts'

interface Item {
  place: string
  value: unknown
}

const numbered = (values: unknown[]): Item[] => values.map((value, index) => ({ place: `item ${index + 1}`, value }))

/** Whether a field holds a whole column. A list of chat messages does not: it is one prompt. */
function isColumn(value: unknown): boolean {
  return value instanceof Object && !Object.values(value).some((item) => isPlainObject(item) && 'role' in item)
}

/** The rows inside an object: a list under some name, or one of the layouts that pandas writes. */
function unwrap(whole: Record<string, unknown>, options: TableReadOptions): unknown[] {
  const { columns, data } = whole
  if (Array.isArray(columns) && Array.isArray(data)) return [columns, ...data]
  const fields = Object.entries(whole)
  const isRow = (value: unknown): boolean =>
    isPlainObject(value) && countRequiredHeadings(Object.keys(value), options) === 2
  if (isRow(whole)) return fields.every(([, value]) => isColumn(value)) ? transpose(fields) : [whole]
  if (fields.every(([, value]) => isRow(value))) return fields.map(([id, value]) => ({ id, ...Object(value) }))

  const lists = fields.filter(([, value]) => Array.isArray(value) && value.some(isPlainObject))
  const fitting = lists.filter(([, value]) => Object.values(Object(value)).some(isRow))
  const found = fitting.length > 0 ? fitting : lists
  if (found.length > 1) {
    const noun = options.rowKind?.noun ?? 'questions'
    throw new CliError(`The ${noun} could be in ${oneOf(found.map(([name]) => quote(name)))}. Save one list alone.`)
  }
  return found[0] ? Object.values(Object(found[0][1])) : [whole]
}

function transpose(columns: [string, unknown][]): unknown[] {
  const keys = Object.keys(Object(columns[0]?.[1]))
  return keys.map((key) => Object.fromEntries(columns.map(([name, values]) => [name, Object(values)[key]])))
}

function itemsIn(text: string, options: TableReadOptions): Item[] {
  const values = parseJsonValues(text, options.rowKind?.readNumber ?? String).map(({ line, value }) => ({
    place: `line ${line}`,
    value,
  }))
  const [only] = values
  if (!only || values.length > 1) return values
  if (isPlainObject(only.value)) return numbered(unwrap(only.value, options))
  return Array.isArray(only.value) ? numbered(only.value) : values
}

/** Questions that are nested in their passage, as in SQuAD, each get the passage's fields. */
function unnest({ place, value }: Item, options: TableReadOptions): Item[] {
  if (!isPlainObject(value)) return [{ place, value }]
  const [nested, ...others] = Object.entries(value).filter(
    ([, field]) => Array.isArray(field) && field.some(isPlainObject),
  )
  if (!nested || others.length > 0 || countRequiredHeadings(Object.keys(value), options) === 2)
    return [{ place, value }]
  const inherited = Object.entries(value).filter(([name]) => name !== nested[0] && normalizeHeading(name) !== 'id')
  const rows = Object.values(Object(nested[1])).flatMap((inner, index) =>
    unnest({ place: `${place}.${index + 1}`, value: { ...Object.fromEntries(inherited), ...Object(inner) } }, options),
  )
  const holdsQuestions = rows.some((row) => countRequiredHeadings(Object.keys(Object(row.value)), options) === 2)
  return holdsQuestions ? rows : [{ place, value }]
}

/** The names of each column. "Answer" in one record and "answer" in the next are one column, unless a record has both. */
function groupFieldNames(records: Record<string, unknown>[]): string[][] {
  const groups = new Map<string, string[]>()
  for (const name of new Set(records.flatMap(Object.keys))) {
    groups.set(normalizeHeading(name), [...(groups.get(normalizeHeading(name)) ?? []), name])
  }
  const areDistinct = (names: string[]): boolean =>
    records.some((record) => names.filter((name) => name in record).length > 1)
  return [...groups.values()].flatMap((names) => (areDistinct(names) ? names.map((name) => [name]) : [names]))
}

/** JSON and JSON Lines. Numbers stay as they are written. */
export function readJsonTable(text: string, options: TableReadOptions): DataTable {
  const items = itemsIn(text, options)
    .filter(({ value }) => value !== null)
    .flatMap((item) => unnest(item, options))
  if (items.every(({ value }) => Array.isArray(value))) {
    const rows = items.map(({ place, value }) => ({ place, cells: Object.values(Object(value)) }))
    return tableInGrid(rows, options)
  }
  const records = items.map(({ place, value }) => {
    if (isPlainObject(value)) return { place, value }
    const { soleHeading, example = '{"question": "…", "answer": "…"}' } = options.rowKind ?? {}
    if (soleHeading && typeof value !== 'object') return { place, value: { [soleHeading]: value } }
    throw new CliError(`${quote(value)}, at ${place}, is not an object such as ${example}.`)
  })
  const columns = groupFieldNames(records.map(({ value }) => value))
  const cellsOf = (record: Record<string, unknown>): unknown[] =>
    columns.map((names) => names.map((name) => record[name]).find((cell) => cell !== undefined))
  return {
    columns: columns.map(([name = '']) => name),
    rows: records.map(({ place, value }) => ({ place, cells: cellsOf(value) })),
  }
}
