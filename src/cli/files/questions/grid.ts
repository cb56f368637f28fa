// Finds the table among rows of cells, as a spreadsheet has them.
import { LETTERS } from '../../../suites/questions/choices.ts'
import { countWords } from '../../../suites/questions/text.ts'
import { CliError } from '../../output.ts'
import { countRequiredHeadings, normalizeHeading } from './columns.ts'
import {
  cellText,
  type DataRow,
  type DataTable,
  isEmptyCell,
  type TableOptions,
  type TableReadOptions,
} from './table.ts'

/** How far down the headings may be, below a title and notes. */
export const MAX_HEADING_ROW = 30

const MAX_HEADING_WORDS = 5

const FOOTER = /^(total|sum|count|source|notes?|exported|generated|end of|\(?\d+ (rows?|records?))\b/i

const filledCells = ({ cells }: DataRow): string[] => cells.filter((cell) => !isEmptyCell(cell)).map(cellText)

export interface HeadingRow {
  index: number
  /** Higher for a likelier row of headings. */
  score: number
  /** It names both the question and the answer. */
  hasRequiredHeadings: boolean
}

/** The first row that names a question and an answer. Failing that, the likeliest, so that an error can list it. */
export function findHeading(rows: DataRow[], options: TableOptions): HeadingRow {
  let best: HeadingRow = { index: 0, score: 0, hasRequiredHeadings: false }
  for (const [index, row] of rows.slice(0, MAX_HEADING_ROW).entries()) {
    const cells = filledCells(row)
    const known = cells.length > 1 || options.rowKind?.soleHeading ? countRequiredHeadings(cells, options) : 0
    const score = 10 * known + Math.min(cells.length, 2)
    if (score > best.score) best = { index, score, hasRequiredHeadings: known === 2 }
  }
  return best
}

/** The rows after the last full one, if a gap or their first word sets them apart as a footer. */
function footerStart(rows: DataRow[], width: number): number {
  const isFooter = (row: DataRow): boolean => {
    const [first = '', ...rest] = filledCells(row)
    return rest.length === 0 || (rest.length < width && /^(grand )?totals?:?$/i.test(first))
  }
  const start = rows.findLastIndex((row) => !isFooter(row)) + 1
  const next = rows[start]
  return next && FOOTER.test(filledCells(next)[0] ?? 'total') ? start : rows.length
}

/** Rows without headings: a question and its answer, as in MGSM, or with choices and a letter, as in MMLU. */
export function tableWithoutHeadings(grid: DataRow[], options: TableOptions): DataTable | undefined {
  if (options.rowKind || options.questionColumn || options.answerColumn) return undefined
  const rows = grid.filter(({ cells }) => !isEmptyCell(cells) && !/^sep=/i.test(cellText(cells[0])))
  const widthOf = ({ cells }: DataRow): number => cells.findLastIndex((cell) => !isEmptyCell(cell)) + 1
  const [first] = rows
  const width = first ? widthOf(first) : 0
  if (!first || rows.some((row) => widthOf(row) !== width)) return undefined

  const letters = LETTERS.slice(0, Math.max(0, width - 2))
  const endsInLetter = ({ cells }: DataRow): boolean => letters.includes(cellText(cells[width - 1]).toUpperCase())
  if (letters.length > 1 && rows.every(endsInLetter)) return { columns: ['question', ...letters, 'answer'], rows }
  const opening = cellText(first.cells[0])
  const isQuestion = /[?？]/.test(opening) || countWords(opening) > MAX_HEADING_WORDS
  const arePairs = width === 2 && isQuestion && !findHeading(rows, options).hasRequiredHeadings
  return arePairs ? { columns: ['question', 'answer'], rows } : undefined
}

export function tableInGrid(rows: DataRow[], options: TableReadOptions): DataTable {
  const bare = tableWithoutHeadings(rows, options)
  if (bare) {
    options.warn(`It has no headings, so its columns were read as: ${bare.columns.join(', ')}.`)
    return bare
  }
  const { index } = findHeading(rows, options)
  const heading = rows[index]
  if (!heading || filledCells(heading).length === 0) throw new CliError('It is empty.')
  const columns = heading.cells.map(cellText)
  const below = rows.slice(index + 1)
  const end = footerStart(below, columns.length)
  const [footer] = below.slice(end).filter((row) => filledCells(row).length > 0)
  if (footer) options.warn(`From ${footer.place} on it was read as a footer, and left out.`)

  const headingKey = filledCells(heading).map(normalizeHeading).join()
  function holdsData(row: DataRow): boolean {
    const cells = filledCells(row)
    const isComment = cells.length === 1 && /^(# |\/\/)/.test(cells[0] ?? '')
    const isRule = cells.every((cell) => /^[-=:+ ]{3,}$/.test(cell))
    // Headings repeat where files were joined.
    const isHeading = cells.every((cell) => cell.length < 100) && cells.map(normalizeHeading).join() === headingKey
    return !isComment && !isRule && !isHeading
  }
  return { columns, rows: below.slice(0, end).filter(holdsData) }
}
