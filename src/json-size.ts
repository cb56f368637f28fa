import { ApiError } from './errors.ts'
import { LIMITS } from './limits.ts'

export interface JsonSize {
  depth: number
  /** Items and fields, at any depth. An empty list or object counts one more. */
  values: number
}

/** The place of the quote that closes the string which opens at `start`, or the text's end. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0
    while (text[end - backslashes - 1] === '\\') backslashes += 1
    if (backslashes % 2 === 0) return end
  }
  return text.length
}

/**
 * Measures JSON without parsing it, and stops once it is past `most`. Parsed, `[{},{},…]` takes twenty times its bytes,
 * so a limit on bytes alone would not keep a body within a Worker's memory.
 */
export function measureJson(text: string, most: JsonSize): JsonSize {
  const size = { depth: 0, values: 0 }
  let depth = 0
  for (let at = 0; at < text.length && size.depth <= most.depth && size.values <= most.values; at++) {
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
