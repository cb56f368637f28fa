import { unparse } from 'papaparse'
import { escapeControls } from './control-characters.ts'

/** A spreadsheet runs a cell as a formula if it starts with one of these, or with its full-width form. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/

/** Some spreadsheets also split cells at these, and what follows could be a formula. */
const OTHER_SEPARATORS = /[;\t]/

type CsvValue = string | number | null | undefined

function cellText(value: CsvValue): string {
  // Money is exact to nine places, and a small amount must not turn into 1e-7.
  if (typeof value === 'number') return value.toFixed(9).replace(/\.?0+$/, '')
  return value ? escapeControls(FORMULA.test(value) ? `'${value}` : value) : ''
}

/** One line of CSV that a spreadsheet shows as it is. An unknown value is an empty cell. */
export function csvLine(values: CsvValue[]): string {
  return `${unparse([values.map(cellText)], { quotes: (cell) => OTHER_SEPARATORS.test(cell) })}\r\n`
}
