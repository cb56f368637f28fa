import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { rm, writeFile } from 'node:fs/promises'
import { createServer } from 'node:net'
import { join } from 'node:path'
import type { Readable } from 'node:stream'
import type { MiniflareOptions } from 'miniflare'
import { messageOf, quote } from '../../core/errors.ts'
import { newToken } from '../../core/ids.ts'
import { parsePriceSource } from '../../models/price-source.ts'
import { KEY_VARIABLES } from '../../models/providers.ts'
import { createClient } from '../client.ts'
import { withoutSignalListeners } from '../interrupts.ts'
import { CliError, note } from '../output.ts'
import { storageOptions, workerOptions } from './config.ts'
import { type Control, createControl } from './control.ts'
import { adminKeyOf, readOrCreateSecret } from './folder.ts'
import { type HeldLock, takeLock } from './lock.ts'
import { logPathOf, openLog } from './log-file.ts'
import { migrateFolder } from './migrate.ts'
import { Miniflare, Response } from './miniflare.ts'
import { superviseRuntime } from './supervise.ts'
import { openTcpProxy } from './tcp-proxy.ts'

export interface ServerOptions {
  folder: string
  host: string
  port: number
  publicUrl?: string
  temporary?: boolean
}

export interface RunningServer {
  /** Where this machine reaches it. */
  url: string
  control: Control
  lock: HeldLock
  /** Stops at once, and finishes writing the log. Drain it first. */
  stop(): Promise<void>
}

/** Locally all Durable Objects share one thread and one disk, so episodes that share a runner save commits at no cost. */
const EPISODES_PER_RUNNER = 64

const LISTEN_ERRORS: Record<string, string> = {
  EADDRINUSE: 'the port is taken. Stop what is using it, or choose another with --port',
  EACCES: 'this user may not open that port. Choose one above 1023 with --port',
}

/** Tries the port before anything starts, so that the user gets a quick and clear error. */
async function checkPort(host: string, port: number): Promise<void> {
  const probe = createServer().listen(port, host)
  await once(probe, 'listening').catch(({ code = '' }: NodeJS.ErrnoException) => {
    const reason = LISTEN_ERRORS[code] ?? `that is no address of this machine (${code}). Check --host`
    throw new CliError(`Cannot listen on ${host}:${port}: ${reason}.`)
  })
  await once(probe.close(), 'close')
}

/** About what a new evaluation's objects take. */
const PROBE_BYTES = 256 * 1024

/** Tells the Worker, which has no file system, whether a new file fits beside its data. */
async function probeDisk(folder: string): Promise<Response> {
  const path = join(folder, 'state', 'probe')
  try {
    // Random, so that a file system cannot compress it away.
    await writeFile(path, randomBytes(PROBE_BYTES))
    return new Response(null, { status: 204 })
  } catch (error) {
    // /health shows this without a key, so the path, which follows the first comma, is cut off.
    return new Response(messageOf(error).split(',')[0], { status: 507 })
  } finally {
    await rm(path, { force: true }).catch(() => undefined)
  }
}

function checkSettings(): void {
  const {
    ROSTRUM_PRICES_URL,
    ROSTRUM_KEEP_RESPONSES_SECONDS: seconds = '',
    ROSTRUM_ALLOWED_ORIGINS: origins = '',
    ROSTRUM_DATABASE_LIMIT_MB: limit = '',
  } = process.env
  if (!/^\s*\d{0,7}\s*$/.test(seconds)) {
    throw new CliError(`ROSTRUM_KEEP_RESPONSES_SECONDS is ${quote(seconds)}. Use whole seconds, from 0 to 9999999.`)
  }
  if (!/^\s*(\d{1,9}(\.\d+)?)?\s*$/.test(limit)) {
    throw new CliError(`ROSTRUM_DATABASE_LIMIT_MB is ${quote(limit)}. Use megabytes, such as 10000.`)
  }
  const badOrigin = origins.split(/[\s,]+/).find((each) => !/^(\*?|[\w+.-]+:\/\/[^/*?#]+\/?)$/.test(each))
  if (badOrigin) {
    throw new CliError(
      `ROSTRUM_ALLOWED_ORIGINS has ${quote(badOrigin)}. Use origins such as https://app.example.com, or *.`,
    )
  }
  try {
    parsePriceSource(ROSTRUM_PRICES_URL)
  } catch (error) {
    throw new CliError(messageOf(error))
  }
}

const PASSED_VARIABLES = [
  ...KEY_VARIABLES,
  'ROSTRUM_PRICES_URL',
  'ROSTRUM_ALLOWED_ORIGINS',
  'ROSTRUM_KEEP_RESPONSES_SECONDS',
  'ROSTRUM_DATABASE_LIMIT_MB',
]

function variablesOf({ folder, publicUrl }: ServerOptions): Record<string, string> {
  const given = [
    ...PASSED_VARIABLES.map((name) => [name, process.env[name]?.trim()]),
    ['ROSTRUM_PUBLIC_URL', publicUrl],
  ]
  const set = Object.fromEntries(given.filter(([, value]) => value))
  return {
    ...set,
    ROSTRUM_API_KEY: adminKeyOf(folder),
    ROSTRUM_SECRET: process.env.ROSTRUM_SECRET || readOrCreateSecret(folder, 'secret'),
    ROSTRUM_EPISODES_PER_RUNNER: process.env.ROSTRUM_EPISODES_PER_RUNNER ?? String(EPISODES_PER_RUNNER),
  }
}

function reachableUrl(host: string, port: string): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host
  return `http://${reachable.includes(':') ? `[${reachable}]` : reachable}:${port}`
}

/** Runs the built Worker on workerd, with its data in a folder. Evaluations and jobs are paused until `control` allows them. */
export async function startServer(options: ServerOptions): Promise<RunningServer> {
  const { folder, host, port } = options
  checkSettings()
  const lock = await takeLock(folder, options.temporary ?? false)
  process.once('exit', lock.release)
  await checkPort(host, port)
  await migrateFolder(folder)

  const log = openLog(folder)
  let stopping = false
  const stopWatching = superviseRuntime(() => {
    if (stopping) return
    const remedy = 'Start the server again: evaluations go on by themselves.'
    note(`The runtime stopped. ${logPathOf(folder)} may say why. ${remedy}`)
    void log.close().then(() => process.exit(1))
  })
  const token = newToken()
  const runtimeOptions: MiniflareOptions = {
    ...workerOptions(),
    ...storageOptions(folder),
    bindings: { ...variablesOf(options), ROSTRUM_CONTROL_TOKEN: token },
    serviceBindings: { DISK_PROBE: () => probeDisk(folder) },
    // Straight to the Worker. Miniflare's own entry, which stays on loopback, would halve the proxy's speed.
    unsafeDirectSockets: [{ host: '127.0.0.1', port: 0 }],
    handleRuntimeStdio(stdout: Readable, stderr: Readable) {
      stdout.on('data', log.write)
      stderr.on('data', log.write)
    },
  }
  // Miniflare would kill the runtime at the first Ctrl-C.
  const runtime = withoutSignalListeners(() => new Miniflare(runtimeOptions))
  const runtimeUrl = await runtime.unsafeGetDirectURL().catch(async (error: unknown) => {
    // Only the log says why the runtime did not start.
    await log.close()
    throw error
  })
  const proxy = await openTcpProxy(host, port, Number(runtimeUrl.port))
  const url = reachableUrl(host, String(proxy.port))
  stopWatching()
  lock.update({ url })
  return {
    url,
    control: createControl(createClient(runtimeUrl.origin, token)),
    lock,
    async stop() {
      stopping = true
      lock.markStopping()
      proxy.close()
      await runtime.dispose()
      await log.close()
      lock.release()
    },
  }
}
