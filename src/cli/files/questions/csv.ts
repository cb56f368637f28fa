import { CsvError, parse } from 'csv-parse/sync'
import { quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { countRequiredHeadings } from './columns.ts'
import { findHeading, MAX_HEADING_ROW, tableInGrid, tableWithoutHeadings } from './grid.ts'
import { type DataRow, type DataTable, isEmptyCell, type TableReadOptions } from './table.ts'

const QUOTING_REMEDY = 'Put such a value in double quotes, and double any quote inside it.'
const DELIMITERS = ['\t', ',', ';', '|']

const LENIENT = { relax_quotes: true, relax_column_count: true, skip_records_with_error: true }

/** A quoted cell with \" before more of its text, as Spark and MySQL write it. Standard quoting never gives that. */
const BACKSLASH_ESCAPE = /(?:^|[\t,;|\n])"[^"\n]*\\"(?! *(?:[\t,;|\n"]|$))/

/** The delimiter with which the headings can be found. Counting cells would be misled by a title, or by commas in prose. */
function delimiterOf(text: string, lines: string[], options: TableReadOptions): string {
  const scores = DELIMITERS.map((delimiter) => {
    const rows = lines.slice(0, MAX_HEADING_ROW).map((line) => ({ place: '', cells: line.split(delimiter) }))
    return findHeading(rows, options).score
  })
  const fitsWithoutHeadings = (delimiter: string): boolean => {
    const records: string[][] = parse(text, { delimiter, to: MAX_HEADING_ROW, ...LENIENT })
    const rows = records.map((cells) => ({ place: '', cells }))
    return tableWithoutHeadings(rows, options) !== undefined
  }
  // Commas come last, since prose has them too.
  const implied = ['\t', ';', '|', ','].find(fitsWithoutHeadings)
  return implied ?? DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ','
}

/**
 * Whether a quoted cell closed before its end. The parser keeps such a cell's quotes, and a lone one may have joined two
 * rows. A TSV often quotes nothing, so there a cell that is exactly what stands between two tabs is right.
 */
function isMisquoted(cell: string, source: string, delimiter: string): boolean {
  if (!cell.startsWith('"') || source.includes(`"${cell.replaceAll('"', '""')}"`)) return false
  return delimiter !== '\t' || !source.split(/[\t\n]/).includes(cell)
}

function parseRows(text: string, lines: string[], delimiter: string): DataRow[] {
  const rows: DataRow[] = []
  const usesBackslashes = BACKSLASH_ESCAPE.test(text)
  let line = 1

  function refuseQuote(): never {
    const problem = `A quote in the row that starts on line ${line} is not closed where its cell ends.`
    throw new CliError(`${problem} ${QUOTING_REMEDY}`)
  }
  function addRow(cells: string[], { lines: lastLine }: { lines: number }): null {
    const source = lines.slice(line - 1, lastLine).join('\n')
    if (!usesBackslashes && cells.some((cell) => isMisquoted(cell, source, delimiter))) refuseQuote()
    rows.push({ place: `line ${line}`, cells, source })
    line = lastLine + 1
    return null
  }
  try {
    parse(text, {
      delimiter,
      escape: usesBackslashes ? '\\' : '"',
      // Allows a quote inside an unquoted cell, as in 6" nails.
      relax_quotes: !usesBackslashes,
      relax_column_count: true,
      // With a tab for a delimiter, trimming would swallow empty cells.
      trim: delimiter !== '\t',
      on_record: addRow,
    })
  } catch (error) {
    if (error instanceof CsvError) refuseQuote()
    throw error
  }
  return rows
}

/** Refuses a row with more cells than headings: an unquoted delimiter would move its answer into another column. */
function checkWidths({ columns, rows }: DataTable, delimiter: string, options: TableReadOptions): void {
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
function warnOfSplitValues(rows: DataRow[], heading: DataRow, delimiter: string, { warn }: TableReadOptions): void {
  const isSpaced = ({ source = '' }: DataRow): boolean => {
    const outsideQuotes = source.replace(/"[^"]*"/g, '""').trimEnd()
    return outsideQuotes.includes(`${delimiter} `)
  }
  if (delimiter === '\t' || isSpaced(heading)) return
  const row = rows.find((each) => each.cells.length > 2 && isSpaced(each))
  if (!row) return
  const problem = `A ${quote(delimiter)} on ${row.place} may belong to a value, but was read as the end of one`
  warn(`${problem}: ${quote(row.cells)}. ${QUOTING_REMEDY}`)
}

/** CSV, TSV and their relatives. */
export function readCsvTable(text: string, options: TableReadOptions): DataTable {
  const lines = text.split('\n')
  const delimiter = text.match(/^"?sep=(.)/i)?.[1] ?? delimiterOf(text, lines, options)
  const rows = parseRows(text, lines, delimiter)
  const table = tableInGrid(rows, options)
  const { index, hasRequiredHeadings } = findHeading(rows, options)
  const heading = rows[index]
  if (heading && hasRequiredHeadings && !table.rows.includes(heading)) {
    checkWidths(table, delimiter, options)
    warnOfSplitValues(table.rows, heading, delimiter, options)
  }
  return table
}
