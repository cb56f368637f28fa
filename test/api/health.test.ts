import { spawnSync } from 'node:child_process'
import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Miniflare } from 'miniflare'
import { expect, onTestFinished, test } from 'vitest'
import { startRostrum, tempFolder, until } from '../support/server.ts'

const DISK_BYTES = 16 * 1024 * 1024

/** Runs a command with a small disk at `folder`, in a mount namespace of its own, which takes no privilege. */
const onSmallDisk = (folder) => [
  ...['unshare', '--map-root-user', '--mount', 'sh', '-c'],
  `mount -t tmpfs -o size=${DISK_BYTES} tmpfs "$0" && exec "$@"`,
  folder,
]

const unhealthy = (rostrum) =>
  until(async () => {
    const response = await rostrum.request('GET', '/health', undefined, { key: null })
    return response.status !== 200 && response
  }, 20_000)

const healthy = (rostrum) => until(async () => (await rostrum.request('GET', '/health')).status === 200)

test('/health is 503 with the cause while the disk is full', async ({ skip }) => {
  const folder = tempFolder()
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  const [command, ...args] = onSmallDisk(folder)
  skip(spawnSync(command, [...args, 'true']).status !== 0, 'This user cannot mount a tmpfs in a namespace.')
  const rostrum = await startRostrum({ folder, under: onSmallDisk(folder) })
  onTestFinished(rostrum.kill)
  await healthy(rostrum)

  const filler = join(`/proc/${rostrum.pid}/root`, folder, 'filler')
  expect(() => writeFileSync(filler, Buffer.alloc(DISK_BYTES))).toThrow(/ENOSPC/)
  const { status, body } = await unhealthy(rostrum)
  expect([status, body.error.code]).toEqual([503, 'storage_unwritable'])
  expect(body.error.message).toContain('no space left on device')
  expect(body.error.message).not.toContain(folder)

  rmSync(filler)
  await healthy(rostrum)
})

/** Runs a statement on the database of a server that is stopped. */
async function query(folder, sql) {
  const runtime = new Miniflare({
    cf: false,
    defaultPersistRoot: join(folder, 'state'),
    d1Databases: { DB: 'rostrum' },
    modules: true,
    script: 'export default {}',
  })
  return (await runtime.getD1Database('DB'))
    .prepare(sql)
    .first()
    .finally(() => runtime.dispose())
}

test('/health is 503 when the database refuses a write, and tries one seldom however often it is asked', async () => {
  const rostrum = await startRostrum()
  onTestFinished(rostrum.stop)
  await rostrum.kill()
  const refuse = `create trigger refuse before insert on blobs begin select raise(abort, 'Exceeded maximum DB size'); end`
  await query(rostrum.folder, refuse)
  await rostrum.start()

  const REQUESTS = 200
  const answers = await Promise.all(Array.from({ length: REQUESTS }, () => rostrum.request('GET', '/health')))
  const error = { code: 'storage_unwritable', message: expect.stringContaining('Exceeded maximum DB size') }
  expect(answers).toMatchObject(Array(REQUESTS).fill({ status: 503, body: { error } }))
  // Each write that fails is logged.
  const logged = (text) => readFileSync(join(rostrum.folder, 'server.log'), 'utf8').split(text).length - 1
  await until(() => logged('"/health"') >= REQUESTS)
  expect(logged('storage_unwritable')).toBeGreaterThan(0)
  expect(logged('storage_unwritable')).toBeLessThan(REQUESTS / 10)
})
