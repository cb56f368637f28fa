import type { z } from 'zod'
import { ApiError, messageOf, oneOf, quote } from '../../errors.ts'
import { LIMITS } from '../../limits.ts'

type Issue = z.core.$ZodIssue

const SECRET_FIELDS = /key$|token$|secret|authorization|url$|headers$/i

function pathText(path: PropertyKey[]): string {
  const parts = path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part).slice(0, 60)}`))
  return parts.join('').replace(/^\./, '')
}

function valueAt(root: unknown, path: PropertyKey[]): unknown {
  return path.reduce((value, part) => (value as Record<PropertyKey, unknown> | undefined)?.[part], root)
}

/** Of a union's alternatives, the complaint of the one that the value came nearest to. */
function nearest(issue: Issue): Issue {
  if (issue.code !== 'invalid_union') return issue
  const isOtherType = (inner: Issue): boolean => inner.path.length === 0 && inner.code === 'invalid_type'
  const depth = (issues: Issue[]): number => Math.max(...issues.map((inner) => inner.path.length))
  const strangers = (issues: Issue[]): number =>
    issues.reduce((count, inner) => count + (inner.code === 'unrecognized_keys' ? inner.keys.length : 0), 0)
  const rank = (issues: Issue[]): number =>
    issues.every((inner) => inner.code === 'invalid_value') && depth(issues) === 0 ? 1 : 0
  const [best] = issue.errors
    .filter((issues) => issues.length > 0 && !issues.some(isOtherType))
    .sort((a, b) => rank(a) - rank(b) || strangers(a) - strangers(b) || a.length - b.length || depth(b) - depth(a))
  const inner = best && mostTelling(best)
  return inner ? { ...inner, path: [...issue.path, ...inner.path] } : issue
}

/** A mistyped field also leaves the real one missing, and the typo is the cause. */
function mostTelling(issues: Issue[]): Issue | undefined {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]
  return issue && nearest(issue)
}

function refusal(issue: Issue, schema: z.ZodType, input: unknown, where: string): ApiError {
  if (issue.code === 'unrecognized_keys') {
    const param = pathText([...issue.path, issue.keys[0] ?? ''])
    const fields = issue.path.length === 0 && 'shape' in schema ? Object.keys(schema.shape as object) : []
    const remedy = fields.length > 0 ? `It takes: ${oneOf(fields, 30)}.` : 'See /openapi.json for its fields.'
    return new ApiError(400, 'unknown_field', `${where} has an unknown field, ${quote(param)}. ${remedy}`, param)
  }
  const param = pathText(issue.path)
  const value = valueAt(input, issue.path)
  if (value === undefined && param) return new ApiError(400, 'missing_field', `${where} lacks "${param}".`, param)
  const hidden = !param || SECRET_FIELDS.test(param) || (typeof value === 'object' && value !== null)
  const subject = `${param ? `"${param}"` : where} ${hidden ? 'is not valid' : `cannot be ${quote(value)}`}`
  const reason = issue.message.replace(/^(Invalid \w+|Too (big|small)): /, '').slice(0, 500)
  return new ApiError(400, 'invalid_value', `${subject}: ${reason}.`.replace(/\.\.$/, '.'), param || null)
}

/** The parsed value, or a 400 that names the field, its value unless that may be secret, and what is accepted. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, where = 'The body'): z.output<Schema> {
  const parsed = schema.safeParse(input)
  if (parsed.success) return parsed.data
  const issue = mostTelling(parsed.error.issues)
  throw issue ? refusal(issue, schema, input, where) : new ApiError(400, 'invalid_value', `${where} is not valid.`)
}

function nestsTooDeep(value: unknown, room: number): boolean {
  if (typeof value !== 'object' || value === null) return false
  return room === 0 || Object.values(value).some((inner) => nestsTooDeep(inner, room - 1))
}

export function parseJson(text: string, where = 'The body'): unknown {
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (error) {
    // The engine's message may quote the text, which may hold a key. Only its position is safe to repeat.
    const position = messageOf(error).match(/ at position \d+/)?.[0] ?? ''
    throw new ApiError(
      400,
      'invalid_json',
      `${where} is not valid JSON${position}. Check its quotes, commas and brackets.`,
    )
  }
  if (nestsTooDeep(value, LIMITS.nesting)) {
    throw new ApiError(422, 'too_deep', `${where} nests more than ${LIMITS.nesting} levels deep. Flatten it.`)
  }
  return value
}

function tooLarge(maxBytes: number): ApiError {
  return new ApiError(
    413,
    'too_large',
    `The body is larger than the ${maxBytes / 1024 / 1024} MB that this route takes.`,
  )
}

/** A body as text, refused as soon as it passes `maxBytes`. */
export async function readText(request: Request, maxBytes: number): Promise<string> {
  const declared = request.headers.get('content-length')
  if (Number(declared) > maxBytes) throw tooLarge(maxBytes)
  if (declared !== null || !request.body) return new TextDecoder().decode(await request.arrayBuffer())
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
