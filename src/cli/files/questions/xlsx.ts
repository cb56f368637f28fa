import readWorkbook from 'read-excel-file/node'
import { messageOf, oneOf, quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { findHeading, tableInGrid } from './grid.ts'
import type { DataTable, TableReadOptions } from './table.ts'
import { withoutFloatError, withShownNumbers } from './xlsx-number-formats.ts'

/** The one sheet of an xlsx file that holds questions. */
export async function readXlsxTable(bytes: Buffer, options: TableReadOptions): Promise<DataTable> {
  const parse = async () => readWorkbook(withShownNumbers(bytes), { parseNumber: withoutFloatError })
  const workbook = await parse().catch((error: unknown) => {
    throw new CliError(`It is a zip file, but no xlsx workbook (${messageOf(error)}). Save it as xlsx or CSV.`)
  })
  const sheets = workbook.map(({ sheet, data }) => {
    const rows = data.map((cells, index) => ({ place: `row ${index + 1}`, cells }))
    return { name: sheet, rows, ...findHeading(rows, options) }
  })
  const namesOf = (some: typeof sheets): string => oneOf(some.map(({ name }) => quote(name)))

  const wanted = options.sheet?.toLowerCase()
  const offered = sheets.filter(({ name }) => wanted === undefined || name.toLowerCase() === wanted)
  const sure = offered.filter(({ hasRequiredHeadings }) => hasRequiredHeadings)
  const noun = options.rowKind?.noun ?? 'questions'
  if (sure.length > 1) throw new CliError(`The sheets ${namesOf(sure)} all hold ${noun}. Choose one with --sheet.`)
  const [best] = offered.sort((one, other) => other.score - one.score)
  if (!best) throw new CliError(`There is no sheet ${quote(options.sheet)}. The sheets are ${namesOf(sheets)}.`)
  return tableInGrid(best.rows, options)
}
