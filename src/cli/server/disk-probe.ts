import { randomBytes } from 'node:crypto'
import { rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { Response } from 'miniflare'
import { messageOf } from '../../core/errors.ts'

/** About what a new evaluation's objects take. */
const PROBE_BYTES = 256 * 1024

/** Tells the Worker, which has no file system, whether a new file fits beside its data. */
export async function probeDisk(folder: string): Promise<Response> {
  const path = join(folder, 'state', 'probe')
  try {
    // Random, so that a file system cannot compress it away.
    await writeFile(path, randomBytes(PROBE_BYTES))
    return new Response(null, { status: 204 })
  } catch (error) {
    // /health shows this without a key, so the path, which follows the first comma, is cut off.
    return new Response(messageOf(error).split(',')[0], { status: 507 })
  } finally {
    await rm(path, { force: true }).catch(() => undefined)
  }
}
