import { stripVTControlCharacters } from 'node:util'
import type { Question } from '../../../suites/questions/schema.ts'
import type { TextOptions } from '../text.ts'

/** A file's content, whatever its format: named columns, and rows with their places in the file. */
export interface DataTable {
  columns: string[]
  rows: DataRow[]
}

export interface DataRow {
  /** For messages: "line 7". */
  place: string
  cells: unknown[]
  /** A row of a CSV as it was written. */
  source?: string
}

/** A question with its place in the file and how its answer was written, for checks and messages. */
export interface QuestionRow extends Question {
  place: string
  /** The answer is the right choice's letter already. */
  isResolved?: boolean
  isList?: boolean
  isWorked?: boolean
}

export type Answers = Omit<QuestionRow, 'place' | 'id' | 'question' | 'category'>

/** How to recognise a table whose rows are not questions. */
export interface RowKind {
  /** For messages: "results", and one of them as JSON. */
  noun: string
  example: string
  /** How many of its two required headings these cells hold. */
  countRequiredHeadings(cells: string[]): number
  /** False for a column that need not be read. */
  mayBeUsed(heading: string): boolean
  /** The heading of a bare value, if a row may have only one. */
  soleHeading?: string
  /** Turns a JSON number, as it is written, into a cell. Default: it stays text. */
  readNumber?(written: string): unknown
}

/** What the user has said about a file, where it would otherwise be ambiguous. */
export interface TableOptions {
  questionColumn?: string[]
  answerColumn?: string
  idColumn?: string
  answerIndex?: number
  sheet?: string
  encoding?: string
  skipIncomplete?: boolean
  judged?: boolean
  /** Default: questions. */
  rowKind?: RowKind
}

export type TableReadOptions = TableOptions & TextOptions

/** Unlike `isFields`, false for the dates and bytes that xlsx and Parquet cells hold. */
export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === '[object Object]'
}

/** A single value as text. Nothing is read as a number, so "06" stays "06". */
export function cellText(cell: unknown): string {
  if (cell === null || cell === undefined || Number.isNaN(cell)) return ''
  if (cell instanceof Date) return cell.toISOString().replace(/T00:00:00\.000Z$|\.000Z$/, '')
  const text = typeof cell === 'object' ? JSON.stringify(cell, bigintAsText) : String(cell)
  const visible = stripVTControlCharacters(text).replaceAll('\0', '').replaceAll('\u00a0', ' ')
  const plain = visible.replace(/\r\n?/g, '\n').normalize('NFC').trim()
  // ="06" is how exports keep a spreadsheet from dropping the zero.
  return plain.replace(/^="([^"]*)"$/, '$1')
}

function bigintAsText(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : value
}

export function isEmptyCell(cell: unknown): boolean {
  if (Array.isArray(cell)) return cell.every(isEmptyCell)
  if (cell instanceof Uint8Array) return cell.length === 0
  return isPlainObject(cell) ? Object.values(cell).every(isEmptyCell) : cellText(cell) === ''
}
