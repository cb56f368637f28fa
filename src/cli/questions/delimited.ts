import { CsvError, type Options, parse } from 'csv-parse/sync'
import { quote } from '../../errors.ts'
import { CliError } from '../output.ts'
import { findHeading, HEAD_ROWS, tableOf } from './grid.ts'
import { isEmpty, type Reading, type Row, type Table } from './table.ts'

const DELIMITERS = ['\t', ',', ';', '|']
const QUOTING = 'Put such a value in double quotes, and double any quote inside it.'

function split(text: string, options: Options): Row[] {
  const rows: Row[] = []
  let line = 1
  function keep(cells: string[], { lines }: { lines: number }): null {
    rows.push({ place: `line ${line}`, cells })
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

function attempt(text: string, options: Options): Row[] | undefined {
  try {
    return split(text, options)
  } catch (error) {
    if (error instanceof CliError) return undefined
    throw error
  }
}

/** The delimiter with which the headings can be found. */
function delimiterOf(text: string, reading: Reading): string {
  const head = text.split('\n', HEAD_ROWS)
  const scores = DELIMITERS.map((delimiter) => {
    const rows = head.flatMap((line) => attempt(line, { delimiter, relax_quotes: true }) ?? [])
    return findHeading(rows, reading).score
  })
  return DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ','
}

/** Standard quoting first, and then the ways of programs and people who do not double their quotes. */
function rowsOf(text: string, delimiter: string): Row[] {
  const strict = attempt(text, { delimiter }) ?? (text.includes('\\"') && attempt(text, { delimiter, escape: '\\' }))
  if (strict) return strict
  // A lone quote could join two rows into one, so here no cell may span lines.
  const lenient = attempt(text, { delimiter, relax_quotes: true, trim: false })
  if (lenient?.every(({ cells }) => !cells.join().includes('\n'))) return lenient
  return split(text, delimiter === '\t' ? { delimiter, quote: false } : { delimiter })
}

/** A row with more cells than the others has a delimiter inside a value, and its answer is in the wrong column. */
function checkWidths({ columns, rows }: Table, delimiter: string): void {
  const full = rows.filter(({ cells }) => !isEmpty(cells))
  const width = full.reduce((least, { cells }) => Math.min(least, cells.length), Infinity)
  const named = columns.findLastIndex(Boolean) + 1
  const spills = ({ cells }: Row): boolean => !isEmpty(cells.slice(named))
  // A last column without a heading is no spill, if every row has a value in it.
  const isColumn = columns.length > named && full.every(spills)
  const wide = full.find((row) => row.cells.length > Math.max(width, columns.length) || (spills(row) && !isColumn))
  if (!wide) return
  const cause = `A value may hold a ${quote(delimiter)}, or a column may lack its heading`
  throw new CliError(
    `There are ${wide.cells.length} cells on ${wide.place}, and ${named} headings. ${cause}. ${QUOTING}`,
  )
}

/** CSV, TSV and their relatives. */
export function readDelimited(text: string, reading: Reading): Table {
  const delimiter = text.match(/^"?sep=(.)/i)?.[1] ?? delimiterOf(text, reading)
  const rows = rowsOf(text, delimiter)
  const table = tableOf(rows, reading)
  if (findHeading(rows, reading).isSure) checkWidths(table, delimiter)
  return table
}
