// Files of plain results, in any format that question files have.

import { oneOf, quote } from '../../../core/errors.ts'
import { LIMITS } from '../../../core/limits.ts'
import { keyOfRow, type ResultRow } from '../../../core/result-row.ts'
import { CliError, count } from '../../output.ts'
import { isIndexHeading } from '../questions/columns.ts'
import { readTable } from '../questions/read.ts'
import { isEmptyCell } from '../questions/table.ts'
import { errorInFile, readUnpacked, warnAbout } from '../text.ts'
import { FIELDS, findResultColumns, type NamedColumns, type ResultColumns, resultRowKind } from './columns.ts'
import { type PlacedRow, resultsOf } from './rows.ts'

export interface ResultFileOptions {
  column?: NamedColumns
  model?: string
  sheet?: string
  encoding?: string
  /** The evaluation that the rows are added to, which may have the earlier repetitions. */
  into?: string
}

type Warn = (message: string) => void

/** A cost under an unknown heading would otherwise be lost without a word, and a guess at a heading go unchecked. */
function warnOfColumns(headings: string[], columns: ResultColumns, warn: Warn): void {
  const used = new Set(Object.values(columns))
  const guessed = FIELDS.flatMap((field) => {
    const heading = headings[columns[field] ?? -1]
    const isPlain = heading?.replace(/[\W_]/g, '').toLowerCase() === field.toLowerCase()
    return heading === undefined || isPlain ? [] : [`${quote(heading)} as ${field}`]
  })
  const unused = headings.filter((heading, index) => !used.has(index) && !isIndexHeading(heading))
  const sentences = [
    guessed.length > 0 && `Read ${guessed.join(', ')}.`,
    unused.length > 0 && `Left out ${oneOf(unused.map(quote))}.`,
  ].filter(Boolean)
  if (sentences.length > 0) warn(`${sentences.join(' ')} To change that, use --column FIELD=HEADING.`)
}

function warnOfGaps(rows: PlacedRow[], columns: ResultColumns, warn: Warn): void {
  function report(lacking: PlacedRow[], what: string, effect: string): void {
    if (lacking[0])
      warn(`There is no ${what} in ${count(lacking.length, 'row')}, first on ${lacking[0].place}. ${effect}`)
  }
  const ungraded = rows.filter(({ row }) => row.passed === null)
  report(ungraded, 'verdict', 'Such a row is an error, and in no score.')
  const unpriced = rows.filter(({ row }) => row.passed !== null && row.costUsd === null)
  if (columns.costUsd !== undefined) report(unpriced, 'cost', "Such a row makes its model's cost unknown.")
}

/** Names are kept as they are written, so a slip of the hand would split one model's results in two. */
function warnOfSpellings(rows: PlacedRow[], warn: Warn): void {
  const spellings = new Map<string, string>()
  for (const model of new Set(rows.map(({ row }) => row.model))) {
    const plain = model.normalize('NFKC').toLowerCase().replace(/\.$/, '')
    const other = spellings.get(plain)
    if (other) warn(`${quote(other)} and ${quote(model)} count as two models. If they are one, spell them alike.`)
    spellings.set(plain, model)
  }
}

async function readResultFile(path: string, options: ResultFileOptions, warn: Warn): Promise<PlacedRow[]> {
  const { column: named = {}, model, sheet, encoding } = options
  const table = await readTable(readUnpacked(path), { sheet, encoding, warn, rowKind: resultRowKind(named) })
  const dataRows = table.rows.filter(({ cells }) => !isEmptyCell(cells))
  if (dataRows.length === 0) throw new CliError('It has no rows of results below its headings.')
  if (dataRows.length > LIMITS.episodesPerEvaluation) {
    throw new CliError(
      `It has ${dataRows.length} rows, and an evaluation takes ${LIMITS.episodesPerEvaluation}. Split it.`,
    )
  }
  const columns = findResultColumns(table.columns, named, model !== undefined)
  warnOfColumns(table.columns, columns, warn)
  const rows = resultsOf(dataRows, columns, model)
  warnOfGaps(rows, columns, warn)
  warnOfSpellings(rows, warn)
  return rows
}

/** A second row may be another repetition, a retry or a copy, and each would give another score. */
function checkDistinct(rows: PlacedRow[]): void {
  const places = new Map<string, string>()
  for (const { place, row } of rows) {
    const earlier = places.get(keyOfRow(row))
    if (earlier !== undefined) {
      const remedy = 'If both count, number them in a column "repetition". Otherwise remove one.'
      throw new CliError(
        `${quote(row.model)} has two results for ${quote(row.task)}: on ${earlier} and on ${place}. ${remedy}`,
      )
    }
    places.set(keyOfRow(row), place)
  }
}

/** Seeds or dates in this column would make many empty runs, and leave every model without a rank. */
function checkRepetitions(rows: PlacedRow[]): void {
  const numbers = new Set(rows.map(({ row }) => row.repetition))
  const beyond = rows.find(({ row }) => row.repetition > numbers.size)
  if (!beyond) return
  const remedy = 'Number them from 0 or from 1, or add them to an earlier import with --into.'
  throw new CliError(`The repetitions skip a number before that on ${beyond.place}. ${remedy}`)
}

/** Training reads a task's prompt from whichever of its episodes comes first, so each needs it. */
function withPrompts(rows: ResultRow[]): ResultRow[] {
  const prompts = new Map<string, string>()
  for (const { task, prompt } of rows) if (prompt && !prompts.has(task)) prompts.set(task, prompt)
  return rows.map((row) => ({ ...row, prompt: row.prompt ?? prompts.get(row.task) }))
}

export async function readResultFiles(
  paths: string[],
  options: ResultFileOptions = {},
  warnerOf: (path: string) => Warn = warnAbout,
): Promise<ResultRow[]> {
  const rows: PlacedRow[] = []
  for (const path of paths) {
    const ofFile = await readResultFile(path, options, warnerOf(path)).catch((error: unknown) => {
      throw errorInFile(path, error)
    })
    for (const { place, row } of ofFile) rows.push({ place: `${place} of ${path}`, row })
  }
  checkDistinct(rows)
  if (options.into === undefined) checkRepetitions(rows)
  return withPrompts(rows.map(({ row }) => row))
}
