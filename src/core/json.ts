import { ApiError } from './errors.ts'
import { LIMITS } from './limits.ts'

// Readers for JSON whose shape cannot be trusted.

export type Fields = Record<string, unknown>

export function isJsonObject(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function fieldsOf(value: unknown): Fields {
  return isJsonObject(value) ? value : {}
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : ''
}

/** A number that is not negative, whether it came as a number or as digits in a string. */
export function amountOf(value: unknown): number | undefined {
  const amount = typeof value === 'string' && value.trim() ? Number(value) : value
  return typeof amount === 'number' && amount >= 0 && amount <= Number.MAX_SAFE_INTEGER ? amount : undefined
}

/** `JSON.parse` takes any depth, but `JSON.stringify` and every recursive walk would then overflow the stack. */
export function isTooDeep(text: string): boolean {
  return measureJson(text, { depth: LIMITS.nesting, values: Number.POSITIVE_INFINITY }).depth > LIMITS.nesting
}

/** The value of some JSON, or undefined if it is not JSON or nests too deeply. */
export function tryParseJson(text: string): unknown {
  if (isTooDeep(text)) return undefined
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}

/**
 * Makes a tokenizer of @streamparser/json keep U+FEFF in strings. It decodes them in pieces, and its decoder would take
 * one at the start of a piece for a byte order mark. The library has no option for this.
 */
export function keepByteOrderMarks(tokenizer: object): void {
  Reflect.get(tokenizer, 'bufferedString').decoder = new TextDecoder('utf-8', { fatal: true, ignoreBOM: true })
}

export interface JsonSize {
  depth: number
  /** Items and fields, at any depth. An empty list or object counts one more. */
  values: number
}

/** The index of the quote that closes the string which opens at `start`, or the text's length. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text[end - backslashes - 1] === '\\') backslashes += 1
    if (backslashes % 2 === 0) return end
  }
  return text.length
}

/**
 * Measures JSON without parsing it, and stops once it is past `max`. Parsed, `[{},{},…]` takes twenty times its bytes,
 * so a limit on bytes alone would not keep a body within a Worker's memory.
 */
export function measureJson(text: string, max: JsonSize): JsonSize {
  const size = { depth: 0, values: 0 }
  let depth = 0
  for (let at = 0; at < text.length && size.depth <= max.depth && size.values <= max.values; at++) {
    const character = text[at]
    if (character === '"') at = endOfString(text, at)
    else if (character === ',') size.values += 1
    else if (character === '}' || character === ']') depth -= 1
    else if (character === '{' || character === '[') {
      depth += 1
      size.depth = Math.max(size.depth, depth)
      size.values += 1
    }
  }
  return size
}

export function checkJsonSize(text: string, where: string): void {
  const { depth, values } = measureJson(text, { depth: LIMITS.nesting, values: LIMITS.values })
  if (depth > LIMITS.nesting) {
    throw new ApiError(422, 'too_deep', `${where} nests more than ${LIMITS.nesting} levels deep. Flatten it.`)
  }
  if (values > LIMITS.values) {
    throw new ApiError(422, 'too_many', `${where} holds more than ${LIMITS.values} items and fields. Split it.`)
  }
}
