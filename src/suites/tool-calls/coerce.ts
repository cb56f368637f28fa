// Repairs two unambiguous mistakes in tool arguments: a quoted number or boolean, and null for "not given".
import { type Schema, validate } from '@cfworker/json-schema'
import { type Fields, isJsonObject } from '../../core/json.ts'
import type { References } from './json-schema.ts'

const DECIMAL = /^[-+]?\d+(\.\d+)?(e[-+]?\d+)?$/i

/** The number or boolean in a string. A number too large to be exact is left alone. */
function unquote(quoted: string): number | boolean | undefined {
  const text = quoted.trim()
  if (text === 'true' || text === 'false') return text === 'true'
  return DECIMAL.test(text) && Math.abs(Number(text)) <= Number.MAX_SAFE_INTEGER ? Number(text) : undefined
}

function countChanges(before: unknown, after: unknown): number {
  if (before === after) return 0
  if (typeof before !== 'object' || before === null) return 1
  const counts = Object.entries(before).map(([key, child]) => countChanges(child, Reflect.get(Object(after), key)))
  return counts.reduce((total, count) => total + count, 0)
}

function fieldSchemas(parent: Schema, field: string): unknown[] {
  const { properties = {}, patternProperties = {}, additionalProperties } = parent
  const named = Object.hasOwn(properties, field) ? [properties[field]] : []
  const matched = Object.entries(patternProperties).filter(([pattern]) => new RegExp(pattern, 'u').test(field))
  const schemas = [...named, ...matched.map(([, schema]) => schema)]
  return schemas.length > 0 ? schemas : [additionalProperties]
}

function itemSchema({ prefixItems = [], items, additionalItems }: Schema, index: number): unknown {
  return prefixItems[index] ?? (Array.isArray(items) ? (items[index] ?? additionalItems) : items)
}

/** The arguments with those mistakes repaired. A value that its schema accepts is never changed. */
export function coerceArguments(args: Fields, root: Schema, references: References): Fields {
  const accepts = (schema: Schema, value: unknown): boolean => validate(value, schema, '2020-12', references).valid

  function coerceString(text: string, schema: Schema): unknown {
    const value = unquote(text)
    if (value === undefined || accepts(schema, text)) return text
    if (accepts(schema, value)) return value
    // A number that is only out of range is converted too, so that the model is told of the range and not of the type.
    const hasWrongType = (candidate: unknown): boolean =>
      validate(candidate, schema, '2020-12', references).errors.some(({ keyword }) => keyword === 'type')
    return hasWrongType(text) && !hasWrongType(value) ? value : text
  }

  function coerceFields(object: Fields, schema: Schema): Fields {
    const fields = Object.entries(object).flatMap(([field, value]): [string, unknown][] => {
      const schemas = fieldSchemas(schema, field).filter(isJsonObject)
      const isOmitted =
        value === null && !schema.required?.includes(field) && schemas.some((own) => !accepts(own, null))
      return isOmitted ? [] : [[field, schemas.reduce(coerce, value)]]
    })
    return Object.fromEntries(fields)
  }

  /** Takes the alternative that accepts the value after the fewest changes. */
  function coerceUnion(value: unknown, alternatives: Schema[] = []): unknown {
    const fits = alternatives.flatMap((alternative) => {
      const candidate = coerce(value, alternative)
      return accepts(alternative, candidate) ? [{ candidate, changes: countChanges(value, candidate) }] : []
    })
    return fits.sort((first, second) => first.changes - second.changes)[0]?.candidate ?? value
  }

  function coerce(value: unknown, given: unknown): unknown {
    if (!isJsonObject(given)) return value
    const schema: Schema = given
    if (typeof value === 'string') return coerceString(value, schema)
    if (typeof value !== 'object' || value === null) return value
    const own = isJsonObject(value)
      ? coerceFields(value, schema)
      : Object.values(value).map((item, index) => coerce(item, itemSchema(schema, index)))
    const parts = [schema.$ref && references[schema.$ref], ...(schema.allOf ?? [])]
    const united = [schema.anyOf, schema.oneOf].reduce(coerceUnion, parts.reduce(coerce, own))
    return schema.if ? coerce(united, accepts(schema.if, united) ? schema.then : schema.else) : united
  }

  return coerce(args, root) as Fields
}
