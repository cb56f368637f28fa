// Every user's file becomes bytes and then text here. The encoding is UTF-8 or the one that --encoding names.
import { readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { messageOf, quote } from '../../core/errors.ts'
import { CliError, note } from '../output.ts'

export interface TextOptions {
  encoding?: string
  /** Tells the user of something that they should check. */
  warn(message: string): void
}

const READ_ERRORS: Record<string, string> = { ENOENT: 'there is no such file', EISDIR: 'it is a folder' }

const ENCODING_REMEDY =
  'Save it as UTF-8, or name its encoding, such as --encoding windows-1252 for a CSV from Excel, ' +
  'or --encoding utf-16le for "Unicode" text from Windows.'

/**
 * Characters that decode without an error and that no text holds. UTF-16 without a byte order mark is valid UTF-8 with
 * NULs in it. The other two are a byte order mark and a line feed of UTF-16, read in the wrong byte order.
 */
const NEVER_IN_TEXT = /[\0\ufffe\u0a00]/

/** What UTF-8 looks like when it is read as Windows-1252, and what a lossy conversion leaves. */
const MOJIBAKE = /Ã[\u00a0-\u00bf]|â€|ï»¿|\ufffd/

/** Errors about a file's content call it "It". This puts its path in front. */
export function errorInFile(path: string, error: unknown): unknown {
  return error instanceof CliError ? new CliError(`${path}: ${error.message}`) : error
}

export function warnAbout(path: string): TextOptions['warn'] {
  return (message) => note(`Warning: ${path}: ${message}`)
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path)
  } catch (error) {
    const reason = READ_ERRORS[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)
    throw new CliError(`It cannot be read: ${reason}. Check the path.`)
  }
}

/** A file's bytes, unpacked if they are gzipped. */
export function readUnpacked(path: string): Buffer {
  const bytes = readBytes(path)
  try {
    return bytes.toString('hex', 0, 2) === '1f8b' ? gunzipSync(bytes) : bytes
  } catch (error) {
    throw new CliError(`It cannot be unpacked (${messageOf(error)}). If it was cut short, download it again.`)
  }
}

export function decodeText(bytes: Uint8Array, { encoding = 'UTF-8', warn }: TextOptions): string {
  const decoder = new TextDecoder(encoding, { fatal: true })
  let text: string
  try {
    // Without `stream`, Node 20 reads windows-1252 as Latin-1, and loses its € and its quotes.
    text = decoder.decode(bytes, { stream: true }) + decoder.decode()
  } catch (error) {
    if (!(error instanceof TypeError)) throw new CliError(`It cannot be read: ${messageOf(error)}.`)
    throw new CliError(`It is not ${encoding} text. ${ENCODING_REMEDY}`)
  }
  const invalidAt = text.search(NEVER_IN_TEXT)
  if (invalidAt >= 0) {
    const character = text[invalidAt] === '\0' ? 'a NUL character' : 'UTF-16 in the other byte order'
    const line = text.slice(0, invalidAt).split('\n').length
    throw new CliError(`It is not ${encoding} text: line ${line} has ${character}. ${ENCODING_REMEDY}`)
  }
  const garbledAt = text.search(MOJIBAKE)
  if (garbledAt >= 0) {
    const sample = quote(text.slice(Math.max(0, garbledAt - 10), garbledAt + 10))
    warn(`${sample} looks garbled, as if it was once saved or is now read in the wrong encoding.`)
  }
  return text
}

/** A text file, gzipped or not, exactly as it is written. */
export function readText(path: string, encoding: string | undefined): string {
  try {
    return decodeText(readUnpacked(path), { encoding, warn: warnAbout(path) })
  } catch (error) {
    throw errorInFile(path, error)
  }
}

/** Text with "\n" ending each line, and without what saving, joining or pasting has added to it. */
export function normalizeText(text: string): string {
  // Files that were joined have byte order marks in the middle, and DOS ends a file with Ctrl-Z.
  const unmarked = text.replace(/\r+\n|\r/g, '\n').replaceAll('\ufeff', '')
  const clean = unmarked.replace(/(?![\n\t])\p{Cc}\n*$/u, '')
  // What was copied from a chat may still be in its code fence. The blank line keeps the lines' numbers.
  return clean.replace(/^\s*```\w*(\n.*)\n```\s*$/s, '$1')
}
