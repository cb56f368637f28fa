// Cloudflare keeps a deployed Worker's log, and may store a request's URL with each line that the request logs.
import { rmSync } from 'node:fs'
import type { Readable } from 'node:stream'
import { Miniflare } from 'miniflare'
import { expect, onTestFinished, test } from 'vitest'
import { storageOptions, workerOptions } from '../../src/cli/server/config.ts'
import { migrateFolder } from '../../src/cli/server/migrate.ts'
import { tempFolder, until } from '../support/server.ts'

const TOKEN = 'ab'.repeat(20)

/** The Worker as it is deployed, without a local server's control token. With no migrations, its queries fail. */
async function startDeployed(database: string) {
  const folder = tempFolder()
  if (database === 'works') await migrateFolder(folder)
  let log = ''
  const deployed = new Miniflare({
    ...workerOptions(),
    ...storageOptions(folder),
    bindings: { ROSTRUM_API_KEY: 'key', ROSTRUM_SECRET: 'secret' },
    handleRuntimeStdio(...streams: Readable[]) {
      for (const stream of streams) stream.on('data', (text: Buffer) => (log += text))
    },
  })
  onTestFinished(async () => {
    await deployed.dispose()
    rmSync(folder, { recursive: true })
  })
  async function get(path: string): Promise<{ status: number; request: string }> {
    const response = await fetch(new URL(path, await deployed.ready), { headers: { authorization: 'Bearer key' } })
    await response.text()
    return { status: response.status, request: response.headers.get('x-request-id') }
  }
  return { get, logWith: (text: string): Promise<string> => until(() => log.includes(text) && log) }
}

test.each([
  { database: 'works', status: 404 },
  { database: 'fails', status: 500 },
])("nothing is logged for a report's link, where the database $database", async ({ database, status }) => {
  const { get, logWith } = await startDeployed(database)
  const report = await get(`/r/${TOKEN}`)
  const mistyped = await get(`/r/${TOKEN}/`)
  const log = await logWith((await get('/')).request)
  expect(report.status).toBe(status)
  for (const { request } of [report, mistyped]) expect(log).not.toContain(request)
})

test('a failed query is logged without its values', async () => {
  const { get, logWith } = await startDeployed('fails')
  await get(`/v1/evaluations/${TOKEN}`)
  const log = await logWith('request_failed')
  expect(log).toContain('Failed query: select')
  expect(log).not.toContain(TOKEN)
})
