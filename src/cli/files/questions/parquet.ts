import { parquetMetadata, parquetReadObjects, parquetSchema, type SchemaElement } from 'hyparquet'
import { compressors } from 'hyparquet-compressors'
import { messageOf } from '../../../core/errors.ts'
import { CliError } from '../../output.ts'
import { findColumns, isIndexHeading, mayBePrompt, usedColumns } from './columns.ts'
import type { DataTable, TableReadOptions } from './table.ts'

/** A 32-bit 0.1 would print as 0.10000000149011612. */
function shortestFloat32(value: unknown): unknown {
  if (typeof value !== 'number' || Math.fround(value) !== value) return value
  const spellings = [6, 7, 8, 9].map((digits) => Number(value.toPrecision(digits)))
  return spellings.find((spelling) => Math.fround(spelling) === value)
}

/** Most of HLE's size is in columns of pictures that are not needed. */
function questionColumns(fields: SchemaElement[], options: TableReadOptions): string[] {
  const columns = fields.map(({ name }) => name)
  const used = usedColumns(findColumns(columns, options))
  const mayBePassage = (name: string, index: number): boolean =>
    mayBePrompt(name) && fields[index]?.type === 'BYTE_ARRAY'
  return columns.filter((name, index) => used.has(index) || isIndexHeading(name) || mayBePassage(name, index))
}

export async function readParquetTable(bytes: Buffer, options: TableReadOptions): Promise<DataTable> {
  const file = new Uint8Array(bytes).buffer
  try {
    const metadata = parquetMetadata(file)
    const fields = parquetSchema(metadata).children.map(({ element }) => element)
    const columns = fields.map(({ name }) => name)
    const needed = options.rowKind ? columns.filter(options.rowKind.mayBeUsed) : questionColumns(fields, options)
    const records = await parquetReadObjects({ file, metadata, compressors, columns: needed })
    const rows = records.map((record, index) => ({
      place: `row ${index + 1}`,
      cells: fields.map(({ name, type }) => (type === 'FLOAT' ? shortestFloat32(record[name]) : record[name])),
    }))
    return { columns, rows }
  } catch (error) {
    if (error instanceof CliError) throw error
    throw new CliError(`It cannot be read as Parquet (${messageOf(error)}). If it was cut short, download it again.`)
  }
}
