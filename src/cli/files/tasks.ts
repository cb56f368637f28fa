// A program's tasks: a list of ids, one a line, or any question file, in which the answer is optional.

import { oneOf, quote } from '../../core/errors.ts'
import { groupBy } from '../../core/group-by.ts'
import type { ProgramTask } from '../../suites/program/program-suite.ts'
import { CliError } from '../output.ts'
import { findOptionalColumn, hasColumn, isAnswerHeading, normalizeHeading } from './questions/columns.ts'
import { isTable, readTable } from './questions/read.ts'
import { questionsOf } from './questions/rows.ts'
import {
  cellText,
  type DataRow,
  type DataTable,
  isEmptyCell,
  type RowKind,
  type TableOptions,
  type TableReadOptions,
} from './questions/table.ts'
import { decodeText, errorInFile, normalizeText, readUnpacked } from './text.ts'

const TABLE_FILE = /\.(csv|tsv|jsonl?|ndjson|xlsx|parquet)(\.gz)?$/i

/** What `pytest --collect-only -q` prints after its list. */
const PYTEST_TALLY = /^\d+(\/\d+)? tests? collected\b.* in [\d.]+s/m

/** Beside an answer, these columns would give it away. */
const REVEALING = /answer|solution|rationale|expla|spiegazione|^cot|^expected|^(gold|correct)/

interface TaskFlags {
  keepColumn?: string[]
}

export interface TaskFile {
  tasks: ProgramTask[]
  private: boolean
  /** What the user should know of how it was read. */
  notes: string[]
}

function refuseRepeatedIds(rows: { id: string; place: string }[]): void {
  const [id, same] = [...groupBy(rows, (row) => row.id)].find(([, each]) => each.length > 1) ?? []
  if (!same) return
  throw new CliError(
    `The task ${quote(id)} is at ${oneOf(
      same.map(({ place }) => place),
      3,
    )}. List it once, and use --repetitions.`,
  )
}

function tasksOfList(text: string): ProgramTask[] {
  const listed = PYTEST_TALLY.test(text) ? (text.trimStart().split(/\n\s*\n/)[0] ?? '') : text
  const lines = listed.split('\n').map((line, index) => ({ id: line.trim(), place: `line ${index + 1}` }))
  const rows = lines.filter(({ id }) => id !== '' && !/^#(\s|$)/.test(id))
  refuseRepeatedIds(rows)
  return rows.map(({ id }) => ({ id }))
}

/** A cell as JSON can hold it. Text stays as it is written, and a list or an object stays one. */
function fieldValue(cell: unknown): unknown {
  if (cell instanceof Date) return cellText(cell)
  return JSON.parse(JSON.stringify(cell, (_name, value) => (typeof value === 'bigint' ? String(value) : value)))
}

function fieldsOf(
  { cells }: DataRow,
  headings: string[],
  wanted: (heading: string, at: number) => boolean,
): ProgramTask['fields'] {
  const given = headings.flatMap((heading, at) =>
    heading !== '' && cells[at] !== undefined && wanted(heading, at) ? [[heading, fieldValue(cells[at])]] : [],
  )
  return given.length > 0 ? Object.fromEntries(given) : undefined
}

function tasksOfTable(
  { columns, rows: all }: DataTable,
  options: TableReadOptions & TaskFlags,
): Omit<TaskFile, 'notes'> {
  const idAt = findOptionalColumn(columns, 'id', options)
  const promptAt = findOptionalColumn(columns, 'question', options)
  const answerAt = findOptionalColumn(columns, 'answer', options)
  if (idAt === undefined && promptAt === undefined) {
    const known = oneOf(columns.filter(Boolean).map(quote), 20)
    const remedy = 'Name one with --id-column or --question-column. A plain list of ids goes in a .txt file.'
    throw new CliError(`No column is called "id" or "prompt". The columns are ${known}. ${remedy}`)
  }
  const rows = all
    .filter(({ cells }) => !isEmptyCell(cells))
    .map((row, index) => ({ ...row, id: idAt === undefined ? String(index + 1) : cellText(row.cells[idAt]) }))
  const nameless = rows.find(({ id }) => id === '')
  if (nameless) throw new CliError(`The task at ${nameless.place} has no id.`)
  refuseRepeatedIds(rows)

  // The rows with an answer are read as questions are. A column of ids is added, by which each finds its row again.
  const answered = rows.filter(({ cells }) => answerAt !== undefined && !isEmptyCell(cells[answerAt]))
  const idColumn = '(row)'
  const numbered = answered.map((row, index) => ({ ...row, cells: [...columns.map((_, at) => row.cells[at]), index] }))
  const questionColumn = promptAt === undefined ? [columns[idAt ?? 0] ?? ''] : options.questionColumn
  const read =
    answered.length > 0
      ? questionsOf({ columns: [...columns, idColumn], rows: numbered }, { ...options, idColumn, questionColumn })
      : undefined
  const questions = new Map(read?.questions.map((question) => [answered[Number(question.id)], question]))
  const { keepColumn = [] } = options
  const unknown = keepColumn.find((name) => !columns.includes(name))
  if (unknown !== undefined) throw new CliError(`There is no column ${quote(unknown)} to keep.`)
  const isRevealing = (heading: string): boolean =>
    (isAnswerHeading(heading) || REVEALING.test(normalizeHeading(heading))) && !keepColumn.includes(heading)
  const withheld = columns.filter((heading, at) => at === answerAt || (read && at !== promptAt && isRevealing(heading)))
  if (read)
    options.warn(
      `Standard output is graded against the column ${quote(columns[answerAt ?? 0])}. The program does not get ${oneOf(withheld.map(quote))}.`,
    )
  if (read && read.questions.length < answered.length)
    options.warn(`Left out ${answered.length - read.questions.length} rows that have an image or no question.`)

  const isAnswered = new Set(answered)
  const tasks = rows.flatMap((row): ProgramTask[] => {
    const isField = (heading: string, at: number): boolean =>
      at !== idAt && at !== promptAt && !withheld.includes(heading)
    const fields = fieldsOf(row, columns, isField)
    const asked = questions.get(row)
    if (!asked)
      return isAnswered.has(row) ? [] : [{ id: row.id, prompt: promptText(row, promptAt, columns, options), fields }]
    const { question, ...graded } = asked
    return [{ ...graded, id: row.id, prompt: promptAt === undefined ? undefined : question, fields }]
  })
  return { tasks, private: read?.private ?? false }
}

function promptText(
  { cells }: DataRow,
  promptAt: number | undefined,
  columns: string[],
  { questionColumn }: TableOptions,
): string | undefined {
  const named = questionColumn?.map((name) => findOptionalColumn(columns, 'question', { questionColumn: [name] }))
  const texts = (named ?? [promptAt]).map((at) => (at === undefined ? '' : cellText(cells[at])))
  return texts.filter(Boolean).join('\n\n') || undefined
}

/** A program gets a number as one, unless that would lose digits. */
function asNumber(written: string): number | string {
  return /^-?\d{16,}$/.test(written) || !Number.isFinite(Number(written)) ? written : Number(written)
}

function taskRowKind(flags: TableOptions): RowKind {
  return {
    noun: 'tasks',
    example: '{"id": "…", "prompt": "…"}',
    // Either is enough.
    countRequiredHeadings: (cells) => (hasColumn(cells, 'id', flags) || hasColumn(cells, 'question', flags) ? 2 : 0),
    mayBeUsed: () => true,
    soleHeading: 'id',
    readNumber: asNumber,
  }
}

export async function readTaskFile(path: string, flags: TableOptions & TaskFlags): Promise<TaskFile> {
  const notes: string[] = []
  const options = { ...flags, rowKind: taskRowKind(flags), warn: (message: string) => notes.push(message) }
  try {
    const bytes = readUnpacked(path)
    const read =
      TABLE_FILE.test(path) || isTable(bytes, options)
        ? tasksOfTable(await readTable(bytes, options), options)
        : { tasks: tasksOfList(normalizeText(decodeText(bytes, options))), private: false }
    if (read.tasks.length === 0) throw new CliError('It has no tasks.')
    return { ...read, notes }
  } catch (error) {
    throw errorInFile(path, error)
  }
}
