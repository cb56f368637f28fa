// JSON as Python reads and writes it.
import { Tokenizer, TokenParser } from '@streamparser/json'
import { unicodeEscape } from '../../../core/control-characters.ts'
import { keepByteOrderMarks } from '../../../core/json.ts'
import { floatText, numberText, WholeFloat } from './numbers.ts'

export function isDict(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype
}

class PythonTokenizer extends Tokenizer {
  protected override parseNumber(spelling: string): number {
    const value = Number(spelling)
    // The parser stores whatever this returns.
    return Number.isInteger(value) && /[.e]/i.test(spelling) ? (new WholeFloat(value) as never) : value
  }
}

/** Calls `onValue` with each value at a JSONPath, and keeps none. `2.0` becomes a `WholeFloat`. */
function parseAt(path: string, text: string, onValue: (value: unknown) => void): void {
  const [tokenizer, parser] = [new PythonTokenizer(), new TokenParser({ paths: [path], keepStack: false })]
  keepByteOrderMarks(tokenizer)
  tokenizer.onToken = (token) => parser.write(token)
  parser.onValue = ({ value }) => onValue(value)
  // The tokenizer reads UTF-8, in which a lone surrogate survives only as an escape.
  tokenizer.write(text.replace(/\p{Surrogate}/gu, unicodeEscape))
  // White space ends a number that is the whole text.
  tokenizer.write(' ')
  if (!parser.isEnded) throw new SyntaxError('The list is cut short.')
}

/** Like `JSON.parse`, except that `2.0` becomes a `WholeFloat`. */
export function loads(text: string): unknown {
  // `JSON.parse` comes first because it is faster, and its syntax errors are more readable.
  let result: unknown = JSON.parse(text)
  if (!/\d[.e]/i.test(text)) return result
  parseAt('$', text, (value) => {
    result = value
  })
  return result
}

/** Parses maps of records for their values alone, in file order. JavaScript would sort keys that look like integers. */
export function loadsInOrder(text: string): unknown {
  return JSON.parse(text.replace(/"(\d+)"(?=\s*:\s*\{)/g, '"#$1"'))
}

/** Parses a list too large to hold parsed, passing each item through `convert` as soon as it is read. */
export function loadsEach<Item>(text: string, convert = (item: unknown) => item as Item): Item[] {
  if (!/^\s*\[/.test(text)) throw new SyntaxError('It is not a JSON list.')
  const items: Item[] = []
  parseAt('$.*', text, (item) => items.push(convert(item)))
  return items
}

const quoteAscii = (text: string): string => JSON.stringify(text).replace(/[^ -~]/g, unicodeEscape)

function write(value: unknown, writeNumber: (value: number) => string): string {
  if (typeof value === 'string') return quoteAscii(value)
  if (typeof value === 'number') return writeNumber(value)
  if (value instanceof WholeFloat) return numberText(value)
  if (typeof value !== 'object' || value === null) return String(value ?? null)
  if (Array.isArray(value)) return `[${value.map((item) => write(item, writeNumber)).join(', ')}]`
  const entries = value instanceof Map ? [...value] : Object.entries(value)
  return `{${entries.map(([key, item]) => `${quoteAscii(key)}: ${write(item, writeNumber)}`).join(', ')}}`
}

/** Python's `json.dumps`. Pass a Map to keep the order of keys that look like integers. */
export function dumps(value: unknown): string {
  return write(value, numberText)
}

/** `dumps` for a record whose numbers are all floats. */
export function dumpsFloats(value: unknown): string {
  return write(value, floatText)
}
