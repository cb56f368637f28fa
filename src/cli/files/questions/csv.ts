import { CsvError, parse } from 'csv-parse/sync'
import { CliError } from '../../output.ts'
import { checkWidths, QUOTING_REMEDY, warnOfSplitValues } from './csv-checks.ts'
import { findHeading, MAX_HEADING_ROW, tableInGrid } from './grid.ts'
import type { DataRow, DataTable, ReadOptions } from './table.ts'

const DELIMITERS = ['\t', ',', ';', '|']

/** A quoted cell with \" before more of its text, as Spark and MySQL write it. Standard quoting never gives that. */
const BACKSLASH_ESCAPE = /(?:^|[\t,;|\n])"[^"\n]*\\"(?! *(?:[\t,;|\n"]|$))/

/** The delimiter with which the headings can be found. Counting cells would be misled by a title, or by commas in prose. */
function delimiterOf(lines: string[], options: ReadOptions): string {
  const scores = DELIMITERS.map((delimiter) => {
    const rows = lines.slice(0, MAX_HEADING_ROW).map((line) => ({ place: '', cells: line.split(delimiter) }))
    return findHeading(rows, options).score
  })
  return DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ','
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
    throw new CliError(
      `A quote in the row that starts on line ${line} is not closed where its cell ends. ${QUOTING_REMEDY}`,
    )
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

/** CSV, TSV and their relatives. */
export function readCsv(text: string, options: ReadOptions): DataTable {
  const lines = text.split('\n')
  const delimiter = text.match(/^"?sep=(.)/i)?.[1] ?? delimiterOf(lines, options)
  const rows = parseRows(text, lines, delimiter)
  const table = tableInGrid(rows, options)
  const { index, hasRequiredHeadings } = findHeading(rows, options)
  if (hasRequiredHeadings) {
    checkWidths(table, delimiter, options)
    warnOfSplitValues(table, rows[index], delimiter, options)
  }
  return table
}
