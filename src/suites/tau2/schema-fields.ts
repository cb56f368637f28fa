// Pieces of the schemas that read the benchmark's files.

import { z } from 'zod'
import { messageOf } from '../../core/errors.ts'

/** A field that the file may leave out, and that a tool then shows as null. */
export function orNull<Schema extends z.ZodType>(schema: Schema): z.ZodDefault<z.ZodNullable<Schema>> {
  return schema.nullable().default(null)
}

/** A map of records that each hold their own id, as a list. */
export function rows<Row>(row: z.ZodType<Row>): z.ZodType<Row[]> {
  return z.record(z.string(), row).transform((map) => Object.values(map))
}

/** A list that may be null or left out. */
export function listOrEmpty<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? [])
}

/** Why a file could not be parsed: a schema's first complaint, or the parser's message. */
export function parseProblem(error: unknown): string {
  const [issue] = error instanceof z.ZodError ? error.issues : []
  return issue ? `${issue.path.join('.') || 'it'}: ${issue.message}` : messageOf(error)
}
