import { readFileSync } from 'node:fs'
import { mkdir, rename, rm, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { gunzipSync } from 'node:zlib'
import { messageOf } from '../core/errors.ts'
import { CliError } from './output.ts'

/** A UTF-8 file's text, gzipped or not. */
export function readText(path: string): string {
  try {
    const bytes = readFileSync(path)
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b
    return new TextDecoder().decode(isGzip ? gunzipSync(bytes) : bytes)
  } catch (error) {
    throw new CliError(`Cannot read ${path}: ${messageOf(error)}.`)
  }
}

/** Writes beside the file first, so that a broken download never replaces a good copy. */
export async function save(file: string, content: string | Uint8Array | AsyncIterable<Uint8Array>): Promise<void> {
  const partial = `${file}.${process.pid}.partial`
  try {
    await mkdir(dirname(file), { recursive: true })
    await writeFile(partial, content)
    await rename(partial, file)
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined)
    throw new CliError(`Could not write ${file}: ${messageOf(error)}. Try again, or name another file with --out.`)
  }
}
