// However a server ends, what its runtime wrote last reaches server.log, even on a slow disk.
import { cpSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startHoldingStandIn } from '../support/held-calls.ts'
import { runCli, startRostrum, tempFolder, until } from '../support/server.ts'
import { say } from '../support/stand-in.ts'

const ROOT = resolve(import.meta.dirname, '../..')
const env = { NODE_OPTIONS: `--import=${new URL('./slow-disk.js', import.meta.url)}` }
const onLinux = test.runIf(process.platform === 'linux')

const logOf = (folder: string): string => readFileSync(join(folder, 'server.log'), 'utf8')

async function setUp() {
  const rostrum = await startRostrum({ env })
  onTestFinished(rostrum.stop)
  /** Has the runtime write a line, and returns the id that is in it. */
  const logLine = async () => (await rostrum.request('GET', '/v1/keys')).headers.get('x-request-id')
  return { rostrum, run: rostrum.run(), logLine }
}

function killRuntime(server: number): void {
  const children = readFileSync(`/proc/${server}/task/${server}/children`, 'utf8').trim().split(' ')
  process.kill(Number(children.find((pid) => readFileSync(`/proc/${pid}/comm`, 'utf8') === 'workerd\n')), 'SIGKILL')
}

test('an ordinary stop', async () => {
  const { rostrum, run, logLine } = await setUp()
  const last = await logLine()
  run.child.kill('SIGINT')
  expect((await run.done).code).toBe(0)
  expect(logOf(rostrum.folder)).toContain(last)
})

onLinux('a crash of the runtime', async () => {
  const { rostrum, run, logLine } = await setUp()
  const last = await logLine()
  killRuntime(rostrum.pid)
  expect(await run.done).toMatchObject({ code: 1, stderr: expect.stringContaining('The runtime stopped.') })
  expect(logOf(rostrum.folder)).toContain(last)
})

onLinux('a crash while a stop waits for a call', async () => {
  const { rostrum, run, logLine } = await setUp()
  const standIn = await startHoldingStandIn(() => say('Hello.'))
  onTestFinished(() => standIn.close())
  await rostrum.call('POST', '/v1/models', { id: 'chat', baseUrl: standIn.url })
  const chat = { model: 'chat', messages: [{ role: 'user', content: 'Hello' }] }
  void rostrum.request('POST', '/v1/chat/completions', chat).catch(() => undefined)
  await until(() => standIn.exchanges.length === 1)
  run.child.kill('SIGINT')
  await until(() => run.stderr.includes('in flight'))

  const last = await logLine()
  killRuntime(rostrum.pid)
  expect((await run.done).code).toBe(1)
  expect(logOf(rostrum.folder)).toContain(last)
})

test('a runtime that fails to start', async () => {
  const copy = tempFolder()
  onTestFinished(() => rmSync(copy, { recursive: true }))
  for (const path of ['bin', 'dist', 'migrations', 'package.json', 'wrangler.toml']) {
    cpSync(join(ROOT, path), join(copy, path), { recursive: true })
  }
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'))
  writeFileSync(join(copy, 'dist/worker/index.js'), "throw new Error('A damaged build')")
  const { code } = await runCli(['serve', '--port', '0'], { bin: join(copy, 'bin/rostrum.js'), cwd: copy, env })
  expect(code).not.toBe(0)
  expect(logOf(join(copy, '.rostrum'))).toContain('A damaged build')
})
