import { oneOf, quote } from '../../core/errors.ts'
import type { Question } from '../../suites/questions/schema.ts'
import { CliError } from '../output.ts'
import { checkIds, mergeCategories, type QuestionRow, resolveChoices, warnOfDoubts } from './checks.ts'
import { asksForPrivacy, isIndex, type Layout, layoutOf, usedBy } from './columns.ts'
import { itemsOf, withoutLetters } from './lists.ts'
import { type DataRow, type DataTable, isEmpty, isRecord, type TableSource, textOf } from './table.ts'

export interface Imported {
  questions: Question[]
  /** How many rows were not imported. */
  leftOut: { images: number; incomplete: number }
  unusedColumns: string[]
  /** It is of a kind that must not be published. */
  private: boolean
}

const NO_IMAGE = /^(none|null|nan|n\/?a|no|false|-|\[\])$/i
const INLINE_IMAGE = /data:image\/[\w+.-]+;base64,\S{40}/
const FORMULA_ERROR = /^#(N\/A|REF!|VALUE!|DIV\/0!|NAME\?|NUM!|NULL!)$/

function hasImage({ cells }: DataRow, { images, question }: Layout): boolean {
  const isImage = (cell: unknown): boolean => !isEmpty(cell) && (cell instanceof Object || !NO_IMAGE.test(textOf(cell)))
  return images.some((at) => isImage(cells[at])) || question.some((at) => INLINE_IMAGE.test(textOf(cells[at])))
}

/** Chat messages, as evaluation sets often hold a prompt, are their contents. */
function promptIn(cell: unknown): string {
  const isChat = Array.isArray(cell) && cell.every((item) => isRecord(item) && typeof item.content === 'string')
  return isChat ? cell.map(({ content }) => textOf(content)).join('\n\n') : textOf(cell)
}

function draftOf({ place, cells }: DataRow, layout: Layout): QuestionRow {
  const cell = (index: number | undefined): unknown => (index === undefined ? undefined : cells[index])
  const given = cell(layout.answer)
  const answers = Array.isArray(given) || isRecord(given) ? itemsOf(given).filter(Boolean) : [textOf(given)]
  const [answer = '', ...others] = answers
  const alternatives = [...others, ...itemsOf(cell(layout.alternatives))].filter(Boolean)
  const choices = itemsOf(layout.choices.length > 1 ? layout.choices.map(cell) : cell(layout.choices[0]))
  return {
    place,
    answerCell: given,
    id: textOf(cell(layout.id)),
    question: layout.question.map(cell).map(promptIn).filter(Boolean).join('\n\n'),
    answer: FORMULA_ERROR.test(answer) ? '' : answer,
    ...(alternatives.length > 0 && { alternatives }),
    ...(choices.length > 0 && { choices: withoutLetters(choices) }),
    ...(!isEmpty(cell(layout.category)) && { category: textOf(cell(layout.category)) }),
  }
}

/** A column without a name gives the ids, if it numbers the rows. */
function withIndex(layout: Layout, { columns, rows }: DataTable): Layout {
  function numbersRows(at: number): boolean {
    const values = new Set(rows.map(({ cells }) => textOf(cells[at])))
    return values.size === rows.length && [...values].every((value) => /^\d+$/.test(value))
  }
  const index = columns.findIndex((name, at) => isIndex(name) && numbersRows(at))
  return layout.id === undefined && index >= 0 ? { ...layout, id: index } : layout
}

function dropIncomplete(drafts: QuestionRow[], { skipIncomplete }: TableSource): QuestionRow[] {
  const incomplete = drafts.filter(({ question, answer }) => question === '' || answer === '')
  const [first] = incomplete
  if (!first || skipIncomplete) return drafts.filter(({ question, answer }) => question !== '' && answer !== '')
  const lack = first.question === '' ? 'The question is missing' : `The answer to ${quote(first.question)} is missing`
  const others = incomplete.slice(1).map(({ place }) => place)
  const also = others.length > 0 ? ` Also incomplete: ${oneOf(others, 5)}.` : ''
  throw new CliError(`${lack} at ${first.place}.${also} Fill it in, or leave such rows out with --skip-incomplete.`)
}

export function questionsOf({ columns, rows: all }: DataTable, reading: TableSource): Imported {
  const rows = all.filter(({ cells }) => !isEmpty(cells))
  const layout = withIndex(layoutOf(columns, reading), { columns, rows })
  const drafts = rows.flatMap((row, index) => {
    if (hasImage(row, layout)) return []
    return { ...draftOf(row, layout), ...(layout.id === undefined && { id: String(index + 1) }) }
  })
  const complete = dropIncomplete(drafts, reading)
  const leftOut = { images: rows.length - drafts.length, incomplete: drafts.length - complete.length }
  if (complete.length === 0) {
    const why = rows.length === 0 ? 'has headings, but no rows' : 'has only rows that have an image or are incomplete'
    throw new CliError(`It ${why}, so there is nothing to import.`)
  }
  checkIds(complete)
  warnOfDoubts(complete, reading)

  const used = usedBy(layout)
  return {
    questions: resolveChoices(mergeCategories(complete), reading).map(({ place, answerCell, ...question }) => question),
    leftOut,
    unusedColumns: columns.filter((name, index) => name !== '' && !used.has(index)),
    private: asksForPrivacy(columns),
  }
}
