import type { z } from 'zod'
import { ApiError, messageOf } from '../../errors.ts'
import { checkJsonSize } from '../../json-size.ts'
import { refusalOf } from './refusal.ts'

const SURROGATE = /\\ud[89a-f]/i

const wholeDecoder = new TextDecoder()

const STOP_EARLY: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true }
const MOST_VALUES_EXPLAINED = 20_000

/** Whether there are more than `room.left` items and fields in a value. */
function holdsMore(value: unknown, room: { left: number }): boolean {
  if (typeof value !== 'object' || value === null) return false
  const inner = Array.isArray(value) ? value : Object.values(value)
  room.left -= inner.length
  return room.left < 0 || inner.some((each) => holdsMore(each, room))
}

/** The parsed value, or an error that names the field, its value unless that may be secret, and what is accepted. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, where = 'The body'): z.output<Schema> {
  const first = schema.safeParse(input, STOP_EARLY)
  if (first.success) return first.data
  // All the faults together tell the cause best, but those of a large body would not fit in memory.
  const all = holdsMore(input, { left: MOST_VALUES_EXPLAINED }) ? undefined : schema.safeParse(input).error
  throw refusalOf((all ?? first.error).issues, schema, input, where)
}

/** Half a character, as is left by cutting a text at a length, can be neither stored nor put in a link. */
function withWholeCharacters(_name: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed() : value
}

export function parseJson(text: string, where = 'The body'): unknown {
  checkJsonSize(text, where)
  try {
    return JSON.parse(text, SURROGATE.test(text) ? withWholeCharacters : undefined)
  } catch (error) {
    // The engine's message may quote the text, which may hold a key. Only its position is safe to repeat.
    const position = messageOf(error).match(/ at position \d+/)?.[0] ?? ''
    throw new ApiError(
      400,
      'invalid_json',
      `${where} is not valid JSON${position}. Check its quotes, commas and brackets.`,
    )
  }
}

function tooLarge(maxBytes: number): ApiError {
  return new ApiError(
    413,
    'too_large',
    `The body is larger than the ${maxBytes / 1024 / 1024} MB that this route takes. Send less at a time.`,
  )
}

/** A body as text, refused as soon as it passes `maxBytes`. */
export async function readText(request: Request, maxBytes: number): Promise<string> {
  const declared = request.headers.get('content-length')
  if (Number(declared) > maxBytes) throw tooLarge(maxBytes)
  if (declared !== null || !request.body) return wholeDecoder.decode(await request.arrayBuffer())
  const decoder = new TextDecoder()
  let text = ''
  let bytes = 0
  for await (const chunk of request.body) {
    bytes += chunk.byteLength
    if (bytes > maxBytes) throw tooLarge(maxBytes)
    text += decoder.decode(chunk, { stream: true })
  }
  return text + decoder.decode()
}

/** A body as JSON whatever its Content-Type says, since `curl -d` says the wrong one. An empty body is `{}`. */
export async function readJson(request: Request, maxBytes: number): Promise<unknown> {
  const text = await readText(request, maxBytes)
  return text.trim() === '' ? {} : parseJson(text)
}
