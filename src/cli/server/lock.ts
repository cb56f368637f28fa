// One server for each data folder. The lock names its process, so that one left by a crash is known to be stale.
import { linkSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { CliError } from '../output.ts'

/** How long a server may take to start or to stop. After that, a lock with no URL is stale. */
const MAX_TRANSITION_MS = 60_000

export interface ServerLock {
  pid: number
  /** When it began to start, or to stop. */
  since: number
  /** Set only while it takes requests, and so neither while it starts nor while it stops. */
  url?: string | undefined
  temporary?: boolean
  /** Set while a temporary server that no command is using waits for paid calls to end. */
  callsInFlight?: number | undefined
}

const lockPath = (folder: string): string => join(folder, 'server.json')

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0)
    return true
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}

function isListening(url: string): Promise<boolean> {
  const { hostname, port } = new URL(url)
  return new Promise((resolve) => {
    const socket = connect(Number(port || 80), hostname.replace(/^\[|\]$/g, ''))
    socket.on('error', () => resolve(false))
    socket.on('connect', () => {
      socket.destroy()
      resolve(true)
    })
  })
}

function readLock(folder: string): ServerLock | undefined {
  try {
    return JSON.parse(readFileSync(lockPath(folder), 'utf8'))
  } catch {
    return undefined
  }
}

/** The folder's server, until it releases the lock. After a reboot its pid may be another's, so its port counts too. */
export async function liveServer(folder: string): Promise<ServerLock | undefined> {
  const lock = readLock(folder)
  if (!lock || lock.pid === process.pid || !isAlive(lock.pid)) return undefined
  if (!lock.url) return Date.now() - lock.since < MAX_TRANSITION_MS ? lock : undefined
  if (await isListening(lock.url)) return lock
  // It may have begun to stop since the lock was read.
  return readLock(folder)?.url === lock.url ? undefined : liveServer(folder)
}

export interface HeldLock {
  update(change: Partial<ServerLock>): void
  /** Takes the URL out of the lock, so that commands wait for the server to exit instead of calling it. */
  markStopping(): void
  release(): void
}

function remedyFor(holder: ServerLock | undefined): string {
  if (holder?.callsInFlight) return 'It leaves when its paid calls have ended: wait for that'
  return holder?.temporary ? 'A command started it: wait for that to end' : 'Use that one, stop it'
}

function busyError(folder: string, holder: ServerLock | undefined): CliError {
  const where = holder ? ` (process ${holder.pid}${holder.url ? `, at ${holder.url}` : ''})` : ''
  const remedy = `${remedyFor(holder)}, or name another folder with --data.`
  return new CliError(`Another server is using ${folder}${where}. ${remedy}`, 'busy')
}

export async function takeLock(folder: string, temporary: boolean): Promise<HeldLock> {
  const path = lockPath(folder)
  const temporaryPath = `${path}.${process.pid}`
  const lock: ServerLock = { pid: process.pid, since: Date.now(), temporary }
  const found = readLock(folder)
  const holder = await liveServer(folder)
  if (holder) throw busyError(folder, holder)
  if (readLock(folder)?.pid === found?.pid) rmSync(path, { force: true })

  // Written to a temporary file and then linked or renamed, so that nobody ever reads half of it.
  writeFileSync(temporaryPath, JSON.stringify(lock))
  try {
    linkSync(temporaryPath, path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') throw busyError(folder, readLock(folder))
    // Some file systems have no hard links.
    renameSync(temporaryPath, path)
  } finally {
    rmSync(temporaryPath, { force: true })
  }
  function update(change: Partial<ServerLock>): void {
    writeFileSync(temporaryPath, JSON.stringify(Object.assign(lock, change)))
    renameSync(temporaryPath, path)
  }
  return {
    update,
    markStopping() {
      try {
        update({ url: undefined, since: Date.now() })
      } catch {
        // A full disk must not keep a server from stopping.
      }
    },
    release() {
      if (readLock(folder)?.pid === process.pid) rmSync(path, { force: true })
    },
  }
}
