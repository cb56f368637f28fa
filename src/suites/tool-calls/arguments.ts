import { type OutputUnit, type Schema, validate } from '@cfworker/json-schema'
import { quote } from '../../core/errors.ts'
import { isJsonObject, measureJson } from '../../core/json.ts'
import { coerceArguments } from './coerce.ts'
import { type CallErrors, ENGLISH } from './error-messages.ts'
import { readSchema } from './json-schema.ts'

/** Deeper arguments could overflow the sandbox's stack, which would turn a model's failure into an error. */
const MAX_DEPTH = 24
const MAX_LENGTH = 200_000

export type ParsedArguments = { args: Record<string, unknown> } | { problem: string }

export function parseArguments(text: string, errors = ENGLISH): ParsedArguments {
  if (text.length > MAX_LENGTH) return { problem: errors.tooLong(MAX_LENGTH) }
  let args: unknown
  try {
    args = JSON.parse(text.trim() || '{}')
  } catch {
    return { problem: errors.notJson }
  }
  if (!isJsonObject(args)) return { problem: errors.notObject(quote(args)) }
  const { depth } = measureJson(text, { depth: MAX_DEPTH, values: Number.POSITIVE_INFINITY })
  if (depth > MAX_DEPTH) return { problem: errors.tooDeep(MAX_DEPTH) }
  return hasBrokenName(args) ? { problem: errors.brokenName } : { args }
}

/** The validator URI-encodes property names, which throws for a lone surrogate. */
function hasBrokenName(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false
  return Object.entries(value).some(([name, child]) => !name.isWellFormed() || hasBrokenName(child))
}

/** Makes the function that checks a tool's arguments. Those that miss the schema are coerced, and checked again. */
export function argumentChecker(schema: Schema, errors = ENGLISH): (args: Record<string, unknown>) => ParsedArguments {
  const references = readSchema(schema)
  return (given) => {
    if (validate(given, schema, '2020-12', references).valid) return { args: given }
    const args = coerceArguments(given, schema, references)
    const violations = validate(args, schema, '2020-12', references, false).errors
    return violations.length === 0 ? { args } : { problem: explain(violations, errors) }
  }
}

/** An error for one of these keywords only says that a nested schema failed. */
const PARENT_KEYWORDS = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'anyOf', 'false'])

function explain(violations: OutputUnit[], errors: CallErrors): string {
  const causes = violations.filter(({ keyword }) => !PARENT_KEYWORDS.has(keyword))
  const sentences = (causes.length > 0 ? causes : violations).slice(0, 4).map((violation) => {
    const field = violation.instanceLocation.slice(2).replaceAll('/', '.')
    const sentence = errors.schemaViolation(violation)
    return field ? `${field}: ${sentence}` : sentence
  })
  return sentences.join(' ')
}
