// A server for the length of a command. It is a process of its own, outside the terminal's group, so that it is still
// there after a Ctrl-C to be told to cancel. Commands that overlap share it, and it exits after the last of them.
// Each command keeps a file named by its pid, which lists the evaluations and jobs that the server may run for it.
import { spawn } from 'node:child_process'
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { CliError, count, note } from '../output.ts'
import { PACKAGE_ROOT } from '../package.ts'
import { isIdle } from './control.ts'
import { isAlive, liveServer } from './lock.ts'
import type { RunningServer } from './start.ts'

const POLL_MS = 50

const commandsFolder = (folder: string): string => join(folder, 'commands')

/** The files of the commands that are still running. */
function commandFiles(folder: string): string[] {
  const pids = readdirSync(commandsFolder(folder)).filter((pid) => isAlive(Number(pid)))
  return pids.map((pid) => join(commandsFolder(folder), pid))
}

/**
 * The ids of the work that a command lets this server run. Each line names its server, because a killed command leaves
 * its file behind, and its pid may become another's.
 */
function claimsIn(commandFile: string, url: string): string[] {
  try {
    const claims = readFileSync(commandFile, 'utf8').split('\n')
    return claims.filter((claim) => claim.startsWith(`${url} `)).map((claim) => claim.slice(url.length + 1))
  } catch {
    // Its command has just exited.
    return []
  }
}

/**
 * Runs the work of the commands that are using the server, and pauses that of any which is gone. Returns when no command
 * is left and no paid call is in flight.
 */
export async function serveCommands(folder: string, { url, control, lock }: RunningServer): Promise<void> {
  let allowed = ''
  let busyAt = Date.now()
  let announced: number | undefined
  for (;;) {
    const files = commandFiles(folder)
    const work = files.flatMap((commandFile) => claimsIn(commandFile, url))
    if (work.join() !== allowed) await control.allow(work)
    allowed = work.join()

    const activity = files.length === 0 ? await control.activity() : undefined
    if (!activity || activity.pending > 0) busyAt = Date.now()
    else if (isIdle(activity, busyAt)) {
      // A command writes its file and then reads the lock. With the opposite order here, one of the two sees the other.
      lock.markStopping()
      if (commandFiles(folder).length === 0) return
      lock.update({ url })
    }
    const callsInFlight = activity?.calls || undefined
    if (callsInFlight !== announced) lock.update({ callsInFlight })
    announced = callsInFlight
    await sleep(POLL_MS)
  }
}

interface SpawnedServer {
  pid: number | undefined
  /** What it wrote to standard error, once it has exited. */
  exitMessage?: string
}

function spawnServer(folder: string): SpawnedServer {
  const args = [join(PACKAGE_ROOT, 'bin/rostrum.js'), 'serve', '--port', '0', '--data', folder, '--temporary']
  const child = spawn(process.execPath, args, {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
    windowsHide: true,
  })
  const spawned: SpawnedServer = { pid: child.pid }
  void text(child.stderr).then((written) => {
    spawned.exitMessage = written.replace(/^Error: /, '').trim() || 'The server stopped as it was starting.'
  })
  child.unref()
  ;(child.stderr as unknown as { unref(): void }).unref()
  return spawned
}

async function findOrSpawnServer(folder: string): Promise<{ url: string; temporary: boolean }> {
  let spawned: SpawnedServer | undefined
  for (;;) {
    const exitMessage = spawned?.exitMessage
    const server = await liveServer(folder)
    // Ours may lose a race for the lock. It must exit first, or it could take the lock after this command has ended.
    const isRacing = spawned && !exitMessage && spawned.pid !== server?.pid
    if (server?.url && !isRacing) return { url: server.url, temporary: server.temporary ?? false }
    // Losing is no failure as long as the winner is there.
    if (!server && exitMessage) throw new CliError(exitMessage)
    if (!server) spawned ??= spawnServer(folder)
    await sleep(POLL_MS)
  }
}

/** Waits for a temporary server to exit, so that a `rostrum serve` straight after this command finds the folder free. */
async function waitForExit(folder: string): Promise<void> {
  while (commandFiles(folder).length === 0) {
    const server = await liveServer(folder)
    if (!server?.temporary) return
    if (server.callsInFlight) {
      const calls = count(server.callsInFlight, 'paid call')
      return note(`The server (process ${server.pid}) stays until ${calls} in flight can be billed.`)
    }
    await sleep(POLL_MS)
  }
}

export interface LocalServer {
  url: string
  temporary: boolean
  /** Lets a temporary server run this evaluation or job for as long as this command lives. */
  claim(id: string): void
  release(): Promise<void>
}

export async function acquireServer(folder: string): Promise<LocalServer> {
  const commandFile = join(commandsFolder(folder), String(process.pid))
  mkdirSync(commandsFolder(folder), { recursive: true })
  writeFileSync(commandFile, '')
  process.once('exit', () => rmSync(commandFile, { force: true }))
  const server = await findOrSpawnServer(folder)
  return {
    ...server,
    claim: (id) => appendFileSync(commandFile, `${server.url} ${id}\n`),
    async release() {
      rmSync(commandFile, { force: true })
      await waitForExit(folder)
    },
  }
}
