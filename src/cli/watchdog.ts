import { spawn } from 'node:child_process'
import type { Socket } from 'node:net'

/** Each line of its input replaces the list. A kill fails if this process had time to end that child itself. */
const WATCHDOG_SCRIPT = `let pids = []
require('node:readline').createInterface(process.stdin).on('line', (line) => { pids = JSON.parse(line) }).on('close', () => {
  for (const pid of pids) try { process.kill(pid, 'SIGKILL') } catch {}
})`

export interface Watchdog {
  /** The processes to end. A negative id is a process group. */
  guard(pids: number[]): void
  stop(): void
}

/** Ends other processes when this one dies, even by SIGKILL: the pipe to a small third process then closes. */
export function startWatchdog(): Watchdog {
  const watchdog = spawn(process.execPath, ['-e', WATCHDOG_SCRIPT], {
    // It shares standard error, so that whoever reads that to its end knows that the others have been killed too.
    stdio: ['pipe', 'ignore', 'inherit'],
    detached: true,
    windowsHide: true,
  })
  const pipe = watchdog.stdin as Socket
  watchdog.unref()
  pipe.on('error', () => undefined).unref()
  return { guard: (pids) => void pipe.write(`${JSON.stringify(pids)}\n`), stop: () => void watchdog.kill('SIGKILL') }
}
