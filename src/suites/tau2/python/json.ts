// JSON as Python reads and writes it.
import { floatText, numberText, WholeFloat } from './numbers.ts'

/** The closing quote is optional, or a string that never closes would be scanned again from each quote inside it. */
const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"?`
const STRING_OR_NUMBER = new RegExp(String.raw`${STRING}|-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?`, 'g')
const STRING_OR_BRACKET = new RegExp(String.raw`${STRING}|[[\]{}]`, 'g')
const FLOAT_MARK = '\0float'

export function isDict(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype
}

/** Like `JSON.parse`, except that `2.0` becomes a `WholeFloat`. */
export function loads(text: string): unknown {
  // The plain parse comes first so that a syntax error points into the text as it was written.
  const plain = JSON.parse(text)
  const marked = text.replace(STRING_OR_NUMBER, (token) => {
    const isWholeFloat = token[0] !== '"' && /[.e]/i.test(token) && Number.isInteger(Number(token))
    return isWholeFloat ? `{${JSON.stringify(FLOAT_MARK)}:${token}}` : token
  })
  if (marked.length === text.length) return plain
  return JSON.parse(marked, (_, value) =>
    typeof value?.[FLOAT_MARK] === 'number' ? new WholeFloat(value[FLOAT_MARK]) : value,
  )
}

/** Parses maps of records for their values alone, in file order. JavaScript would sort keys that look like integers. */
export function loadsInOrder(text: string): unknown {
  return JSON.parse(text.replace(/"(\d+)"(?=\s*:\s*\{)/g, '"#$1"'))
}

/** The objects of a JSON list, one at a time, for a list too large to hold parsed. */
export function* loadsEach(text: string): Generator<unknown> {
  if (!/^\s*\[/.test(text)) throw new SyntaxError('It is not a JSON list.')
  let depth = 0
  let start = 0
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACKET)) {
    if (token === '{' || token === '[') {
      depth += 1
      if (depth === 2) start = index
    } else if (token === '}' || token === ']') {
      depth -= 1
      if (depth === 1) yield loads(text.slice(start, index + 1))
    }
  }
  if (depth !== 0) throw new SyntaxError('The list is cut short.')
}

function quoteAscii(text: string): string {
  return JSON.stringify(text).replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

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
