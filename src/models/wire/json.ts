// Readers for JSON whose shape cannot be trusted.
import { measureJson } from '../../json-size.ts'
import { LIMITS } from '../../limits.ts'

export type Fields = Record<string, unknown>

export function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function fieldsOf(value: unknown): Fields {
  return isFields(value) ? value : {}
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : ''
}

/** A number that is not negative, whether it came as a number or as digits in a string. */
export function amountOf(value: unknown): number | undefined {
  const amount = typeof value === 'string' && value.trim() ? Number(value) : value
  return typeof amount === 'number' && amount >= 0 && amount <= Number.MAX_SAFE_INTEGER ? amount : undefined
}

/** `JSON.parse` takes any depth, but `JSON.stringify` and every recursive walk would then overflow the stack. */
export function isTooDeep(text: string): boolean {
  return measureJson(text, { depth: LIMITS.nesting, values: Number.POSITIVE_INFINITY }).depth > LIMITS.nesting
}

/** The value of some JSON, or undefined if it is not JSON or nests too deeply. */
export function parseJson(text: string): unknown {
  if (isTooDeep(text)) return undefined
  try {
    return JSON.parse(text)
  } catch {
    return undefined
  }
}
