import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { afterAll, expect, test } from 'vitest'
import writeXlsx from 'write-excel-file/node'
import { type ResultFileOptions, readResultFiles } from '../../src/cli/files/results/read.ts'
import type { ResultRow } from '../../src/core/result-row.ts'
import { tempFolder } from '../support/server.ts'

const folder = tempFolder()
afterAll(() => rmSync(folder, { recursive: true }))

async function read(
  content: string | Uint8Array,
  options: ResultFileOptions = {},
): Promise<{ rows: ResultRow[]; warnings: string }> {
  const path = join(folder, 'results')
  writeFileSync(path, content)
  const warnings: string[] = []
  const rows = await readResultFiles([path], options, () => (message) => warnings.push(message))
  return { rows, warnings: warnings.join('\n') }
}

/** A file of one model, with these cells in one more column. */
function withColumn(heading: string, cells: string[]): string {
  return [`task;model;passed;${heading}`, ...cells.map((cell, index) => `t${index};m;true;${cell}`)].join('\n')
}

const RECORDS = [
  { task: '007', model: 'm', passed: true, costUsd: 0.0042 },
  { task: 'b', model: 'm', passed: false, costUsd: null },
]
const CSV = 'task,model,passed,costUsd\n007,m,True,0.0042\nb,m,False,\n'
const HEADINGS = ['task', 'model', 'passed', 'costUsd'] as const

function workbook(): Promise<Buffer> {
  // The cost is shown as $0.00, and must not be read so.
  const cost = { value: 0.0042, format: '$0.00' }
  return writeXlsx([['Results'], [...HEADINGS], ['007', 'm', true, cost], ['b', 'm', false, null]]).toBuffer()
}

function parquet(): Uint8Array {
  const columnData = HEADINGS.map((name) => ({ name, data: RECORDS.map((record) => record[name]) }))
  return new Uint8Array(parquetWriteBuffer({ columnData }))
}

test.for<[string, () => string | Uint8Array | Promise<Buffer>]>([
  ['CSV', () => CSV],
  ['gzipped CSV', () => gzipSync(CSV)],
  [
    'a German CSV with a title',
    () => 'Lauf 3\n\nTask;Model;Passed;Cost ($)\r\n007;m;WAHR;0,0042\r\nb;m;FALSCH;n/a\r\n',
  ],
  ['JSON Lines', () => RECORDS.map((record) => JSON.stringify(record)).join('\n')],
  ['a list in an object', () => JSON.stringify({ version: 1, results: RECORDS })],
  [
    'results nested in their model',
    () => JSON.stringify([{ model: 'm', results: RECORDS.map(({ model, ...rest }) => rest) }]),
  ],
  [
    "pandas' columns",
    () =>
      '{"task":{"0":"007","1":"b"},"model":{"0":"m","1":"m"},"passed":{"0":1.0,"1":0.0},"costUsd":{"0":0.0042,"1":NaN}}',
  ],
  ['xlsx', workbook],
  ['Parquet', parquet],
])('%s gives the same rows', async ([, content]) => {
  const { rows, warnings } = await read(await content())
  expect(rows).toEqual(RECORDS.map((record) => ({ ...record, repetition: 1, latencyMs: null })))
  expect(warnings).toContain('no cost in 1 row')
})

test('a row without a verdict is an error, and never a failure', async () => {
  const cells = ['YES', 'passed', '1', '✅', 'no', 'FAILED', '0.0', '', 'error', 'None']
  const { rows, warnings } = await read(['task,status', ...cells.map((cell, index) => `${index},${cell}`)].join('\n'), {
    model: 'm',
  })
  expect(rows.map(({ passed }) => passed)).toEqual([true, true, true, true, false, false, false, null, null, null])
  expect(warnings).toContain('Read "status" as passed')
  expect(warnings).toContain('no verdict in 3 rows, first on line 9')
})

test.for<[string, string[], keyof ResultRow, (number | null)[]]>([
  ['cost', ['$1,234.50', '1,250', '2e-5', '0', '.5 USD', '-'], 'costUsd', [1234.5, 1250, 0.00002, 0, 0.5, null]],
  ['cost', ['0,25', '1,250', '1.234,5', '1 234,5'], 'costUsd', [0.25, 1.25, 1234.5, 1234.5]],
  ['cost', ['1.250'], 'costUsd', [1.25]],
  ['cost (cents)', ['12'], 'costUsd', [null]],
  ['cost (€)', ['12'], 'costUsd', [null]],
  ['Latency (s)', ['1.5', '2 s'], 'latencyMs', [1500, 2000]],
  ['duration_ms', ['900 ms'], 'latencyMs', [900]],
  ['latency', ['3'], 'latencyMs', [null]],
  ['trial', ['0', '1'], 'repetition', [1, 2]],
])('the column %s with %j', async ([heading, cells, field, values]) => {
  const { rows, warnings } = await read(withColumn(heading, cells))
  expect(rows.map((row) => row[field])).toEqual(values)
  expect(warnings).toContain(`"${heading}"`)
})

test.for<[string, string]>([
  [withColumn('cost', ['1,250']), 'On line 2, costUsd is "1,250", which may have decimals or thousands'],
  [withColumn('cost', ['0.5', '0,5', '1.250']), 'On line 4, costUsd is "1.250", which may'],
  [withColumn('cost', ['-1']), 'Write a number from 0 up'],
  [withColumn('cost', ['€2']), 'costUsd is "€2"'],
  [withColumn('cost', ['2000000']), 'costUsd cannot be 2000000'],
  [withColumn('repetition', ['1.5']), 'repetition cannot be 1.5'],
  [withColumn('run', ['42', '43']), 'The repetitions skip a number'],
  ['task,model,score\na,m,0.5', 'passed is "0.5"'],
  ['task,model,passed\na,m,1\nb,m,1\na,m,0', 'two results for "a": on line 2 of'],
  ['task,model,passed\na,m,1\nb,,1', 'On line 3, model is empty'],
  ['task,passed\na,1', 'or the model with --model NAME'],
  ['task,model,correct,success\na,m,1,0', 'could be in the column "correct" or "success"'],
  ['task,model,passed,cost\na,m,1,0,25', 'There are 5 cells on line 2'],
  ['task,model,passed\n', 'no rows of results'],
])('%j is refused', async ([content, message]) => {
  await expect(read(content)).rejects.toThrow(message)
})

test("--column names a column, and one row's prompt serves its whole task", async () => {
  const content = 'case,model,correct,success,prompt\na,m,1,0,\na,M,0,1,Hello'
  const { rows, warnings } = await read(content, { column: { passed: 'success' } })
  expect(rows).toMatchObject([
    { passed: false, prompt: 'Hello' },
    { passed: true, prompt: 'Hello' },
  ])
  expect(warnings).toContain('"m" and "M" count as two models')
})
