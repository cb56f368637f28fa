// Pydantic's validation of the records that tools build from their arguments. τ²-bench validates no others.
import { z } from 'zod'
import { numberOf } from './numbers.ts'
import { fail } from './values.ts'

const NUMERIC = /^\s*[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?\s*$/i

function toNumber(value: unknown): unknown {
  return typeof value === 'string' && NUMERIC.test(value) ? Number(value) : (numberOf(value) ?? value)
}

export const laxInt = z.preprocess(toNumber, z.int())
export const laxFloat = z.preprocess(toNumber, z.number())
export const laxBool = z.union([z.boolean(), z.preprocess((value) => String(numberOf(value) ?? value), z.stringbool())])

/** The error's first line matches the original's. The rest varies with Pydantic's version, and is not copied. */
export function buildRecord<Value>(record: string, schema: z.ZodType<Value>, fields: unknown): Value {
  const result = schema.safeParse(fields)
  if (result.success) return result.data
  const problems = result.error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys'
      ? issue.keys.map((key) => `${key}\n  There is no such field`)
      : [`${issue.path.join('.') || record}\n  ${issue.message}`],
  )
  const count = problems.length === 1 ? '1 validation error' : `${problems.length} validation errors`
  return fail([`${count} for ${record}`, ...problems].join('\n'))
}
