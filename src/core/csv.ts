import { escapeControls } from './control-characters.ts'

/** A spreadsheet runs a cell that starts with one of these, in either width, as a formula. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/

export type CsvValue = string | number | null | undefined

function cell(value: CsvValue): string {
  if (value === null || value === undefined) return ''
  // Money is exact to nine places, and a small amount must not turn into 1e-7.
  if (typeof value === 'number') return value.toFixed(9).replace(/\.?0+$/, '')
  const text = escapeControls(FORMULA.test(value) ? `'${value}` : value)
  return /[",;\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text
}

/** One line of CSV that a spreadsheet shows as it is. An unknown value is an empty cell. */
export function csvLine(values: CsvValue[]): string {
  return `${values.map(cell).join(',')}\r\n`
}
