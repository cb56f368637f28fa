import { type OutputUnit, type Schema, validate } from '@cfworker/json-schema'
import { quote } from '../../core/errors.ts'
import { type CallErrors, ENGLISH } from './call-errors.ts'
import { coerceArguments } from './coerce.ts'
import { isObject } from './json.ts'
import { readSchema } from './schema.ts'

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
  if (!isObject(args)) return { problem: errors.notObject(quote(args)) }
  if (deeperThan(MAX_DEPTH, args)) return { problem: errors.tooDeep(MAX_DEPTH) }
  return hasBrokenName(args) ? { problem: errors.brokenName } : { args }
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

/** Makes the function that checks a tool's arguments. Those that miss the schema are coerced, and checked again. */
export function argumentChecker(schema: Schema, errors = ENGLISH): (args: Record<string, unknown>) => ParsedArguments {
  const references = readSchema(schema)
  return (given) => {
    if (validate(given, schema, '2020-12', references).valid) return { args: given }
    const args = coerceArguments(given, schema, references)
    const findings = validate(args, schema, '2020-12', references, false).errors
    return findings.length === 0 ? { args } : { problem: explain(findings, errors) }
  }
}

/** These only say that something beneath them failed. */
const SUMMARIES = new Set(['properties', 'items', 'prefixItems', '$ref', 'allOf', 'anyOf', 'false'])

function explain(findings: OutputUnit[], errors: CallErrors): string {
  const causes = findings.filter(({ keyword }) => !SUMMARIES.has(keyword))
  const sentences = (causes.length > 0 ? causes : findings).slice(0, 4).map((finding) => {
    const field = finding.instanceLocation.slice(2).replaceAll('/', '.')
    const sentence = errors.schemaViolation(finding)
    return field ? `${field}: ${sentence}` : sentence
  })
  return sentences.join(' ')
}
