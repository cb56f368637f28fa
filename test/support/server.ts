import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Agent, setGlobalDispatcher } from 'undici'

// As in the command line's client: an idle connection is dropped well before the server drops it.
setGlobalDispatcher(new Agent({ keepAliveTimeout: 1000 }))

export const BIN = resolve(import.meta.dirname, '../../bin/rostrum.js')
export const ADMIN_KEY = 'test-admin-key'

export const tempFolder = () => mkdtempSync(join(tmpdir(), 'rostrum-test-'))

/** A data folder that is already migrated, which saves each server a second runtime's start. The command line's own tests start from nothing. */
function newDataFolder() {
  const folder = tempFolder()
  if (process.env.MIGRATED_TEST_FOLDER) cpSync(process.env.MIGRATED_TEST_FOLDER, folder, { recursive: true })
  return folder
}

/**
 * This process's environment without anything that could lead a test to a real server or a real key, and without extra
 * certificates, which slow every start.
 */
export function cleanEnv(extra = {}) {
  const safe = Object.entries(process.env).filter(
    ([name]) => !/^ROSTRUM_|_API_KEY$|^npm_|^NODE_EXTRA_CA_CERTS$/.test(name),
  )
  return { ...Object.fromEntries(safe), ROSTRUM_PRICES_URL: 'off', ...extra }
}

/** Polls until `look` returns something truthy, and returns that. */
export async function until(look, timeoutMs = 100_000) {
  const deadline = Date.now() + timeoutMs
  for (let wait = 10; ; wait = Math.min(wait * 1.5, 200)) {
    const found = await look()
    if (found) return found
    if (Date.now() > deadline) throw new Error(`Timed out waiting for ${look}`)
    await sleep(wait)
  }
}

/**
 * Starts the command line. `stdout` and `stderr` grow as it runs, and `done` gives them with its exit `code`. `under` is
 * a command that sets limits, and then executes its arguments.
 */
export function startCli(args, { env = {}, cwd = undefined, detached = false, bin = BIN, under = [] } = {}) {
  const [command, ...rest] = [...under, process.execPath, bin, ...args]
  const child = spawn(command, rest, { env: cleanEnv(env), cwd, detached })
  const run = { child, stdout: '', stderr: '', done: undefined }
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      run[stream] += text
    })
  }
  run.done = once(child, 'close').then(([code]) => ({ code, stdout: run.stdout, stderr: run.stderr }))
  return run
}

export const runCli = (args, options = {}) => startCli(args, options).done

/** Requests to the server at `server.url`. */
export function clientOf(server) {
  /** `{status, headers, body}`, with a JSON body parsed. `key: null` sends no key. */
  async function request(method, path, body = undefined, { key = server.key, headers = {} } = {}) {
    const response = await fetch(path.startsWith('http') ? path : server.url + path, {
      method,
      headers: { ...(key && { authorization: `Bearer ${key}` }), 'content-type': 'application/json', ...headers },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    })
    const text = await response.text()
    const isJson = response.headers.get('content-type')?.startsWith('application/json')
    return { status: response.status, headers: response.headers, body: isJson && text ? JSON.parse(text) : text }
  }

  /** The body of a success. Anything else throws. */
  async function call(method, path, body = undefined, options = {}) {
    const response = await request(method, path, body, options)
    if (response.status >= 300)
      throw new Error(`${method} ${path}: ${response.status} ${JSON.stringify(response.body)}`)
    return response.body
  }

  async function all(path) {
    const rows = []
    for (let after = ''; after !== null; ) {
      const page = await call(
        'GET',
        `${path}${path.includes('?') ? '&' : '?'}limit=1000&after=${encodeURIComponent(after)}`,
      )
      rows.push(...page.data)
      after = page.next
    }
    return rows
  }

  const ended = (path) =>
    until(async () => {
      const body = await call('GET', path)
      return body.status !== 'running' && body
    })
  const finished = (id) => ended(`/v1/evaluations/${id}`)

  return {
    request,
    call,
    all,
    finished,
    job: (id) => ended(`/v1/jobs/${id}`),
    evaluate: async (body, options = {}) => finished((await call('POST', '/v1/evaluations', body, options)).id),
    episodes: (id) => all(`/v1/evaluations/${id}/episodes`),
    cli: (args, { env = {}, cwd = undefined } = {}) =>
      runCli(args, { cwd, env: { ROSTRUM_URL: server.url, ROSTRUM_API_KEY: server.key, ...env } }),
  }
}

/** The built product, run as a user runs it: `rostrum serve`, on workerd, with a data folder of its own. */
export async function startRostrum({ env = {}, folder = newDataFolder(), bin = BIN, under = [] } = {}) {
  let run: ReturnType<typeof startCli>
  const server = { url: '', key: ADMIN_KEY, folder, pid: 0 }

  /** Starts it again after a `kill`, on the same data and port. */
  async function start() {
    const port = server.url ? new URL(server.url).port : '0'
    run = startCli(['serve', '--port', port, '--data', folder], {
      env: { ROSTRUM_API_KEY: ADMIN_KEY, ...env },
      detached: true,
      bin,
      under,
    })
    server.pid = run.child.pid
    server.url = await until(() => {
      if (run.child.exitCode !== null) throw new Error(`The server did not start: ${run.stderr}`)
      return run.stdout.match(/http:\/\/\S+/)?.[0]
    })
  }

  /** SIGKILL for the server, whose watchdog then kills its runtime. */
  async function kill() {
    if (run.child.exitCode === null && run.child.signalCode === null) process.kill(-server.pid, 'SIGKILL')
    await run.done
    await until(() =>
      fetch(`${server.url}/health`).then(
        () => false,
        () => true,
      ),
    )
  }

  async function stop() {
    await kill()
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 })
  }

  await start()
  return Object.assign(server, clientOf(server), { start, kill, stop, run: () => run })
}
