import { type OutputUnit, type Schema, validate } from '@cfworker/json-schema'
import { quote } from '../../errors.ts'
import { isObject } from './json.ts'
import { type References, readSchema } from './schema.ts'

/** Deeper arguments could overflow the sandbox's stack, which would turn a model's failure into an error. */
const MAX_DEPTH = 24
const MAX_LENGTH = 200_000

export type Reading = { args: Record<string, unknown> } | { problem: string }

export function parseArguments(text: string): Reading {
  if (text.length > MAX_LENGTH) return { problem: `The arguments are over ${MAX_LENGTH} characters long.` }
  let args: unknown
  try {
    args = JSON.parse(text.trim() || '{}')
  } catch {
    return { problem: 'The arguments are not valid JSON.' }
  }
  if (!isObject(args)) return { problem: `The arguments must be a JSON object, not ${quote(args)}.` }
  if (deeperThan(MAX_DEPTH, args)) return { problem: `The arguments are nested over ${MAX_DEPTH} deep.` }
  return hasBrokenName(args) ? { problem: "An argument's name holds half of a Unicode character." } : { args }
}

/** The validator puts each name in a URI, and throws at one that no URI can hold. */
function hasBrokenName(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false
  return Object.entries(value).some(([name, child]) => !name.isWellFormed() || hasBrokenName(child))
}

function deeperThan(depth: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false
  return depth === 0 || Object.values(value).some((child) => deeperThan(depth - 1, child))
}

/** Makes the function that checks a tool's arguments, and accepts "3" where the schema wants a number. */
export function argumentChecker(schema: Schema): (args: Record<string, unknown>) => Reading {
  const references = readSchema(schema)
  return (given) => {
    const args = withNumbers(given, schema, references) as Record<string, unknown>
    const { errors } = validate(args, schema, '2020-12', references, false)
    return errors.length === 0 ? { args } : { problem: explain(errors) }
  }
}

function withNumbers(value: unknown, schema: unknown, references: References): unknown {
  if (!isObject(schema)) return value
  if (typeof schema.$ref === 'string') return withNumbers(value, references[schema.$ref], references)
  if (Array.isArray(value)) return value.map((item) => withNumbers(item, schema.items, references))
  if (isObject(value)) {
    const properties = isObject(schema.properties) ? schema.properties : {}
    const fields = Object.entries(value)
    return Object.fromEntries(fields.map(([field, item]) => [field, withNumbers(item, properties[field], references)]))
  }
  if (typeof value !== 'string' || !/^\s*-?\d{1,15}\s*$/.test(value)) return value
  const types = [schema, schema.anyOf, schema.oneOf].flat().flatMap((choice) => (isObject(choice) ? choice.type : []))
  const wantsNumber = types.includes('integer') || types.includes('number')
  return wantsNumber && !types.includes('string') ? Number(value) : value
}

/** These only say that something beneath them failed. */
const SUMMARIES = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'anyOf', 'false'])

function explain(errors: OutputUnit[]): string {
  const causes = errors.filter(({ keyword }) => !SUMMARIES.has(keyword))
  const sentences = (causes.length > 0 ? causes : errors).slice(0, 4).map(({ instanceLocation, error }) => {
    const field = instanceLocation.slice(2).replaceAll('/', '.')
    const sentence = error
      .replace(/^Instance does not have required property/, 'Missing')
      .replace(/^Instance type (".*?") is invalid\. Expected/, 'Got $1, expected')
      .replace(/^Instance does not match (any of )?(?=["[\d])/, (_, many) => (many ? 'Must be one of ' : 'Must be '))
      .replace(/^Property (".*") does not match additional properties schema/, 'Unknown argument $1')
    return field ? `${field}: ${sentence}` : sentence
  })
  return sentences.join(' ')
}
