// One server for each data folder. The lock names its process, so that one left by a crash is known to be stale.
import { linkSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { CliError } from '../output.ts'

const LONGEST_START_MS = 60_000

export interface Lock {
  pid: number
  since: number
  /** Set once it is listening. */
  url?: string
  temporary?: boolean
  /** Set while a temporary server that no command is using waits for paid calls to end. */
  callsInFlight?: number | undefined
}

const pathOf = (folder: string): string => join(folder, 'server.json')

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

function readLock(folder: string): Lock | undefined {
  try {
    return JSON.parse(readFileSync(pathOf(folder), 'utf8'))
  } catch {
    return undefined
  }
}

/** The folder's server, if it is running or starting. After a reboot its pid may be another's, so its port counts too. */
export async function liveServer(folder: string): Promise<Lock | undefined> {
  const lock = readLock(folder)
  if (!lock || lock.pid === process.pid || !isAlive(lock.pid)) return undefined
  const live = lock.url ? await isListening(lock.url) : Date.now() - lock.since < LONGEST_START_MS
  return live ? lock : undefined
}

export interface HeldLock {
  update(change: Partial<Lock>): void
  release(): void
}

function remedyFor(holder: Lock | undefined): string {
  if (holder?.callsInFlight) return 'It leaves when its paid calls have ended: wait for that'
  return holder?.temporary ? 'A command started it: wait for that to end' : 'Use that one, stop it'
}

function busyError(folder: string, holder: Lock | undefined): CliError {
  const where = holder ? ` (process ${holder.pid}${holder.url ? `, at ${holder.url}` : ''})` : ''
  return new CliError(
    `Another server is using ${folder}${where}. ${remedyFor(holder)}, or name another folder with --data.`,
    'busy',
  )
}

export async function takeLock(folder: string, temporary: boolean): Promise<HeldLock> {
  const path = pathOf(folder)
  const draft = `${path}.${process.pid}`
  const lock: Lock = { pid: process.pid, since: Date.now(), temporary }
  const found = readLock(folder)
  const holder = await liveServer(folder)
  if (holder) throw busyError(folder, holder)
  if (readLock(folder)?.pid === found?.pid) rmSync(path, { force: true })

  // Written aside and then linked or moved, so that nobody ever reads half of it.
  writeFileSync(draft, JSON.stringify(lock))
  try {
    linkSync(draft, path)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') throw busyError(folder, readLock(folder))
    renameSync(draft, path)
  } finally {
    rmSync(draft, { force: true })
  }
  return {
    update(change) {
      writeFileSync(draft, JSON.stringify(Object.assign(lock, change)))
      renameSync(draft, path)
    },
    release() {
      if (readLock(folder)?.pid === process.pid) rmSync(path, { force: true })
    },
  }
}
