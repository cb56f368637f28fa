import { readFile } from 'node:fs/promises'
import { gunzipSync } from 'node:zlib'
import { messageOf } from '../../core/errors.ts'
import { CliError } from '../output.ts'
import { readDelimited } from './delimited.ts'
import { decodeText } from './encoding.ts'
import { readJson } from './json.ts'
import { readParquet } from './parquet.ts'
import { type Imported, questionsOf } from './rows.ts'
import type { DataTable, TableOptions, TableSource } from './table.ts'
import { readSheet } from './workbook.ts'

const LOOK_ALIKES: [start: RegExp, problem: string][] = [
  [/^\xd0\xcf.\xe0\xa1\xb1/, 'It is an old Excel workbook (.xls), or has a password. Save it as plain xlsx or CSV.'],
  [/^version https:\/\/git-lfs/, 'It is a Git LFS pointer, and not the data. Fetch that with: git lfs pull'],
  [/^\s*<(!doctype|html|\?xml)/i, 'It is a web page or XML. Download the raw file, or save it as CSV.'],
]

/** An opening bracket, perhaps after comments. A CSV's title may start with one too: "[Draft] Quiz". */
const JSON_START = /^(?:\s|\/\/.*\n|#.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?:\{\s*["'}/]|\[\s*["{[\]/])/

function unzip(bytes: Buffer): Buffer {
  try {
    return gunzipSync(bytes)
  } catch (error) {
    throw new CliError(`It cannot be unpacked (${messageOf(error)}). If it was cut short, download it again.`)
  }
}

/** The format is told from the content, since names lie: a ".csv" with tabs, a ".json" with a row on each line. */
async function readTable(bytes: Buffer, reading: TableSource): Promise<DataTable> {
  const start = bytes.toString('latin1', 0, 100)
  if (bytes.toString('hex', 0, 2) === '1f8b') return readTable(unzip(bytes), reading)
  if (bytes.toString('hex', 0, 4) === '504b0304') return readSheet(bytes, reading)
  if (start.startsWith('PAR1')) return readParquet(bytes, reading)
  const [, problem] = LOOK_ALIKES.find(([pattern]) => pattern.test(start)) ?? []
  if (problem) throw new CliError(problem)
  const text = decodeText(bytes, reading)
  return JSON_START.test(text) ? readJson(text, reading) : readDelimited(text, reading)
}

export interface QuestionFile extends Imported {
  warnings: string[]
}

export async function readQuestionFile(path: string, options: TableOptions = {}): Promise<QuestionFile> {
  const bytes = await readFile(path).catch((error: NodeJS.ErrnoException) => {
    const reasons: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' }
    throw new CliError(`Cannot read ${path}: ${reasons[error.code ?? ''] ?? error.message}. Check the path.`)
  })
  const warnings: string[] = []
  const reading = { ...options, warn: (message: string) => warnings.push(message) }
  try {
    return { ...questionsOf(await readTable(bytes, reading), reading), warnings }
  } catch (error) {
    throw error instanceof CliError ? new CliError(`${path}: ${error.message}`) : error
  }
}
