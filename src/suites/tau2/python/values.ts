// τ²-bench never checks an argument's type, so a wrong one does whatever Python does with it.
import { isDict } from './json.ts'
import { isFloat, numberOf, numberText, WholeFloat } from './numbers.ts'

/** A tool's failure. The model reads its message. */
export class ToolError extends Error {}

export function fail(message: string): never {
  throw new ToolError(message)
}

export function typeName(value: unknown): string {
  if (value === null || value === undefined) return 'NoneType'
  if (typeof value === 'string') return 'str'
  if (typeof value === 'boolean') return 'bool'
  if (isFloat(value)) return 'float'
  if (typeof value === 'number') return 'int'
  return Array.isArray(value) ? 'list' : 'dict'
}

export function repr(value: unknown): string {
  if (typeof value === 'string') {
    const escaped = JSON.stringify(value).slice(1, -1).replaceAll('\\"', '"')
    return value.includes("'") && !value.includes('"') ? `"${escaped}"` : `'${escaped.replaceAll("'", "\\'")}'`
  }
  if (typeof value === 'number' || value instanceof WholeFloat) return numberText(value)
  if (typeof value === 'boolean') return value ? 'True' : 'False'
  if (Array.isArray(value)) return `[${value.map(repr).join(', ')}]`
  if (!isDict(value)) return 'None'
  const entries = Object.entries(value).map(([key, item]) => `${repr(key)}: ${repr(item)}`)
  return `{${entries.join(', ')}}`
}

export function str(value: unknown): string {
  return typeof value === 'string' ? value : repr(value)
}

export function lower(value: unknown): string {
  return typeof value === 'string' ? value.toLowerCase() : fail(`'${typeName(value)}' object has no attribute 'lower'`)
}

/** What a `for` loop would iterate over: a list's items, a string's characters or a dict's keys. */
export function iterate(value: unknown): unknown[] {
  if (Array.isArray(value) || typeof value === 'string') return [...value]
  return isDict(value) ? Object.keys(value) : fail(`'${typeName(value)}' object is not iterable`)
}

/** Python's `dict.get`. All keys here are strings, and a list or a dict as the key fails as unhashable. */
export function entry<Value>(dict: Record<string, Value>, key: unknown): Value | undefined {
  const name = hashable(key)
  return typeof name === 'string' && Object.hasOwn(dict, name) ? dict[name] : undefined
}

export function hashable(key: unknown): unknown {
  return Array.isArray(key) || isDict(key) ? fail(`unhashable type: '${typeName(key)}'`) : key
}

/** Python's `==`: lists in order, dicts in any order, and `2 == 2.0`. */
export function equal(left: unknown, right: unknown): boolean {
  if (Array.isArray(left) && Array.isArray(right)) {
    return left.length === right.length && left.every((item, index) => equal(item, right[index]))
  }
  if (isDict(left) && isDict(right)) {
    const keys = Object.keys(left)
    return keys.length === Object.keys(right).length && keys.every((key) => equal(left[key], entry(right, key)))
  }
  return (numberOf(left) ?? left) === (numberOf(right) ?? right)
}
