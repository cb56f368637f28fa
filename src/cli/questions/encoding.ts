import { isUtf8 } from 'node:buffer'
import { quote } from '../../core/errors.ts'
import { CliError } from '../output.ts'
import type { TableSource } from './table.ts'

const REMEDY = 'Save it as UTF-8, or name its encoding with --encoding, such as windows-1251 or shift_jis.'

/** What Excel writes as plain "CSV" in western Europe and the Americas, on Windows and on older Macs. */
const LEGACY = ['windows-1252', 'macintosh']

/** Signs of the wrong encoding: a symbol inside a word, a capital after a small letter, or a run of special characters. */
const IMPLAUSIBLE = /\p{L}[^\p{L}\p{ASCII}’–—…\u00a0°]\p{L}|\p{Ll}[^\P{Lu}A-Z]|\P{ASCII}{3}|[\x80-\x9f]/gu

function decodeAs(encoding: string, bytes: Uint8Array): string {
  try {
    // Without `stream`, some versions of Node read windows-1252 as Latin-1, and lose its € and its quotes.
    const decoder = new TextDecoder(encoding, { fatal: true })
    return decoder.decode(bytes, { stream: true }) + decoder.decode()
  } catch (error) {
    const problem = error instanceof RangeError ? `No encoding is called ${quote(encoding)}` : `It is not ${encoding}`
    throw new CliError(`${problem}. ${REMEDY}`)
  }
}

function decodeUtf32(bytes: Buffer, isLittleEndian: boolean): string {
  const at = (index: number): number => (isLittleEndian ? bytes.readUInt32LE(4 * index) : bytes.readUInt32BE(4 * index))
  const length = Math.floor(bytes.length / 4)
  return Array.from({ length }, (_, index) => String.fromCodePoint(Math.min(at(index), 0x10ffff))).join('')
}

/** By its byte order mark, or else by the zero bytes of its Latin letters. */
function utf16Of(bytes: Buffer): string | undefined {
  const mark = bytes.toString('hex', 0, 2)
  if (mark === 'fffe') return 'utf-16le'
  if (mark === 'feff') return 'utf-16be'
  const start = [...bytes.subarray(0, 16)]
  const isZero = (parity: number): boolean => start.every((byte, index) => (byte === 0) === (index % 2 === parity))
  if (isZero(1)) return 'utf-16le'
  return isZero(0) ? 'utf-16be' : undefined
}

function decodeLegacy(bytes: Buffer, { warn }: TableSource): string {
  const lines = bytes.toString('latin1').split('\n')
  const isValid = (line: string): boolean => isUtf8(Buffer.from(line, 'latin1'))
  const line = lines.findIndex((text) => !isValid(text)) + 1
  const utf8Line = lines.findIndex((text) => /\P{ASCII}/u.test(text) && isValid(text)) + 1
  if (utf8Line > 0)
    throw new CliError(`It mixes encodings: line ${utf8Line} is UTF-8, and line ${line} is not. ${REMEDY}`)

  const readings = LEGACY.map((encoding) => {
    const text = decodeAs(encoding, bytes)
    return { encoding, text, oddities: text.match(IMPLAUSIBLE)?.length ?? 0 }
  })
  const [best] = readings.sort((one, other) => one.oddities - other.oddities)
  const special = best?.text.match(/\P{ASCII}/gu)?.length ?? 0
  if (!best || best.oddities > special / 10) throw new CliError(`Line ${line} is not UTF-8. ${REMEDY}`)
  const sample = quote(best.text.match(/\p{L}{0,20}\P{ASCII}\p{L}{0,20}/u)?.[0])
  warn(`It is not UTF-8, and was read as ${best.encoding}. If ${sample} on line ${line} is wrong, use --encoding.`)
  return best.text
}

function decodeAny(bytes: Buffer, reading: TableSource): string {
  if (reading.encoding) return decodeAs(reading.encoding, bytes)
  const mark = bytes.toString('hex', 0, 4)
  if (mark === 'fffe0000' || mark === '0000feff') return decodeUtf32(bytes, mark === 'fffe0000')
  const utf16 = bytes.length > 1 && utf16Of(bytes)
  if (utf16) return decodeAs(utf16, bytes)
  const controls = bytes.subarray(0, 1000).filter((byte) => byte < 9)
  if (controls.length > 10) {
    throw new CliError('It is neither text nor xlsx nor Parquet. Save it as one of those.')
  }
  return isUtf8(bytes) ? bytes.toString('utf8') : decodeLegacy(bytes, reading)
}

/** A file's text, with "\n" ending each line. */
export function decodeText(bytes: Buffer, reading: TableSource): string {
  const text = decodeAny(bytes, reading)
  const [garbled] = text.match(/\p{L}{0,20}(Ã[\u00a0-\u00bf]|â€|\ufffd)\p{L}{0,20}/u) ?? []
  if (garbled) reading.warn(`${quote(garbled)} looks garbled, as if the file was once saved in the wrong encoding.`)
  // Files that were joined have byte order marks in the middle, and DOS ends a file with Ctrl-Z.
  const unmarked = text.replace(/\r+\n|\r/g, '\n').replaceAll('\ufeff', '')
  const clean = unmarked.replace(/(?![\n\t])\p{Cc}\n*$/u, '')
  // What was copied from a chat may still be in its code fence. The blank line keeps the lines' numbers.
  return clean.replace(/^\s*```\w*(\n.*)\n```\s*$/s, '$1')
}
