import { execFileSync, spawnSync } from 'node:child_process'
import { networkInterfaces } from 'node:os'
import { resolve } from 'node:path'

export const PEERS = resolve(import.meta.dirname, '../peers')
export const PEERS_NODE = `${PEERS}/.cache/node/bin/node`

/**
 * Installs the peers, and then runs this script again in a network namespace that has only loopback, because they send
 * telemetry, some even when told not to. It returns only in there. This needs Linux.
 */
export function isolate(): void {
  if (process.env.BENCH_ISOLATED) {
    const outside = Object.keys(networkInterfaces()).filter((name) => name !== 'lo')
    if (outside.length > 0) throw new Error(`The namespace has a way out: ${outside.join(', ')}.`)
    return
  }
  execFileSync(`${PEERS}/install`, { stdio: 'inherit' })
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)]
  const args = ['--net', '--map-root-user', 'sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...again]
  const { status, error } = spawnSync('unshare', args, {
    stdio: 'inherit',
    env: { ...process.env, BENCH_ISOLATED: '1' },
  })
  if (error) console.error(`The peers run only inside a network namespace, which takes unshare: ${error.message}`)
  process.exit(status ?? 1)
}
