import { type JSONVisitor, printParseErrorCode, visit } from 'jsonc-parser'
import { quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { CliError } from '../output.ts'

export interface JsonItem {
  /** The line on which it starts, from 1. */
  line: number
  value: unknown
}

/** An object or an array that is being read. */
interface OpenValue {
  container: Record<string, unknown> | unknown[]
  /** The name of the field whose value comes next. */
  key: string
}

const HASH_COMMENT = /(?<=^|\n)[ \t]*#[^\n]*/g

/** "CommaExpected" becomes "comma expected". */
const inWords = (name: string): string => name.replace(/\B[A-Z]/g, ' $&').toLowerCase()

/**
 * The top-level values: one in a JSON file, and one for each row of JSON Lines, however they are laid out. Comments,
 * trailing commas and Python's NaN are allowed. `readNumber` gets each number as it is written, since a double would
 * lose the last digits of a long id and the zero of 1.50.
 */
export function parseJsonValues(text: string, readNumber: (written: string) => unknown): JsonItem[] {
  // The parser takes a single value, so all of them go in an array, between whose items a comma is optional.
  const source = `[${text.replace(HASH_COMMENT, '')}\n]`
  const items: JsonItem[] = []
  const open: OpenValue[] = []
  let isAfterNaN = false

  function refuse(problem: string, line: number): never {
    const last = Math.min(line + 1, text.trimEnd().split('\n').length)
    const first = open.length > 1 ? items.at(-1)?.line : last
    const within = first === last ? '' : `, in the value that starts on line ${first}`
    throw new CliError(`Line ${last} is not valid JSON: ${problem}${within}. Correct it, and try again.`)
  }
  function add(value: unknown, line: number): void {
    const parent = open.at(-1)
    isAfterNaN = false
    if (!parent) return
    const { container, key } = parent
    if (open.length === 1) items.push({ line: line + 1, value })
    else if (Array.isArray(container)) container.push(value)
    else if (Object.hasOwn(container, key)) refuse(`an object has the field ${quote(key)} twice`, line)
    else Object.defineProperty(container, key, { value, enumerable: true })
  }
  function begin(container: OpenValue['container'], line: number): void {
    add(container, line)
    if (open.push({ container, key: '' }) > LIMITS.nesting) refuse('it nests too deeply', line)
  }

  const visitor: JSONVisitor = {
    onObjectBegin: (_offset, _length, line) => begin({}, line),
    onArrayBegin: (_offset, _length, line) => begin([], line),
    onObjectProperty(key) {
      const parent = open.at(-1)
      if (parent) parent.key = key
    },
    onLiteralValue(value, offset, length, line) {
      add(typeof value === 'number' ? readNumber(source.slice(offset, offset + length)) : value, line)
    },
    onObjectEnd: () => void open.pop(),
    onArrayEnd: () => void open.pop(),
    onError(code, offset, length, line) {
      const name = printParseErrorCode(code)
      if (name === 'CommaExpected' && open.length === 1) return
      // The parser skips a NaN, and then reports that a value is missing.
      if (name === 'ValueExpected' && isAfterNaN) {
        isAfterNaN = false
        return
      }
      const token = source.slice(offset, offset + length)
      if (token !== 'NaN')
        refuse(offset < source.length - 1 ? `${inWords(name)} at ${quote(token)}` : 'it ends too early', line)
      add(null, line)
      isAfterNaN = true
    },
  }
  visit(source, visitor, { allowTrailingComma: true })
  return items
}
