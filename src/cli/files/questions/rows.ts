// Turns a table's rows into questions.
import { quote } from '../../../core/errors.ts'
import { LETTERS } from '../../../suites/questions/choices.ts'
import type { Question } from '../../../suites/questions/schema.ts'
import { CliError } from '../../output.ts'
import { fieldOf, itemsIn, structureIn, textsIn, withTextObjects } from './cells.ts'
import { checkIds, dropIncomplete, warnOfDoubtfulRows } from './checks.ts'
import { mixChoices, readChoices, readScoredChoices, resolveChoices } from './choices.ts'
import { type Columns, findColumns, isIndexHeading, normalizeHeading, usedColumns } from './columns.ts'
import { allowUnpadded, readKeys, refuseProseKeys } from './keys.ts'
import {
  type Answers,
  cellText,
  type DataRow,
  type DataTable,
  isEmptyCell,
  isPlainObject,
  type QuestionRow,
  type TableReadOptions,
} from './table.ts'
import { warnOfMissingChoices, warnOfUnusedText } from './unused-columns.ts'

export interface ImportedQuestions {
  questions: Question[]
  /** How many rows were not imported. */
  leftOut: { images: number; incomplete: number }
  /** How many answers were taken from the end of a worked solution. */
  workedSolutions: number
  unusedColumns: string[]
  /** Its columns are those of a benchmark that must not be published. */
  private: boolean
}

const NO_IMAGE = /^(none|null|nan|n\/?a|no|false|-|\[\])$/i
const INLINE_IMAGE = /data:image\/[\w+.-]+;base64,\S{40}/

function hasImage({ cells }: DataRow, { images, question }: Columns): boolean {
  const isImage = (cell: unknown): boolean =>
    !isEmptyCell(cell) && (cell instanceof Object || !NO_IMAGE.test(cellText(cell)))
  return images.some((at) => isImage(cells[at])) || question.some((at) => INLINE_IMAGE.test(cellText(cells[at])))
}

/** The passage, the question and the layout's instruction. Chat messages and a passage's paragraphs are joined. */
function promptOf({ place, cells }: DataRow, columns: Columns, headings: string[], isNamed: boolean): string {
  function textsAt(at: number): string[] {
    // Text that spells an object is a prompt only if the user has named its column.
    const spellsObject = [structureIn(cells[at])].flat().some(isPlainObject)
    const cell = spellsObject && !isNamed ? structureIn(cells[at]) : withTextObjects(cells[at])
    return textsIn(cell, `The ${quote(headings[at])} at ${place}`).filter(Boolean)
  }
  const asked = columns.question.flatMap(textsAt)
  const last = cells[columns.question.at(-1) ?? 0]
  if (Array.isArray(last) && last.filter((item) => typeof item === 'string').length > 1) {
    throw new CliError(`The question at ${place} is a list, ${quote(last)}. Give each question a row of its own.`)
  }
  const parts = [...columns.passage.flatMap(textsAt), ...asked, columns.layout?.instruction]
  return asked.length > 0 ? parts.filter(Boolean).join('\n\n') : ''
}

/** The answers and the choices of a row, in whichever of four ways its file gives them. */
function answersOf(
  row: DataRow,
  question: string,
  columns: Columns,
  heading: string,
  options: TableReadOptions,
): Answers {
  const { place, cells } = row
  const cell = (index: number | undefined): unknown => (index === undefined ? undefined : cells[index])
  const scored = /targets|scores/.test(heading) ? readScoredChoices(cell(columns.answer)) : undefined
  if (scored) return mixChoices(question, ...scored)

  const keys = readKeys(cell(columns.answer), cell(columns.alternatives), heading, place)
  const nested = fieldOf(withTextObjects(cell(columns.question.at(-1))), 'choices', 'options')
  const choices = readChoices(columns.choices.length > 0 ? columns.choices.map(cell) : [nested], place)
  if (choices.length > 0) {
    const texts = choices.map(({ text }) => text)
    const letter = LETTERS[choices.findIndex(({ label }) => label === keys.answer)]
    if (!letter || keys.isList || options.answerIndex !== undefined) return { ...keys, choices: texts }
    return { ...keys, choices: texts, answer: letter, isResolved: true }
  }

  const distractors = columns.distractors.map(cell)
  const wrongItems = distractors.length === 1 ? itemsIn(distractors[0]) : distractors
  const wrong = textsIn(wrongItems, `A wrong answer at ${place}`).filter(Boolean)
  if (wrong.length > 0 && keys.answer !== '') return { ...keys, ...mixChoices(question, [keys.answer], wrong) }
  return { ...keys, answer: columns.layout?.labels?.[Number.parseInt(keys.answer, 10)] ?? keys.answer }
}

function questionRowOf(
  row: DataRow,
  rowNumber: number,
  columns: Columns,
  headings: string[],
  options: TableReadOptions,
): QuestionRow {
  const { place, cells } = row
  const question = promptOf(row, columns, headings, options.questionColumn !== undefined)
  const id = columns.id === undefined ? String(rowNumber) : cellText(cells[columns.id])
  const category = columns.category === undefined ? undefined : cellText(cells[columns.category]) || undefined
  return {
    place,
    id,
    question,
    category,
    ...answersOf(row, question, columns, headings[columns.answer] ?? '', options),
  }
}

/** A column without a name gives the ids, if it numbers the rows. */
function withIndex(found: Columns, { columns, rows }: DataTable): Columns {
  function numbersRows(at: number): boolean {
    const values = new Set(rows.map(({ cells }) => cellText(cells[at])))
    return values.size === rows.length && [...values].every((value) => /^\d+$/.test(value))
  }
  const index = columns.findIndex((name, at) => isIndexHeading(name) && numbersRows(at))
  return found.id === undefined && index >= 0 ? { ...found, id: index } : found
}

function questionOf({ id, question, answer, alternatives, choices, category, match }: QuestionRow): Question {
  return {
    id,
    question,
    answer,
    alternatives: alternatives?.length ? alternatives : undefined,
    choices,
    category,
    match,
  }
}

export function questionsOf(
  { columns: headings, rows: allRows }: DataTable,
  options: TableReadOptions,
): ImportedQuestions {
  const rows = allRows.filter(({ cells }) => !isEmptyCell(cells))
  const table = { columns: headings, rows }
  const columns = withIndex(findColumns(headings, options), table)
  const textRows = rows.flatMap((row, index) =>
    hasImage(row, columns) ? [] : questionRowOf(row, index + 1, columns, headings, options),
  )
  const complete = dropIncomplete(textRows, options)
  if (complete.length === 0) {
    const why = rows.length === 0 ? 'has headings, but no rows' : 'has only rows that have an image or are incomplete'
    throw new CliError(`It ${why}, so there is nothing to import.`)
  }
  checkIds(complete)
  const resolved = resolveChoices(complete, columns.layout?.answerIndex, options)
  if (!options.judged && !columns.layout?.isJudged) refuseProseKeys(resolved)
  warnOfDoubtfulRows(resolved, options)

  const used = usedColumns(columns)
  const unused = [...headings.keys()].filter((index) => headings[index] !== '' && !used.has(index))
  const unusedColumns = unused.map((index) => headings[index] ?? '')
  warnOfUnusedText(unused, table, options)
  warnOfMissingChoices(resolved, headings[columns.answer] ?? '', unusedColumns, options)
  const hasCanary = headings.some((heading) => normalizeHeading(heading).startsWith('canary'))
  return {
    questions: allowUnpadded(resolved, options).map(questionOf),
    leftOut: { images: rows.length - textRows.length, incomplete: textRows.length - complete.length },
    workedSolutions: resolved.filter(({ isWorked }) => isWorked).length,
    unusedColumns,
    private: columns.layout?.isPrivate ?? hasCanary,
  }
}
