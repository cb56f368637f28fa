// Finds the table among rows of cells, as a spreadsheet has them.
import { CliError } from '../output.ts'
import { headingsIn, keyOf } from './columns.ts'
import { type DataRow, type DataTable, isEmpty, type TableOptions, type TableSource, textOf } from './table.ts'

/** How far down the headings may be, below a title and notes. */
export const HEAD_ROWS = 30

const FOOTER = /^(total|sum|count|source|notes?|exported|generated|end of|\(?\d+ (rows?|records?))\b/i

const filled = ({ cells }: DataRow): string[] => cells.filter((cell) => !isEmpty(cell)).map(textOf)

export interface Heading {
  index: number
  /** Higher for a likelier row of headings. */
  score: number
  /** It names both the question and the answer. */
  isSure: boolean
}

/** The first row that names a question and an answer. Failing that, the likeliest, so that an error can list it. */
export function findHeading(rows: DataRow[], options: TableOptions): Heading {
  let best: Heading = { index: 0, score: 0, isSure: false }
  for (const [index, row] of rows.slice(0, HEAD_ROWS).entries()) {
    const cells = filled(row)
    const known = cells.length > 1 ? headingsIn(cells, options) : 0
    const score = 10 * known + Math.min(cells.length, 2)
    if (score > best.score) best = { index, score, isSure: known === 2 }
  }
  return best
}

/** The rows after the last full one, if a gap or their first word sets them apart as a footer. */
function footerStart(rows: DataRow[], width: number): number {
  const isFooter = (row: DataRow): boolean => {
    const [first = '', ...rest] = filled(row)
    return rest.length === 0 || (rest.length < width && /^(grand )?totals?:?$/i.test(first))
  }
  const start = rows.findLastIndex((row) => !isFooter(row)) + 1
  const next = rows[start]
  return next && FOOTER.test(filled(next)[0] ?? 'total') ? start : rows.length
}

export function tableOf(rows: DataRow[], reading: TableSource): DataTable {
  const { index } = findHeading(rows, reading)
  const heading = rows[index]
  if (!heading || filled(heading).length === 0) throw new CliError('It is empty.')
  const columns = heading.cells.map(textOf)
  const below = rows.slice(index + 1)
  const end = footerStart(below, columns.length)
  const [footer] = below.slice(end).filter((row) => filled(row).length > 0)
  if (footer) reading.warn(`From ${footer.place} on it was read as a footer, and left out.`)

  const headingKey = filled(heading).map(keyOf).join()
  function holdsData(row: DataRow): boolean {
    const cells = filled(row)
    const isComment = cells.length === 1 && /^(# |\/\/)/.test(cells[0] ?? '')
    const isRule = cells.every((cell) => /^[-=:+ ]{3,}$/.test(cell))
    // Headings repeat where files were joined.
    const isHeading = cells.every((cell) => cell.length < 100) && cells.map(keyOf).join() === headingKey
    return !isComment && !isRule && !isHeading
  }
  return { columns, rows: below.slice(0, end).filter(holdsData) }
}
