// From the files and folders that a user names to documents.
import { readdirSync, readFileSync, statSync } from 'node:fs'
import { basename, extname, join, resolve } from 'node:path'
import { messageOf } from '../../core/errors.ts'
import { CliError, note } from '../output.ts'
import { decodeText } from '../questions/encoding.ts'

/** Leaves room in a request for the quoting of JSON. */
const MAX_BYTES = 5 * 1024 * 1024

export interface Upload {
  id: string
  title: string
  text: string
}

/** A file that holds nothing to search. In a folder it is passed over, and named by itself it is an error. */
class Unreadable extends CliError {}

/** PDF, RTF, the zip around an office file, and zero bytes other than those of UTF-16 and UTF-32. */
const NOT_TEXT = /^(%PDF-|\{\\rtf|PK\p{Cc}|(?!\xff\xfe|\xfe\xff|\0\0\xfe\xff|\0?([^\0]\0){4}).*\0)/su

function readText(path: string, encoding: string | undefined): string {
  const bytes = readFileSync(path)
  if (NOT_TEXT.test(bytes.toString('latin1', 0, 100))) {
    throw new Unreadable(`${path} is not plain text. Convert it first, as with pdftotext or pandoc.`)
  }
  let text: string
  try {
    text = decodeText(bytes, { encoding, warn: (warning) => note(`${path}: ${warning}`) })
  } catch (error) {
    throw new Unreadable(`${path}: ${messageOf(error)}`)
  }
  if (!text.trim()) throw new Unreadable(`${path} is empty.`)
  return text.trimEnd()
}

/** One document a line, as retrieval corpora come. */
function readLines(path: string, id: string, encoding: string | undefined): Upload[] {
  const lines = readText(path, encoding).split('\n').entries()
  return [...lines].flatMap(([index, line]) => {
    if (!line.trim()) return []
    const place = `Line ${index + 1} of ${path}`
    let row: Record<string, unknown> | null
    try {
      row = JSON.parse(line)
    } catch (error) {
      throw new Unreadable(`${place} is not JSON (${messageOf(error)}). Put one object on each line.`)
    }
    const text = row?.text ?? row?.contents
    if (typeof text !== 'string' || !text.trim())
      throw new Unreadable(`${place} has no "text". Give it one, or remove it.`)
    return [{ id: String(row?.id ?? row?._id ?? `${id}#${index + 1}`), title: String(row?.title ?? ''), text }]
  })
}

function readFile(path: string, id: string, encoding: string | undefined): Upload[] {
  if (/^\.(jsonl|ndjson)$/i.test(extname(path))) return readLines(path, id, encoding)
  if (statSync(path).size > MAX_BYTES) throw new Unreadable(`${path} is over 5 MB. Split it.`)
  const text = readText(path, encoding)
  const heading = text.trimStart().match(/^# +(.{1,200})/)?.[1]
  return [{ id, title: heading?.trim() ?? basename(path, extname(path)), text }]
}

function readFolder(folder: string, prefix: string, encoding: string | undefined): Upload[] {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !/^(\.|node_modules$)/.test(name))
  return entries.flatMap((entry) => {
    const [path, id] = [join(folder, entry.name), `${prefix}/${entry.name}`]
    if (entry.isDirectory()) return readFolder(path, id, encoding)
    try {
      if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw new Unreadable(`${path} is not a file.`)
      return readFile(path, id, encoding)
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error
      note(`Left out: ${error.message}`)
      return []
    }
  })
}

function readPath(path: string, encoding: string | undefined): Upload[] {
  try {
    const name = basename(resolve(path))
    return (statSync(path).isDirectory() ? readFolder : readFile)(path, name, encoding)
  } catch (error) {
    throw error instanceof CliError ? error : new CliError(`Cannot read ${path}: ${messageOf(error)}.`)
  }
}

/** A file's id is its path from the name that was given, so adding it again, from anywhere, replaces it. */
export function readDocuments(paths: string[], encoding?: string): Upload[] {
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
export function* inBatches(documents: Upload[]): Generator<Upload[]> {
  let batch: Upload[] = []
  let bytes = 0
  for (const document of documents) {
    const size = Buffer.byteLength(JSON.stringify(document))
    if (batch.length === 1000 || (batch.length > 0 && bytes + size > MAX_BYTES)) {
      yield batch
      batch = []
      bytes = 0
    }
    batch.push(document)
    bytes += size
  }
  yield batch
}
