import { appendFileSync, renameSync, statSync } from 'node:fs'
import { join } from 'node:path'

const MAX_BYTES = 20 * 1024 * 1024
const FLUSH_MS = 200

export const logPathOf = (folder: string): string => join(folder, 'server.log')

/** Returns a function that appends to the folder's log. A full log becomes server.log.1, in place of the last one. */
export function openLog(folder: string): (chunk: Buffer) => void {
  const path = logPathOf(folder)
  const pending: Buffer[] = []

  function flush(): void {
    try {
      if (pending.length > 0) appendFileSync(path, Buffer.concat(pending.splice(0)), { mode: 0o600 })
      if (statSync(path).size > MAX_BYTES) renameSync(path, `${path}.1`)
    } catch {
      // A log that cannot be written is no reason to stop serving.
    }
  }

  process.once('exit', flush)
  return (chunk) => {
    if (pending.push(chunk) === 1) setTimeout(flush, FLUSH_MS).unref()
  }
}
