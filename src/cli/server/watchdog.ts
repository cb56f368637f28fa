import { type ChildProcess, spawn } from 'node:child_process'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'

const WATCH = `process.on('SIGINT', () => {})
process.stdin.resume().on('close', () => process.kill(Number(process.argv[1]), 'SIGKILL'))`

/** Ends a child when this process dies, even by SIGKILL: the pipe to a small third process then closes. */
function tieToThisProcess(child: ChildProcess): void {
  const watchdog = spawn(process.execPath, ['-e', WATCH, String(child.pid)], { stdio: ['pipe', 'ignore', 'ignore'] })
  child.once('exit', () => watchdog.kill('SIGKILL'))
}

/**
 * Watches for the workerd that miniflare starts and does not expose. Left behind, it would hold the port and the data,
 * and go on spending. Returns a function that stops watching.
 */
export function superviseRuntime(onExit: () => void): () => void {
  function onChild(message: unknown): void {
    const child = (message as { process: ChildProcess }).process
    child.once('spawn', () => {
      if (!/workerd(\.exe)?$/.test(child.spawnfile)) return
      tieToThisProcess(child)
      child.once('exit', onExit)
    })
  }
  subscribe('child_process', onChild)
  return () => unsubscribe('child_process', onChild)
}
