import type { Schema } from '@cfworker/json-schema'
import { messageOf, quote } from '../../core/errors.ts'
import { isJsonObject } from '../../core/json.ts'

export type References = Record<string, Schema>

const TYPES = ['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']
const SCHEMA_MAP_KEYWORDS = ['properties', '$defs', 'definitions']
const SUBSCHEMA_KEYWORDS = 'items prefixItems anyOf oneOf allOf not if then else additionalProperties'.split(' ')

/**
 * Throws for the mistakes in a tool's schema that would otherwise count as a model's failures, and returns what
 * each `$ref` points to. The validator would resolve those with `URL`, which the sandbox lacks.
 */
export function readSchema(root: Schema): References {
  function visit(schema: unknown, name: string): void {
    if (typeof schema === 'boolean') return
    if (!isJsonObject(schema))
      throw new Error(`${name} is ${quote(schema)}, where a schema such as { type: 'string' } belongs`)
    checkKeywords(schema, name)
    for (const [field, child] of SCHEMA_MAP_KEYWORDS.flatMap((map) => Object.entries(schema[map] ?? {})))
      visit(child, field)
    for (const child of SUBSCHEMA_KEYWORDS.flatMap((keyword) => schema[keyword] ?? [])) visit(child, name)
  }
  visit(root, 'parameters')

  const references: References = {}
  JSON.stringify(root, (field, value) => {
    if (field === '$ref' && typeof value === 'string') references[value] = resolve(root, value)
    return value
  })
  return references
}

function checkKeywords(schema: Record<string, unknown>, name: string): void {
  const unknownType = [schema.type ?? []].flat().find((type) => !TYPES.includes(String(type)))
  if (unknownType) throw new Error(`${name} has the type ${quote(unknownType)}. JSON Schema has ${TYPES.join(', ')}`)
  for (const keyword of ['required', 'enum']) {
    if (Array.isArray(schema[keyword] ?? [])) continue
    throw new Error(`${name} has ${keyword}: ${quote(schema[keyword])}, where a list belongs`)
  }
  try {
    new RegExp(String(schema.pattern ?? ''), 'u').test('')
  } catch (error) {
    throw new Error(`${name} has a broken pattern (${messageOf(error)})`)
  }
}

function resolve(root: Schema, pointer: string): Schema {
  const steps = pointer.split('/').map((step) => decodeURIComponent(step).replaceAll('~1', '/').replaceAll('~0', '~'))
  const target = steps.slice(1).reduce<Schema | undefined>((node, step) => node?.[step], root)
  if (steps[0] !== '#' || target === undefined)
    throw new Error(`$ref ${quote(pointer)} points to nothing in the schema`)
  return target
}
