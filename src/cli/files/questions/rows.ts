// Turns a table's rows into questions.
import { quote } from '../../../core/errors.ts'
import { LETTERS } from '../../../suites/questions/choices.ts'
import type { Question } from '../../../suites/questions/schema.ts'
import { countWords } from '../../../suites/questions/text.ts'
import { CliError } from '../../output.ts'
import { fieldOf, itemsIn, structureIn, textsIn, withTextObjects } from './cells.ts'
import { checkIds, dropIncomplete, mergeCategories, warnOfDoubtfulRows } from './checks.ts'
import { mixChoices, readChoices, readScoredChoices, resolveChoices } from './choices.ts'
import { type Columns, findColumns, isIndexHeading, mayBePrompt, normalizeHeading, usedColumns } from './columns.ts'
import { allowUnpadded, readKeys, refuseProseKeys } from './keys.ts'
import {
  cellText,
  type DataRow,
  type DataTable,
  isEmptyCell,
  isPlainObject,
  type QuestionRow,
  type TableReadOptions,
} from './table.ts'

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

/** A column whose cells have this many words may be a passage. */
const PROSE_WORDS = 6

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

function questionRowOf(row: DataRow, columns: Columns, headings: string[], options: TableReadOptions): QuestionRow {
  const { place, cells } = row
  const cell = (index: number | undefined): unknown => (index === undefined ? undefined : cells[index])
  const question = promptOf(row, columns, headings, options.questionColumn !== undefined)
  const common = {
    place,
    question,
    id: cellText(cell(columns.id)),
    category: cellText(cell(columns.category)) || undefined,
  }
  const scored = /targets|scores/.test(headings[columns.answer] ?? '') && readScoredChoices(cell(columns.answer))
  if (scored) return { ...common, answer: '', ...mixChoices(question, ...scored) }

  const keys = readKeys(cell(columns.answer), cell(columns.alternatives), headings[columns.answer] ?? '', place)
  const nested = fieldOf(withTextObjects(cell(columns.question.at(-1))), 'choices', 'options')
  const choices = readChoices(columns.choices.length > 0 ? columns.choices.map(cell) : [nested], place)
  if (choices.length > 0) {
    const labelled = options.answerIndex === undefined ? choices.findIndex(({ label }) => label === keys.answer) : -1
    const byLabel = labelled >= 0 && !keys.isList && { answer: LETTERS[labelled] ?? '', isResolved: true }
    return { ...common, ...keys, choices: choices.map(({ text }) => text), ...byLabel }
  }
  const wrongCells =
    columns.distractors.length === 1 ? itemsIn(cell(columns.distractors[0])) : columns.distractors.map(cell)
  const wrong = textsIn(wrongCells, `A wrong answer at ${place}`).filter(Boolean)
  if (wrong.length > 0 && keys.answer !== '')
    return { ...common, ...keys, ...mixChoices(question, [keys.answer], wrong) }
  return { ...common, ...keys, answer: columns.layout?.labels?.[Number.parseInt(keys.answer, 10)] ?? keys.answer }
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

function warnOfUnusedProse(unused: number[], { columns, rows }: DataTable, { warn }: TableReadOptions): void {
  const sample = rows.slice(0, 100)
  for (const at of unused.filter((index) => mayBePrompt(columns[index] ?? ''))) {
    const prose = sample.filter(({ cells }) => countWords(cellText(cells[at])) >= PROSE_WORDS)
    const remedy = "If models need it, name it and then the question's column, each with --question-column."
    if (2 * prose.length > sample.length)
      warn(`The column ${quote(columns[at])} holds text that is in no prompt. ${remedy}`)
  }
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
  const textRows = rows.flatMap((row, index) => {
    if (hasImage(row, columns)) return []
    return {
      ...questionRowOf(row, columns, headings, options),
      ...(columns.id === undefined && { id: String(index + 1) }),
    }
  })
  const complete = dropIncomplete(textRows, options)
  if (complete.length === 0) {
    const why = rows.length === 0 ? 'has headings, but no rows' : 'has only rows that have an image or are incomplete'
    throw new CliError(`It ${why}, so there is nothing to import.`)
  }
  checkIds(complete)
  const resolved = resolveChoices(mergeCategories(complete), columns.layout?.answerIndex, options)
  if (!options.judged && !columns.layout?.isJudged) refuseProseKeys(resolved)
  warnOfDoubtfulRows(resolved, options)

  const used = usedColumns(columns)
  const unused = [...headings.keys()].filter((index) => headings[index] !== '' && !used.has(index))
  warnOfUnusedProse(unused, table, options)
  return {
    questions: allowUnpadded(resolved, options).map(questionOf),
    leftOut: { images: rows.length - textRows.length, incomplete: textRows.length - complete.length },
    workedSolutions: resolved.filter(({ isWorked }) => isWorked).length,
    unusedColumns: unused.map((index) => headings[index] ?? ''),
    private:
      Boolean(columns.layout?.isPrivate) || headings.some((heading) => /^canary/.test(normalizeHeading(heading))),
  }
}
