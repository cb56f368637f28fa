// Parses untrusted JSON against a schema, with an error that says what is wrong.

import type { z } from 'zod'
import { ApiError, messageOf, oneOf, quote } from './errors.ts'
import { checkJsonSize } from './json.ts'

type Issue = z.core.$ZodIssue

const SECRET_FIELDS = /key$|token$|secret|authorization|url$|headers$/i

function pathText(path: PropertyKey[]): string {
  const parts = path.map((part) => (typeof part === 'number' ? `[${part}]` : `.${String(part).slice(0, 60)}`))
  return parts.join('').replace(/^\./, '')
}

function valueAt(root: unknown, path: PropertyKey[]): unknown {
  return path.reduce((value, part) => (value as Record<PropertyKey, unknown> | undefined)?.[part], root)
}

/** For a union, the issue of the alternative that the value matches best. */
function closestAlternative(issue: Issue, input: unknown): Issue {
  if (issue.code !== 'invalid_union') return issue
  const value = valueAt(input, issue.path)
  const isOtherType = (inner: Issue): boolean => inner.path.length === 0 && inner.code === 'invalid_type'
  const depth = (issues: Issue[]): number => issues.reduce((most, inner) => Math.max(most, inner.path.length), 0)
  const unknownKeys = (issues: Issue[]): number =>
    issues.reduce((count, inner) => count + (inner.code === 'unrecognized_keys' ? inner.keys.length : 0), 0)
  const isOtherLiteral = (issues: Issue[]): number =>
    issues.every((inner) => inner.code === 'invalid_value') && depth(issues) === 0 ? 1 : 0
  // A check that stopped early may have seen no more than that a field is absent.
  const onlyMissing = (issues: Issue[]): number =>
    Number(issues.every(({ path }) => valueAt(value, path) === undefined))
  const [best] = issue.errors
    .filter((issues) => issues.length > 0 && !issues.some(isOtherType))
    .sort(
      (a, b) =>
        isOtherLiteral(a) - isOtherLiteral(b) ||
        unknownKeys(a) - unknownKeys(b) ||
        onlyMissing(a) - onlyMissing(b) ||
        a.length - b.length ||
        depth(b) - depth(a),
    )
  const inner = best && mostInformative(best, value)
  return inner ? { ...inner, path: [...issue.path, ...inner.path] } : issue
}

/** A mistyped field also leaves the real one missing, and the typo is the cause. */
function mostInformative(issues: Issue[], input: unknown): Issue | undefined {
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]
  return issue && closestAlternative(issue, input)
}

/** A string, array or record over its maximum size is a 422. A number out of range is not: it is a 400. */
function tooLargeError(issue: Issue, subject: string, param: string | null): ApiError | undefined {
  // Zod has no maximum for a record, so its schema states one in a refinement, as `params.max`.
  const max = issue.code === 'custom' && issue.params?.max
  if (max) return new ApiError(422, 'too_many', `${subject} has more than ${max}. Send fewer.`, param)
  const [cause, isName] = issue.code === 'invalid_key' ? [issue.issues[0], true] : [issue, false]
  if (cause?.code !== 'too_big' || !['string', 'array'].includes(cause.origin)) return undefined
  const [code, unit, remedy] =
    cause.origin === 'string' ? ['too_long', 'characters', 'Shorten it.'] : ['too_many', 'items', 'Send fewer.']
  const customMessage = cause.message.startsWith('Too big') ? undefined : cause.message
  const message = `${subject} has more than ${cause.maximum} ${unit}. ${customMessage ?? remedy}`
  return new ApiError(422, code, isName ? `The name ${message}` : message, param)
}

function errorForIssue(issue: Issue, schema: z.ZodType, input: unknown, where: string): ApiError {
  if (issue.code === 'unrecognized_keys') {
    const param = pathText([...issue.path, issue.keys[0] ?? ''])
    const fields = issue.path.length === 0 && 'shape' in schema ? Object.keys(schema.shape as object) : []
    const remedy = fields.length > 0 ? `It takes: ${oneOf(fields, 30)}.` : 'See /openapi.json for its fields.'
    return new ApiError(400, 'unknown_field', `${where} has an unknown field, ${quote(param)}. ${remedy}`, param)
  }
  const param = pathText(issue.path)
  const value = valueAt(input, issue.path)
  if (value === undefined && param) return new ApiError(400, 'missing_field', `${where} lacks "${param}".`, param)
  const tooLarge = tooLargeError(issue, param ? `"${param}"` : where, param || null)
  if (tooLarge) return tooLarge
  const hidden = !param || SECRET_FIELDS.test(param) || (typeof value === 'object' && value !== null)
  const subject = `${param ? `"${param}"` : where} ${hidden ? 'is not valid' : `cannot be ${quote(value)}`}`
  const reason = issue.message.replace(/^(Invalid \w+|Too (big|small)): /, '').slice(0, 500)
  return new ApiError(400, 'invalid_value', `${subject}: ${reason}.`.replace(/\.\.$/, '.'), param || null)
}

const SURROGATE = /\\ud[89a-f]/i

const STOP_EARLY: z.core.ParseContextInternal<z.core.$ZodIssue> = { abortEarly: true }

const MAX_VALUES_EXPLAINED = 20_000

/** Whether there are more than `room.left` items and fields in a value. */
function exceedsValueCount(value: unknown, room: { left: number }): boolean {
  if (typeof value !== 'object' || value === null) return false
  const inner = Array.isArray(value) ? value : Object.values(value)
  room.left -= inner.length
  return room.left < 0 || inner.some((each) => exceedsValueCount(each, room))
}

/** The parsed value, or an error that names the field, its value unless that may be secret, and what is accepted. */
export function parse<Schema extends z.ZodType>(schema: Schema, input: unknown, where = 'The body'): z.output<Schema> {
  const first = schema.safeParse(input, STOP_EARLY)
  if (first.success) return first.data
  // The full list of issues gives the best message, but for a large body it would not fit in memory.
  const all = exceedsValueCount(input, { left: MAX_VALUES_EXPLAINED }) ? undefined : schema.safeParse(input).error
  const issue = mostInformative((all ?? first.error).issues, input)
  if (!issue) throw new ApiError(400, 'invalid_value', `${where} is not valid.`)
  throw errorForIssue(issue, schema, input, where)
}

/** Replaces lone surrogates, which truncated text can have. They can be neither stored nor put in a URL. */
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
    const message = `${where} is not valid JSON${position}. Check its quotes, commas and brackets.`
    throw new ApiError(400, 'invalid_json', message)
  }
}

type Identified = { id: string; kind: string }

/** Settings after a PATCH, in which null removes a field. They have yet to be parsed. */
export function applyPatch(noun: 'model' | 'tool', before: Identified, change: Record<string, unknown>): object {
  const fixed = (['id', 'kind'] as const).find((name) => name in change && change[name] !== before[name])
  if (fixed) {
    throw new ApiError(422, 'fixed_field', `A ${noun}'s ${fixed} cannot change. Register a new ${noun}.`, fixed)
  }
  return Object.fromEntries(Object.entries({ ...before, ...change }).filter(([, value]) => value !== null))
}
