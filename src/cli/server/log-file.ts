import { join } from 'node:path'
import { finished } from 'node:stream/promises'
import { createStream, type RotatingFileStream } from 'rotating-file-stream'

export const logPathOf = (folder: string): string => join(folder, 'server.log')

export interface LogFile {
  write(chunk: Buffer): void
  /** Resolves once everything is written. */
  close(): Promise<void>
}

/** The folder's log. A full one becomes server.log.1, in place of the last one. */
export function openLog(folder: string): LogFile {
  const open = (): RotatingFileStream =>
    // A log that cannot be written is no reason to stop serving.
    createStream('server.log', { path: folder, size: '20M', rotate: 1, mode: 0o600 }).on('error', () => undefined)
  let stream = open()
  return {
    write(chunk) {
      // An error ends a stream, and a full disk may have room again later.
      if (stream.errored) stream = open()
      stream.write(chunk)
    },
    close: () => finished(stream.end()).catch(() => undefined),
  }
}
