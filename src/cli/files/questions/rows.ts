import { oneOf, quote } from '../../../core/errors.ts'
import type { Question } from '../../../suites/questions/schema.ts'
import { CliError } from '../../output.ts'
import { checkIds, mergeCategories, type QuestionRow, resolveChoice, warnOfSuspectValues } from './checks.ts'
import { type ColumnLayout, isIndexHeading, isPrivateLayout, layoutOf, usedColumns } from './columns.ts'
import { cellItems, withoutLetters } from './lists.ts'
import { cellText, type DataRow, type DataTable, isEmptyCell, isPlainObject, type TableReadOptions } from './table.ts'

export interface ImportedQuestions {
  questions: Question[]
  /** How many rows were not imported. */
  leftOut: { images: number; incomplete: number }
  unusedColumns: string[]
  /** Its columns are those of a benchmark that must not be published. */
  private: boolean
}

const NO_IMAGE = /^(none|null|nan|n\/?a|no|false|-|\[\])$/i
const INLINE_IMAGE = /data:image\/[\w+.-]+;base64,\S{40}/
const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!)$/

function hasImage({ cells }: DataRow, { images, question }: ColumnLayout): boolean {
  const isImage = (cell: unknown): boolean =>
    !isEmptyCell(cell) && (cell instanceof Object || !NO_IMAGE.test(cellText(cell)))
  return images.some((at) => isImage(cells[at])) || question.some((at) => INLINE_IMAGE.test(cellText(cells[at])))
}

/** Evaluation sets often hold a prompt as chat messages, whose contents are joined. */
function promptIn(cell: unknown): string {
  const isChat = Array.isArray(cell) && cell.every((item) => isPlainObject(item) && typeof item.content === 'string')
  return isChat ? cell.map(({ content }) => cellText(content)).join('\n\n') : cellText(cell)
}

function questionRowOf({ place, cells }: DataRow, layout: ColumnLayout): QuestionRow {
  const cell = (index: number | undefined): unknown => (index === undefined ? undefined : cells[index])
  const given = cell(layout.answer)
  const answers = Array.isArray(given) || isPlainObject(given) ? cellItems(given).filter(Boolean) : [cellText(given)]
  const [answer = '', ...others] = answers
  const alternatives = [...others, ...cellItems(cell(layout.alternatives))].filter(Boolean)
  const choices = cellItems(layout.choices.length > 1 ? layout.choices.map(cell) : cell(layout.choices[0]))
  return {
    place,
    answerCell: given,
    id: cellText(cell(layout.id)),
    question: layout.question.map(cell).map(promptIn).filter(Boolean).join('\n\n'),
    answer: FORMULA_ERROR.test(answer) ? '' : answer,
    ...(alternatives.length > 0 && { alternatives }),
    ...(choices.length > 0 && { choices: withoutLetters(choices) }),
    ...(!isEmptyCell(cell(layout.category)) && { category: cellText(cell(layout.category)) }),
  }
}

/** A column without a name gives the ids, if it numbers the rows. */
function withIndex(layout: ColumnLayout, { columns, rows }: DataTable): ColumnLayout {
  function numbersRows(at: number): boolean {
    const values = new Set(rows.map(({ cells }) => cellText(cells[at])))
    return values.size === rows.length && [...values].every((value) => /^\d+$/.test(value))
  }
  const index = columns.findIndex((name, at) => isIndexHeading(name) && numbersRows(at))
  return layout.id === undefined && index >= 0 ? { ...layout, id: index } : layout
}

function dropIncomplete(rows: QuestionRow[], { skipIncomplete }: TableReadOptions): QuestionRow[] {
  const incomplete = rows.filter(({ question, answer }) => question === '' || answer === '')
  const [first] = incomplete
  if (!first || skipIncomplete) return rows.filter(({ question, answer }) => question !== '' && answer !== '')
  const lack = first.question === '' ? 'The question is missing' : `The answer to ${quote(first.question)} is missing`
  const others = incomplete.slice(1).map(({ place }) => place)
  const also = others.length > 0 ? ` Also incomplete: ${oneOf(others, 5)}.` : ''
  throw new CliError(`${lack} at ${first.place}.${also} Fill it in, or leave such rows out with --skip-incomplete.`)
}

export function questionsOf({ columns, rows: allRows }: DataTable, options: TableReadOptions): ImportedQuestions {
  const rows = allRows.filter(({ cells }) => !isEmptyCell(cells))
  const layout = withIndex(layoutOf(columns, options), { columns, rows })
  const textRows = rows.flatMap((row, index) => {
    if (hasImage(row, layout)) return []
    return { ...questionRowOf(row, layout), ...(layout.id === undefined && { id: String(index + 1) }) }
  })
  const complete = dropIncomplete(textRows, options)
  const leftOut = { images: rows.length - textRows.length, incomplete: textRows.length - complete.length }
  if (complete.length === 0) {
    const why = rows.length === 0 ? 'has headings, but no rows' : 'has only rows that have an image or are incomplete'
    throw new CliError(`It ${why}, so there is nothing to import.`)
  }
  checkIds(complete)
  warnOfSuspectValues(complete, options)

  const resolved = mergeCategories(complete).map((row) => resolveChoice(row, options))
  const used = usedColumns(layout)
  return {
    questions: resolved.map(({ place, answerCell, ...question }) => question),
    leftOut,
    unusedColumns: columns.filter((name, index) => name !== '' && !used.has(index)),
    private: isPrivateLayout(columns),
  }
}
