import { CliError } from '../../output.ts'
import { decodeText, errorInFile, normalizeText, readUnpacked } from '../text.ts'
import { readCsvTable } from './csv.ts'
import { readJsonTable } from './json.ts'
import { type ImportedQuestions, questionsOf } from './rows.ts'
import type { DataTable, TableOptions, TableReadOptions } from './table.ts'

const UNSUPPORTED_FORMATS: [start: RegExp, problem: string][] = [
  [/^\xd0\xcf.\xe0\xa1\xb1/, 'It is an old Excel workbook (.xls), or has a password. Save it as plain xlsx or CSV.'],
  [/^version https:\/\/git-lfs/, 'It is a Git LFS pointer, and not the data. Fetch that with: git lfs pull'],
  [/^\s*<(!doctype|html|\?xml)/i, 'It is a web page or XML. Download the raw file, or save it as CSV.'],
]

/** An opening bracket, perhaps after comments. A CSV's title may start with one too: "[Draft] Quiz". */
const JSON_START = /^(?:\s|\/\/.*\n|#.*\n|\/\*(?:[^*]|\*(?!\/))*\*\/)*(?:\{\s*["'}/]|\[\s*["{[\]/])/

const isZip = (bytes: Buffer): boolean => bytes.toString('hex', 0, 4) === '504b0304'

/** Whether its content alone shows that a file is not plain lines of text. */
export function isTable(bytes: Buffer, options: TableReadOptions): boolean {
  const start = bytes.toString('latin1', 0, 100)
  const isBinary =
    isZip(bytes) || start.startsWith('PAR1') || UNSUPPORTED_FORMATS.some(([pattern]) => pattern.test(start))
  return isBinary || JSON_START.test(normalizeText(decodeText(bytes, options)))
}

/** The format is told from the content, since a ".csv" may hold tabs, and a ".json" a row on each line. */
export async function readTable(bytes: Buffer, options: TableReadOptions): Promise<DataTable> {
  const start = bytes.toString('latin1', 0, 100)
  // These two readers are loaded only when needed, because their libraries are large.
  if (isZip(bytes)) return (await import('./xlsx.ts')).readXlsxTable(bytes, options)
  if (start.startsWith('PAR1')) return (await import('./parquet.ts')).readParquetTable(bytes, options)
  const [, problem] = UNSUPPORTED_FORMATS.find(([pattern]) => pattern.test(start)) ?? []
  if (problem) throw new CliError(problem)
  const text = normalizeText(decodeText(bytes, options))
  return JSON_START.test(text) ? readJsonTable(text, options) : readCsvTable(text, options)
}

export interface QuestionFile extends ImportedQuestions {
  warnings: string[]
}

export async function readQuestionFile(path: string, flags: TableOptions = {}): Promise<QuestionFile> {
  const warnings: string[] = []
  const options = { ...flags, warn: (message: string) => warnings.push(message) }
  try {
    return { ...questionsOf(await readTable(readUnpacked(path), options), options), warnings }
  } catch (error) {
    throw errorInFile(path, error)
  }
}
