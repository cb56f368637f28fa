// Validates the schema and the records that the author writes as JSON.
import { z } from 'zod'
import { oneOf, quote } from '../core/errors.ts'
import { jsonIn, listProblems } from './author.ts'
import type { SuiteDraft } from './draft.ts'

const name = z
  .string()
  .regex(/^[a-z]\w*$/i, 'Use letters, digits and _ in a name.')
  .refine((text) => !(text in Object.prototype), 'JavaScript keeps this name for itself. Choose another.')

const fieldSchema = z.object({
  type: z.enum(['string', 'number', 'integer', 'boolean', 'array', 'object']),
  description: z.string().optional(),
  references: z.string().nullish(),
})

const databaseSchema = z.object({
  description: z.string().min(1),
  policy: z.string().min(1),
  tables: z.record(name, z.record(name, fieldSchema)),
})

export type DatabaseSchema = z.infer<typeof databaseSchema>
type Field = z.infer<typeof fieldSchema>
type Records = NonNullable<SuiteDraft['records']>

/** Authors write both "owners" and "owners.id". */
const tableOf = ({ references }: Field): string | undefined => references?.replace(/\.id$/, '') || undefined

export function acceptSchema(reply: string): DatabaseSchema {
  const schema = jsonIn(reply, databaseSchema)
  const names = Object.keys(schema.tables)
  const problems = Object.entries(schema.tables).flatMap(([table, fields]) => {
    const dangling = Object.entries(fields).filter(([, field]) => !names.includes(tableOf(field) ?? table))
    return [
      ...('id' in fields ? [] : [`${table} has no field "id".`]),
      ...dangling.map(([field]) => `${table}.${field} references no table. The tables are ${oneOf(names)}.`),
    ]
  })
  if (names.length === 0) problems.push('There are no tables.')
  if (problems.length > 0) throw listProblems(problems)
  return schema
}

function hasType(value: unknown, type: Field['type']): boolean {
  if (type === 'integer') return Number.isInteger(value)
  return type === (Array.isArray(value) ? 'array' : typeof value)
}

function fieldProblem(value: unknown, field: Field, records: Records): string | undefined {
  if (value === undefined) return 'is missing (use null for no value)'
  if (value === null) return undefined
  if (!hasType(value, field.type)) return `is ${quote(value)}, which is no ${field.type}`
  const table = tableOf(field)
  const dangling = table && [value].flat().find((id) => !records[table]?.some((record) => record.id === id))
  return dangling === undefined ? undefined : `is ${quote(dangling)}, but ${table} has no such id`
}

function tableProblems(table: string, fields: Record<string, Field>, records: Records): string[] {
  const rows = records[table]
  if (!rows) return [`The table ${table} is missing.`]
  return rows.flatMap((row, index) => {
    const problems = Object.entries(fields).flatMap(([field, spec]) => {
      const problem = fieldProblem(row[field], spec, records)
      return problem ? `${field} ${problem}` : []
    })
    const unknown = Object.keys(row).filter((field) => !Object.hasOwn(fields, field))
    if (unknown.length > 0) problems.push(`the schema has no ${oneOf(unknown)}`)
    if (rows.findIndex(({ id }) => id === row.id) < index) problems.push('an earlier record has this id')
    return problems.length > 0 ? `${table} ${quote(row.id)}: ${problems.join('; ')}.` : []
  })
}

export function acceptRecords(reply: string, { tables }: DatabaseSchema): Records {
  const records = jsonIn(reply, z.record(z.string(), z.array(z.record(z.string(), z.unknown()))))
  const unknown = Object.keys(records).filter((table) => !Object.hasOwn(tables, table))
  const problems = [
    ...unknown.map((table) => `The schema has no table ${table}.`),
    ...Object.entries(tables).flatMap(([table, fields]) => tableProblems(table, fields, records)),
  ]
  if (Object.values(records).flat().length === 0) problems.push('There are no records.')
  if (problems.length > 0) throw listProblems(problems)
  return records
}
