// A server for the length of a command. It is a process of its own, outside the terminal's group, so that it is still
// there after a Ctrl-C to be told to cancel. Commands that overlap share it, and it leaves with the last of them.
import { spawn } from 'node:child_process'
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { CliError } from '../output.ts'
import { PACKAGE_ROOT } from '../package.ts'
import { isAlive, liveServer } from './lock.ts'

const POLL_MS = 50

const borrowersPath = (folder: string): string => join(folder, 'commands')

function hasBorrowers(folder: string): boolean {
  return readdirSync(borrowersPath(folder)).some((pid) => isAlive(Number(pid)))
}

/** Returns when no command is using the folder's server any more. */
export async function untilUnused(folder: string): Promise<void> {
  while (hasBorrowers(folder)) await sleep(POLL_MS)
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

export async function borrowServer(
  folder: string,
): Promise<{ url: string; temporary: boolean; giveBack(): Promise<void> }> {
  const marker = join(borrowersPath(folder), String(process.pid))
  mkdirSync(borrowersPath(folder), { recursive: true })
  writeFileSync(marker, '')
  process.once('exit', () => rmSync(marker, { force: true }))
  const server = await findOrLaunch(folder)
  return {
    ...server,
    async giveBack() {
      rmSync(marker, { force: true })
      // So that a `rostrum serve` straight after this command finds the folder free.
      while (!hasBorrowers(folder) && (await liveServer(folder))?.temporary) await sleep(POLL_MS)
    },
  }
}
