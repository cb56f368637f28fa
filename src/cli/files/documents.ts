// Reads the files and folders that a user names as documents for local_search.
import { readdirSync, statSync } from 'node:fs'
import { basename, extname, join, resolve } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { messageOf } from '../../core/errors.ts'
import { fieldsOf } from '../../core/json.ts'
import { CliError, note } from '../output.ts'
import { parseJsonValues } from './json.ts'
import { decodeText, errorInFile, normalizeText, readBytes, warnAbout } from './text.ts'

/** Leaves room in a request for the quoting of JSON. */
const MAX_BYTES = 5 * 1024 * 1024
const MAX_DOCUMENTS_PER_REQUEST = 1000

export interface DocumentUpload {
  id: string
  title: string
  text: string
}

/** PDF, RTF, gzip, and the zip around an office file. */
const NOT_TEXT = /^(%PDF-|\{\\rtf|PK\p{Cc}|\p{Cc}\x8b)/u

function readPlainText(path: string, encoding: string | undefined): string {
  const bytes = readBytes(path)
  if (NOT_TEXT.test(bytes.toString('latin1', 0, 8))) {
    throw new CliError('It is not plain text. Convert it first, as with pdftotext or pandoc.')
  }
  const text = normalizeText(decodeText(bytes, { encoding, warn: warnAbout(path) })).trimEnd()
  if (!text) throw new CliError('It is empty.')
  return text
}

/** One document a line, as retrieval corpora come, or one array of them. */
function documentsInJsonLines(content: string, id: string): DocumentUpload[] {
  const items = parseJsonValues(content, String)
  const array = items.length === 1 && items[0]?.value
  const unit = Array.isArray(array) ? 'Item' : 'Line'
  const rows = Array.isArray(array) ? array.map((value, index) => ({ line: index + 1, value })) : items
  return rows.map(({ line, value }) => {
    const row = fieldsOf(value)
    const text = row.text ?? row.contents
    if (typeof text !== 'string' || !text.trim()) {
      throw new CliError(`${unit} ${line} has no "text". Give it one, or remove it.`)
    }
    return { id: String(row.id ?? row._id ?? `${id}#${line}`), title: String(row.title ?? ''), text }
  })
}

function readFile(path: string, id: string, encoding: string | undefined): DocumentUpload[] {
  try {
    if (/\.(jsonl|ndjson)$/i.test(path)) return documentsInJsonLines(readPlainText(path, encoding), id)
    if (statSync(path).size > MAX_BYTES) throw new CliError('It is over 5 MB. Split it.')
    const text = readPlainText(path, encoding)
    const heading = stripVTControlCharacters(text).match(/^\s*#[ \u00a0]+(.{1,200})/)?.[1]
    return [{ id, title: heading?.trim() ?? basename(path, extname(path)), text }]
  } catch (error) {
    throw errorInFile(path, error)
  }
}

/** A file that cannot be read is named and left out, since a folder often holds more than text. */
function readFolder(folder: string, prefix: string, encoding: string | undefined): DocumentUpload[] {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !/^(\.|node_modules$)/.test(name))
  return entries.flatMap((entry) => {
    const [path, id] = [join(folder, entry.name), `${prefix}/${entry.name}`]
    if (entry.isDirectory()) return readFolder(path, id, encoding)
    try {
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new CliError(`${path} is not a file.`)
      return readFile(path, id, encoding)
    } catch (error) {
      if (!(error instanceof CliError)) throw error
      note(`Left out: ${error.message}`)
      return []
    }
  })
}

function readPath(path: string, encoding: string | undefined): DocumentUpload[] {
  try {
    const name = basename(resolve(path))
    return (statSync(path).isDirectory() ? readFolder : readFile)(path, name, encoding)
  } catch (error) {
    throw error instanceof CliError ? error : new CliError(`Cannot read ${path}: ${messageOf(error)}.`)
  }
}

/** A file's id is its path from the name that was given, so adding it again, from anywhere, replaces it. */
export function readDocuments(paths: string[], encoding?: string): DocumentUpload[] {
  const documents = paths.flatMap((path) => readPath(path, encoding))
  const ids = new Set<string>()
  for (const { id } of documents) {
    if (ids.has(id))
      throw new CliError(`Two documents would have the id "${id}". Rename one, or add the folder that holds both.`)
    ids.add(id)
  }
  if (documents.length === 0) throw new CliError(`There is no text in ${paths.join(', ')}.`)
  return documents
}

/** As many documents at a time as one request takes. */
export function* inBatches(documents: DocumentUpload[]): Generator<DocumentUpload[]> {
  let batch: DocumentUpload[] = []
  let bytes = 0
  for (const document of documents) {
    const size = Buffer.byteLength(JSON.stringify(document))
    if (batch.length === MAX_DOCUMENTS_PER_REQUEST || (batch.length > 0 && bytes + size > MAX_BYTES)) {
      yield batch
      batch = []
      bytes = 0
    }
    batch.push(document)
    bytes += size
  }
  yield batch
}
