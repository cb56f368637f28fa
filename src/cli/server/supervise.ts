import type { ChildProcess, SpawnOptions } from 'node:child_process'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { startWatchdog } from '../watchdog.ts'

/** A child process before it is spawned, with the method that Node then calls. */
type NewChild = ChildProcess & { spawn(options: SpawnOptions & { file: string }): unknown }

function killWithThisProcess(child: ChildProcess): void {
  const watchdog = startWatchdog()
  watchdog.guard(child.pid ? [child.pid] : [])
  child.once('exit', watchdog.stop)
}

/** Ctrl-Z does not reach a child outside the terminal's process group, which would go on spending. */
function suspendWithThisProcess(child: ChildProcess): void {
  process.on('SIGTSTP', () => {
    child.kill('SIGSTOP')
    process.kill(process.pid, 'SIGSTOP')
  })
  process.on('SIGCONT', () => child.kill('SIGCONT'))
}

/**
 * Watches for the workerd that miniflare starts and does not expose. It gets a process group of its own, because a
 * terminal sends Ctrl-C to the whole group, and workerd would die with calls in flight. Left behind, it would hold the
 * port and the data, and go on spending. Returns a function that stops watching.
 */
export function superviseRuntime(onExit: () => void): () => void {
  function onChild(message: unknown): void {
    const child = (message as { process: NewChild }).process
    const spawnAsGiven = child.spawn.bind(child)
    child.spawn = (options) => {
      if (!/workerd(\.exe)?$/.test(options.file)) return spawnAsGiven(options)
      child.once('spawn', () => {
        killWithThisProcess(child)
        suspendWithThisProcess(child)
        // At 'exit' its last output may still be unread.
        child.once('close', onExit)
      })
      return spawnAsGiven({ ...options, detached: true, windowsHide: true })
    }
  }
  subscribe('child_process', onChild)
  return () => unsubscribe('child_process', onChild)
}
