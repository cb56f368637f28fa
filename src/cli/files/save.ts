import { mkdir, rename, rm, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { messageOf } from '../../core/errors.ts'
import { CliError } from '../output.ts'

/** Writes a temporary file and renames it, so that a broken download never replaces a good copy. */
export async function saveFile(
  file: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
  remedy = 'Try again, or name another file with --out.',
): Promise<void> {
  const partial = `${file}.${process.pid}.partial`
  try {
    await mkdir(dirname(file), { recursive: true })
    await writeFile(partial, content)
    await rename(partial, file)
  } catch (error) {
    await rm(partial, { force: true }).catch(() => undefined)
    throw new CliError(`Could not write ${file}: ${messageOf(error)}. ${remedy}`)
  }
}
