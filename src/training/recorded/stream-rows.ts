// Parses a JSON body as it arrives. A large table would not fit in a Worker's memory if it were parsed whole.
import { JSONParser, TokenType } from '@streamparser/json'
import { ApiError } from '../../core/errors.ts'
import { keepByteOrderMarks } from '../../core/json.ts'
import { LIMITS } from '../../core/limits.ts'

/**
 * Passes each item of the body's `outcomes` array to `onRow`, and returns the body with that array empty. The limits on
 * nesting and on the number of values apply to each row.
 */
export async function streamRows(
  chunks: AsyncIterable<Uint8Array>,
  onRow: (row: unknown) => Promise<void>,
): Promise<unknown> {
  const parser = new JSONParser({ paths: ['$', '$.outcomes.*'], stringBufferSize: 64 * 1024 })
  keepByteOrderMarks(Reflect.get(parser, 'tokenizer'))
  const rows: unknown[] = []
  let body: unknown = {}
  let [depth, values] = [0, 0]
  parser.onToken = (parsed) => {
    const opens = parsed.token === TokenType.LEFT_BRACE || parsed.token === TokenType.LEFT_BRACKET
    if (opens) depth += 1
    if (opens || parsed.token === TokenType.COMMA) values += 1
    if (parsed.token === TokenType.RIGHT_BRACE || parsed.token === TokenType.RIGHT_BRACKET) depth -= 1
    if (depth > LIMITS.nesting) {
      throw new ApiError(422, 'too_deep', `The body nests more than ${LIMITS.nesting} levels deep. Flatten it.`)
    }
    if (values > LIMITS.values) {
      throw new ApiError(422, 'too_many', `A row holds more than ${LIMITS.values} items and fields. Split it.`)
    }
    // Half a surrogate pair cannot be stored.
    if (typeof parsed.value === 'string') parsed.value = parsed.value.toWellFormed()
  }
  parser.onValue = ({ value, parent }) => {
    if (parent === undefined) body = value
    if (!Array.isArray(parent)) return
    rows.push(parent.pop())
    values = 0
  }
  parser.onError = (error) => {
    // The library's message quotes the text, which may hold a key.
    const invalid = new ApiError(
      400,
      'invalid_json',
      'The body is not valid JSON. Check its quotes, commas and brackets.',
    )
    throw error instanceof ApiError ? error : invalid
  }

  for await (const chunk of chunks) {
    parser.write(chunk)
    for (const row of rows.splice(0)) await onRow(row)
  }
  if (!parser.isEnded) parser.end()
  return body
}
