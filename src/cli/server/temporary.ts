// A server for the length of a command. It is a process of its own, outside the terminal's group, so that it is still
// there after a Ctrl-C to be told to cancel. Commands that overlap share it, and it leaves with the last of them.
// Each command keeps a file named by its pid, which lists the evaluations and jobs that the server may run for it.
import { spawn } from 'node:child_process'
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { CliError, note } from '../output.ts'
import { PACKAGE_ROOT } from '../package.ts'
import { count } from '../words.ts'
import { isIdle } from './control.ts'
import { isAlive, liveServer } from './lock.ts'
import type { Server } from './start.ts'

const POLL_MS = 50

const borrowersPath = (folder: string): string => join(folder, 'commands')

/** The files of the commands that are still running. */
function borrowers(folder: string): string[] {
  const pids = readdirSync(borrowersPath(folder)).filter((pid) => isAlive(Number(pid)))
  return pids.map((pid) => join(borrowersPath(folder), pid))
}

/** A claim names its server, because a killed command leaves its file behind, and its pid may become another's. */
function claimsIn(marker: string, url: string): string[] {
  try {
    const claims = readFileSync(marker, 'utf8').split('\n')
    return claims.filter((claim) => claim.startsWith(`${url} `)).map((claim) => claim.slice(url.length + 1))
  } catch {
    // Its command has just left.
    return []
  }
}

/**
 * Runs the work of the commands that are using the server, and pauses that of any which is gone. Returns when no command
 * is left and no paid call is in flight.
 */
export async function serveCommands(folder: string, { url, control, lock }: Server): Promise<void> {
  let allowed = ''
  let busyAt = Date.now()
  let announced: number | undefined
  for (;;) {
    const markers = borrowers(folder)
    const work = markers.flatMap((marker) => claimsIn(marker, url))
    if (work.join() !== allowed) await control.allow(work)
    allowed = work.join()

    const activity = markers.length === 0 ? await control.activity() : undefined
    if (!activity || activity.pending > 0) busyAt = Date.now()
    else if (isIdle(activity, busyAt) && borrowers(folder).length === 0) return
    const callsInFlight = activity?.calls || undefined
    if (callsInFlight !== announced) lock.update({ callsInFlight })
    announced = callsInFlight
    await sleep(POLL_MS)
  }
}

interface Launch {
  /** What it wrote, once it has exited. */
  complaint?: string
}

function launch(folder: string): Launch {
  const args = [join(PACKAGE_ROOT, 'bin/rostrum.js'), 'serve', '--port', '0', '--data', folder, '--temporary']
  const child = spawn(process.execPath, args, {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
    windowsHide: true,
  })
  const state: Launch = {}
  let written = ''
  child.stderr.on('data', (chunk: Buffer) => {
    written += chunk
  })
  child.once('close', () => {
    state.complaint = written.replace(/^Error: /, '').trim() || 'The server stopped as it was starting.'
  })
  child.unref()
  ;(child.stderr as unknown as { unref(): void }).unref()
  return state
}

async function findOrLaunch(folder: string): Promise<{ url: string; temporary: boolean }> {
  let launched: Launch | undefined
  for (;;) {
    const complaint = launched?.complaint
    const server = await liveServer(folder)
    if (server?.url) return { url: server.url, temporary: server.temporary ?? false }
    // Ours may have lost a race for the lock, which is no failure as long as the winner is there.
    if (!server && complaint) throw new CliError(complaint)
    if (!server) launched ??= launch(folder)
    await sleep(POLL_MS)
  }
}

/** Waits for a temporary server to leave, so that a `rostrum serve` straight after this command finds the folder free. */
async function untilGone(folder: string): Promise<void> {
  while (borrowers(folder).length === 0) {
    const server = await liveServer(folder)
    if (!server?.temporary) return
    if (server.callsInFlight) {
      return note(
        `The server (process ${server.pid}) stays until ${count(server.callsInFlight, 'paid call')} in flight can be billed.`,
      )
    }
    await sleep(POLL_MS)
  }
}

export interface BorrowedServer {
  url: string
  temporary: boolean
  /** Lets a temporary server run this evaluation or job for as long as this command lives. */
  claim(id: string): void
  giveBack(): Promise<void>
}

export async function borrowServer(folder: string): Promise<BorrowedServer> {
  const marker = join(borrowersPath(folder), String(process.pid))
  mkdirSync(borrowersPath(folder), { recursive: true })
  writeFileSync(marker, '')
  process.once('exit', () => rmSync(marker, { force: true }))
  const server = await findOrLaunch(folder)
  return {
    ...server,
    claim: (id) => appendFileSync(marker, `${server.url} ${id}\n`),
    async giveBack() {
      rmSync(marker, { force: true })
      await untilGone(folder)
    },
  }
}
