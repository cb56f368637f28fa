import { CsvError, type Options, parse } from 'csv-parse/sync'
import { CliError } from '../output.ts'
import { findHeading, HEAD_ROWS, tableOf } from './grid.ts'
import type { DataRow, DataTable, TableSource } from './table.ts'
import { checkWidths, QUOTING, warnOfSplitValues } from './widths.ts'

const DELIMITERS = ['\t', ',', ';', '|']

function split(text: string, options: Options): DataRow[] {
  const rows: DataRow[] = []
  const written = text.split('\n')
  let line = 1
  function keep(cells: string[], { lines }: { lines: number }): null {
    rows.push({ place: `line ${line}`, cells, source: written.slice(line - 1, lines).join('\n') })
    line = lines + 1
    return null
  }
  try {
    // With a tab for a delimiter, trimming would swallow empty cells.
    parse(text, { relax_column_count: true, trim: options.delimiter !== '\t', ...options, on_record: keep })
    return rows
  } catch (error) {
    if (!(error instanceof CsvError)) throw error
    throw new CliError(`A quote in the row that starts on line ${line} is not closed where its cell ends. ${QUOTING}`)
  }
}

function attempt(text: string, options: Options): DataRow[] | undefined {
  try {
    return split(text, options)
  } catch (error) {
    if (error instanceof CliError) return undefined
    throw error
  }
}

/** The delimiter with which the headings can be found. */
function delimiterOf(text: string, reading: TableSource): string {
  const head = text.split('\n', HEAD_ROWS)
  const scores = DELIMITERS.map((delimiter) => {
    const rows = head.flatMap((line) => attempt(line, { delimiter, relax_quotes: true }) ?? [])
    return findHeading(rows, reading).score
  })
  return DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ','
}

/** Standard quoting first, and then the ways of programs and people who do not double their quotes. */
function rowsOf(text: string, delimiter: string): DataRow[] {
  const strict = attempt(text, { delimiter }) ?? (text.includes('\\"') && attempt(text, { delimiter, escape: '\\' }))
  if (strict) return strict
  // A lone quote could join two rows into one, so here no cell may span lines.
  const lenient = attempt(text, { delimiter, relax_quotes: true, trim: false })
  if (lenient?.every(({ cells }) => !cells.join().includes('\n'))) return lenient
  return split(text, delimiter === '\t' ? { delimiter, quote: false } : { delimiter })
}

/** CSV, TSV and their relatives. */
export function readDelimited(text: string, reading: TableSource): DataTable {
  const delimiter = text.match(/^"?sep=(.)/i)?.[1] ?? delimiterOf(text, reading)
  const rows = rowsOf(text, delimiter)
  const table = tableOf(rows, reading)
  const { index, isSure } = findHeading(rows, reading)
  if (isSure) {
    checkWidths(table, delimiter, reading)
    warnOfSplitValues(table, rows[index], delimiter, reading)
  }
  return table
}
