// An unquoted delimiter inside a value moves every later cell, and with them the answer, one column to the right.
import { quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { countRequiredHeadings } from './columns.ts'
import { type DataRow, type DataTable, isEmptyCell, type ReadOptions } from './table.ts'

export const QUOTING_REMEDY = 'Put such a value in double quotes, and double any quote inside it.'

/** Refuses a row that has more cells than there are headings. */
export function checkWidths({ columns, rows }: DataTable, delimiter: string, options: ReadOptions): void {
  const full = rows.filter(({ cells }) => !isEmptyCell(cells))
  const named = columns.findLastIndex(Boolean) + 1
  const overflows = ({ cells }: DataRow): boolean => !isEmptyCell(cells.slice(named))
  // A last column without a heading is a real column if every row has a value in it.
  const isColumn = columns.length > named && full.every(overflows)
  // Every row may end in a delimiter.
  const narrowest = full.reduce((least, { cells }) => Math.min(least, cells.length), Infinity)
  const maxWidth = Math.max(narrowest, columns.length)

  function explain({ cells, place }: DataRow): string {
    const problem = `There are ${cells.length} cells on ${place}, and ${named} headings.`
    const other = `If the cells are right, add a heading, or take the ${quote(delimiter)} off the row's end.`
    return `${problem} A value may hold a ${quote(delimiter)}. ${QUOTING_REMEDY} ${other}`
  }

  const wide = full.find((row) => row.cells.length > maxWidth || (overflows(row) && !isColumn))
  if (wide) throw new CliError(explain(wide))
  // Where the last column may be empty, rows that have all moved look like rows that all end in a delimiter.
  const endsInOptional = countRequiredHeadings(columns.slice(0, named - 1), options) >= 2
  if (endsInOptional && maxWidth > columns.length && full[0]) options.warn(explain(full[0]))
}

/** A row that omits its last cell is not too wide when a value splits. The only sign is a space after the delimiter. */
export function warnOfSplitValues(
  { rows }: DataTable,
  heading: DataRow | undefined,
  delimiter: string,
  { warn }: ReadOptions,
): void {
  const isSpaced = ({ source = '' }: DataRow): boolean =>
    source
      .replace(/"[^"]*"/g, '""')
      .trimEnd()
      .includes(`${delimiter} `)
  if (delimiter === '\t' || !heading || isSpaced(heading)) return
  const row = rows.find((each) => each.cells.length > 2 && isSpaced(each))
  if (row)
    warn(
      `A ${quote(delimiter)} on ${row.place} may belong to a value, but was read as the end of one: ${quote(row.cells)}. ${QUOTING_REMEDY}`,
    )
}
