// Reads cells that hold more than text: lists and objects, as they are or as a CSV spells them.
import { quote } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { cellText, isPlainObject } from './table.ts'

const PYTHON_TOKEN = /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')(\s+(?=["']))?|array\(|,\s*dtype=[^)]*\)|\bNone\b/gs

const MAX_STRUCTURE_CHARACTERS = 600_000

/** The fields in which published sets keep an object's text, the likeliest first. */
const TEXT_FIELDS = ['stem', 'text', 'content', 'value', 'spans']

function pythonAsJson(token: string, quoted?: string, gap?: string): string {
  if (quoted === undefined) return token === 'None' ? 'null' : ''
  const text = quoted.slice(1, -1).replace(/\\(['"\\n])/g, (_escape, kept: string) => (kept === 'n' ? '\n' : kept))
  // NumPy prints no commas between the items of a list.
  return JSON.stringify(text) + (gap ? ',' : '')
}

/** The list or object that a cell spells in JSON, or as Python prints it. Any other cell is returned as it is. */
export function structureIn(cell: unknown): unknown {
  if (typeof cell !== 'string' || cell.length > MAX_STRUCTURE_CHARACTERS || !/^\s*[[{]/.test(cell)) return cell
  for (const spelling of [cell, cell.replace(PYTHON_TOKEN, pythonAsJson)]) {
    try {
      return JSON.parse(spelling)
    } catch {}
  }
  return cell
}

export function fieldOf(value: unknown, ...names: string[]): unknown {
  const fields = isPlainObject(value) ? Object.entries(value) : []
  return names.map((name) => fields.find(([key]) => key.toLowerCase() === name)?.[1]).find((field) => field != null)
}

/** The texts in a value: itself, a list's items, or an object's text. It never gives JSON, which no model should see. */
export function textsIn(value: unknown, what: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, what))
  if (!isPlainObject(value)) return [cellText(value)]
  const text = fieldOf(value, ...TEXT_FIELDS)
  if (text !== undefined) return textsIn(text, what)
  const remedy = 'Save it as text, and name the columns to read with --question-column and --answer-column.'
  throw new CliError(`${what} is not text but an object, with the fields ${quote(Object.keys(value))}. ${remedy}`)
}

/** The items of a list, which a text has on separate lines, or between bars or semicolons. */
export function itemsIn(cell: unknown): unknown[] {
  const value = structureIn(cell)
  if (value instanceof Object) return [value].flat()
  const text = cellText(value)
  if (/^\[[^[\]]*\]$/.test(text)) return text.slice(1, -1).split(/,(?!\d{3}\b)/)
  return text.split(['\n', '|'].find((separator) => text.includes(separator)) ?? ';')
}

/** A cell as an object or a list of them if that is what it spells, and they hold text. Other JSON is meant as text. */
export function withTextObjects(cell: unknown): unknown {
  const value = structureIn(cell)
  const [first] = [value].flat()
  return fieldOf(first, ...TEXT_FIELDS) === undefined ? cell : value
}
