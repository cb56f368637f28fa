// Pieces of the schemas that read the benchmark's files.
import { z } from 'zod'

/** A field that the file may leave out, and that a tool then shows as null. */
export function unset<Schema extends z.ZodType>(schema: Schema): z.ZodDefault<z.ZodNullable<Schema>> {
  return schema.nullable().default(null)
}

/** A map of records that each hold their own id, as a list. */
export function rows<Row>(row: z.ZodType<Row>): z.ZodType<Row[]> {
  return z.record(z.string(), row).transform((map) => Object.values(map))
}

/** A list that may be null or left out. */
export function many<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? [])
}
