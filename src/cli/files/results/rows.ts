// Turns a table's cells into rows of results.

import { quote } from '../../../core/errors.ts'
import { type ResultRow, resultRowSchema } from '../../../core/result-row.ts'
import { CliError } from '../../output.ts'
import { cellText, type DataRow } from '../questions/table.ts'
import type { Field, ResultColumns } from './columns.ts'
import { type DecimalMark, decimalMarksIn, isMissing, parseNumber, parseVerdict } from './values.ts'

/** A result with its place, for messages: "line 7". */
export interface PlacedRow {
  place: string
  row: ResultRow
}

/** Each numeric field, with the unit that its cells may repeat. */
const UNITS = {
  repetition: /^#/,
  costUsd: /^(US)?\$ ?|^USD ?| ?(\$|USD)$/i,
  latencyMs: / ?ms$/i,
  latencySeconds: / ?s(ecs?)?$/i,
}
type NumericField = keyof typeof UNITS

/** One row's text for a field, which is empty if there is no such column. */
type Cells = (field: Field) => string

function numberIn(cells: Cells, field: NumericField, marks: ReadonlySet<DecimalMark>): number | null {
  const text = cells(field)
  if (isMissing(text)) return null
  const value = parseNumber(text.replace(UNITS[field], ''), marks)
  if (typeof value === 'number') return value
  if (value === 'ambiguous') {
    const remedy = 'Write numbers with a decimal point, and nothing between the thousands.'
    throw new CliError(`${field} is ${quote(text)}, which may have decimals or thousands. ${remedy}`)
  }
  throw new CliError(`${field} is ${quote(text)}. Write a number from 0 up, or nothing if it is unknown.`)
}

function verdictIn(cells: Cells): boolean | null {
  const verdict = parseVerdict(cells('passed'))
  if (verdict !== undefined) return verdict
  const remedy = 'Write true or false, 1 or 0, or nothing if it has no verdict. There is no partial credit.'
  throw new CliError(`passed is ${quote(cells('passed'))}. ${remedy}`)
}

function rowIn(cells: Cells, model: string | undefined, marks: ReadonlySet<DecimalMark>): ResultRow {
  const seconds = numberIn(cells, 'latencySeconds', marks)
  return {
    task: cells('task'),
    model: model ?? cells('model'),
    passed: verdictIn(cells),
    repetition: numberIn(cells, 'repetition', marks) ?? 1,
    costUsd: numberIn(cells, 'costUsd', marks),
    latencyMs: numberIn(cells, 'latencyMs', marks) ?? (seconds === null ? null : seconds * 1000),
    prompt: cells('prompt') || undefined,
    answer: cells('answer') || undefined,
  }
}

/** Holds a row to the server's limits here, where the message can name its line. */
function checkRow(row: ResultRow): void {
  const [issue] = resultRowSchema.safeParse(row).error?.issues ?? []
  if (!issue) return
  const field = issue.path[0] as keyof ResultRow
  if (row[field] === '') throw new CliError(`${field} is empty. Every row needs its own.`)
  throw new CliError(`${field} cannot be ${quote(row[field])}: ${issue.message.replace(/^[\w ]+: /, '')}.`)
}

/** `model` takes the place of the column of that name. */
export function resultsOf(dataRows: DataRow[], columns: ResultColumns, model: string | undefined): PlacedRow[] {
  const cellsOf =
    ({ cells }: DataRow): Cells =>
    (field) =>
      cellText(cells[columns[field] ?? -1])
  const numericFields = Object.keys(UNITS) as NumericField[]
  const numbers = dataRows
    .map(cellsOf)
    .flatMap((cells) => numericFields.map((field) => cells(field).replace(UNITS[field], '')))
  const marks = decimalMarksIn(numbers)
  const countsFromZero = dataRows.some(
    (row) => parseNumber(cellsOf(row)('repetition').replace(UNITS.repetition, ''), marks) === 0,
  )

  return dataRows.map((dataRow) => {
    const { place } = dataRow
    const cells = cellsOf(dataRow)
    try {
      const row = rowIn(cells, model, marks)
      if (countsFromZero && !isMissing(cells('repetition'))) row.repetition += 1
      checkRow(row)
      return { place, row }
    } catch (error) {
      throw error instanceof CliError ? new CliError(`On ${place}, ${error.message}`) : error
    }
  })
}
