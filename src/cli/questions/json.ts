import { messageOf, oneOf, quote } from '../../core/errors.ts'
import { CliError } from '../output.ts'
import { headingsIn, keyOf } from './columns.ts'
import { tableOf } from './grid.ts'
import { type DataTable, isRecord, type TableSource } from './table.ts'

/** One that is never closed matches too, or else the search would start again at each quote inside it. */
const STRING = String.raw`"[^"\\\n]*(?:\\.[^"\\\n]*)*"?`
const COMMENT = String.raw`\/\/.*|^[ \t]*#.*|\/\*[\s\S]*?\*\/`
const TOKENS = new RegExp(String.raw`${STRING}|${COMMENT}|-?\d[\d.eE+-]*|\bNaN\b`, 'gm')
const STRUCTURE = new RegExp(String.raw`${STRING}|[{}[\]\n]|[^\s,]`, 'g')

interface Item {
  place: string
  value: unknown
}

/** Numbers become strings, which keeps 1.50 and long digits as written. Comments and trailing commas go. */
function tidy(text: string): string {
  const literal = text.replace(TOKENS, (token) => {
    if (token.startsWith('"')) return token
    if (token === 'NaN') return 'null'
    return /^[-\d]/.test(token) ? `"${token}"` : token.replace(/[^\n]/g, '')
  })
  return literal.replace(new RegExp(String.raw`(${STRING})|,(?=\s*[}\]])`, 'g'), '$1')
}

function parseAt(text: string, line: number): Item {
  try {
    return { place: `line ${line}`, value: JSON.parse(text) }
  } catch (error) {
    const [, reason, position] = messageOf(error).match(/^(.*?)(?: in JSON)? at position (\d+)/) ?? []
    const at =
      line +
      text
        .slice(0, Number(position ?? 0))
        .trimEnd()
        .split('\n').length -
      1
    const where = position === undefined ? `The value that starts on line ${line}` : `Line ${at}`
    throw new CliError(`${where} is not valid JSON: ${reason ?? messageOf(error)}. Mend it, and try again.`)
  }
}

/** The top-level values: one in a JSON file, and one for each row in JSONL, however they are laid out. */
function valuesIn(text: string): Item[] {
  const items: Item[] = []
  let [depth, line, start, startLine] = [0, 1, 0, 1]
  for (const { 0: token, index } of text.matchAll(STRUCTURE)) {
    if (token === '\n') {
      line++
      continue
    }
    if (depth === 0) [start, startLine] = [index, line]
    if (token === '{' || token === '[') depth++
    if (token === '}' || token === ']') depth--
    if (depth <= 0) items.push(parseAt(text.slice(start, index + token.length), startLine))
  }
  return depth > 0 ? [...items, parseAt(text.slice(start), startLine)] : items
}

const numbered = (values: unknown[]): Item[] => values.map((value, index) => ({ place: `item ${index + 1}`, value }))

/** A list of chat messages is one prompt, and not a column of them. */
function isColumn(value: unknown): boolean {
  return value instanceof Object && !Object.values(value).some((item) => isRecord(item) && 'role' in item)
}

/** The rows inside an object: a list under some name, or one of the layouts that pandas writes. */
function unwrap(whole: Record<string, unknown>, reading: TableSource): unknown[] {
  const { columns, data } = whole
  if (Array.isArray(columns) && Array.isArray(data)) return [columns, ...data]
  const fields = Object.entries(whole)
  const isRow = (value: unknown): boolean => isRecord(value) && headingsIn(Object.keys(value), reading) === 2
  if (isRow(whole)) return fields.every(([, value]) => isColumn(value)) ? transpose(fields) : [whole]
  if (fields.every(([, value]) => isRow(value))) return fields.map(([id, value]) => ({ id, ...Object(value) }))

  const lists = fields.filter(([, value]) => Array.isArray(value) && value.some(isRecord))
  const fitting = lists.filter(([, value]) => Object.values(Object(value)).some(isRow))
  const found = fitting.length > 0 ? fitting : lists
  if (found.length > 1) {
    throw new CliError(`The questions could be in ${oneOf(found.map(([name]) => quote(name)))}. Save one list alone.`)
  }
  const [inner, ...others] = fields.map(([, value]) => value).filter(isRecord)
  if (found[0]) return Object.values(Object(found[0][1]))
  return inner && others.length === 0 ? unwrap(inner, reading) : [whole]
}

function transpose(columns: [string, unknown][]): unknown[] {
  const keys = Object.keys(Object(columns[0]?.[1]))
  return keys.map((key) => Object.fromEntries(columns.map(([name, values]) => [name, Object(values)[key]])))
}

function itemsIn(text: string, reading: TableSource): Item[] {
  const values = valuesIn(tidy(text))
  const [only] = values
  if (!only || values.length > 1) return values
  if (isRecord(only.value)) return numbered(unwrap(only.value, reading))
  return Array.isArray(only.value) ? numbered(only.value) : values
}

/** The names of each column. "Answer" in one record and "answer" in the next are one column, unless a record has both. */
function spellingsIn(records: Record<string, unknown>[]): string[][] {
  const groups = new Map<string, string[]>()
  for (const name of new Set(records.flatMap(Object.keys))) {
    groups.set(keyOf(name), [...(groups.get(keyOf(name)) ?? []), name])
  }
  const areDistinct = (names: string[]): boolean =>
    records.some((record) => names.filter((name) => name in record).length > 1)
  return [...groups.values()].flatMap((names) => (areDistinct(names) ? names.map((name) => [name]) : [names]))
}

/** JSON and JSONL. */
export function readJson(text: string, reading: TableSource): DataTable {
  const items = itemsIn(text, reading).filter(({ value }) => value !== null)
  if (items.every(({ value }) => Array.isArray(value))) {
    const rows = items.map(({ place, value }) => ({ place, cells: Object.values(Object(value)) }))
    return tableOf(rows, reading)
  }
  const records = items.map(({ place, value }) => {
    if (isRecord(value)) return { place, value }
    throw new CliError(`${quote(value)}, at ${place}, is not an object such as {"question": "…", "answer": "…"}.`)
  })
  const columns = spellingsIn(records.map(({ value }) => value))
  const cellsOf = (record: Record<string, unknown>): unknown[] =>
    columns.map((names) => names.map((name) => record[name]).find((cell) => cell !== undefined))
  return {
    columns: columns.map(([name = '']) => name),
    rows: records.map(({ place, value }) => ({ place, cells: cellsOf(value) })),
  }
}
