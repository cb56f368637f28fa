import { ApiError } from '../../errors.ts'

type Settings = { id: string; kind: string }

/** Settings after a PATCH, in which null removes a field. They have yet to be parsed. */
export function patched(noun: 'model' | 'tool', before: Settings, change: Record<string, unknown>): object {
  const fixed = (['id', 'kind'] as const).find((name) => name in change && change[name] !== before[name])
  if (fixed) {
    throw new ApiError(422, 'fixed_field', `A ${noun}'s ${fixed} cannot change. Register a new ${noun}.`, fixed)
  }
  return Object.fromEntries(Object.entries({ ...before, ...change }).filter(([, value]) => value !== null))
}
