import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { BUNDLED, loadPriceLibrary } from '../../src/models/price-library.ts'
import { LISTED_URL, priceFile, startPriceServer } from '../support/price-server.ts'
import { runCli, startRostrum, tempFolder, until } from '../support/server.ts'

async function serve(pricesUrl) {
  const env = { ROSTRUM_PRICES_URL: pricesUrl }
  const rostrum = await startRostrum({ env })
  onTestFinished(rostrum.stop)
  const add = (id, settings = {}) => rostrum.call('POST', '/v1/models', { id, baseUrl: LISTED_URL, ...settings })
  const priceOf = async (id) => (await rostrum.call('GET', `/v1/models/${id}`)).price
  return { rostrum, env, add, priceOf }
}

test('a list price is downloaded when one is first needed, outlives a restart, and is left aside when off', async () => {
  const { bundled } = await loadPriceLibrary()
  const source = await startPriceServer(JSON.stringify([...JSON.parse(priceFile(3)), ...bundled.providers]))
  const { rostrum, env, add, priceOf } = await serve(source.url)
  await add('own', { price: { input: 1, output: 1 } })
  await add('home', { local: true })
  await add('plain', { baseUrl: 'http://127.0.0.1:1/v1' })
  expect(source.requests).toEqual([])

  await add('listed', { apiKey: 'sk-secret' })
  expect(await until(() => priceOf('listed'))).toEqual({ input: 3, output: 9 })
  await until(() => readFileSync(join(rostrum.folder, 'server.log'), 'utf8').includes('prices_refreshed'))
  await rostrum.kill()
  // What a deployment can back up is enough.
  rmSync(join(rostrum.folder, 'state/do'), { recursive: true })
  await rostrum.start()
  expect(await until(() => priceOf('listed'))).toEqual({ input: 3, output: 9 })
  expect(source.requests).toEqual([
    { method: 'GET', url: '/data.json', headers: { host: new URL(source.url).host, 'user-agent': 'rostrum' } },
  ])

  await rostrum.kill()
  env.ROSTRUM_PRICES_URL = 'off'
  await rostrum.start()
  expect(await priceOf('listed')).toBeNull()
})

test('requests do not wait for a slow source, and its prices apply once they come', async () => {
  const held = []
  const source = await startPriceServer((response) => held.push(response))
  const { add, priceOf } = await serve(source.url)
  const startedAt = Date.now()
  const [listed, mini] = await Promise.all([add('listed'), add('gpt-5-mini', { baseUrl: 'https://api.openai.com/v1' })])
  expect(Date.now() - startedAt).toBeLessThan(8000)
  expect([listed.price, mini.price.input]).toEqual([null, 0.25])

  await until(() => held.length > 0)
  held[0].end(priceFile(3))
  expect(await until(() => priceOf('listed'), 10_000)).toEqual({ input: 3, output: 9 })
  expect([(await priceOf('gpt-5-mini')).input, source.requests.length]).toEqual([0.25, 1])
})

test('a report names the list that priced each model, and not its address', async () => {
  const source = await startPriceServer(priceFile(3))
  const { rostrum, add, priceOf } = await serve(source.url)
  await add('listed')
  await until(() => priceOf('listed'))
  await add('gpt-5-mini', { baseUrl: 'https://api.openai.com/v1' })
  // Under localOnly, the router's remote members are pinned and never called.
  await rostrum.call('POST', '/v1/models', {
    id: 'auto',
    kind: 'router',
    models: ['baseline/idle', 'listed', 'gpt-5-mini'],
    constraints: { localOnly: true },
  })
  const { reportUrl } = await rostrum.evaluate({
    suite: 'viaggi-long',
    models: ['auto'],
    tasks: ['L5'],
    repetitions: 1,
  })
  const page = await rostrum.call('GET', reportUrl)
  expect(page).toMatch(/own price source \(fetched \d{4}-\d\d-\d\d\)/)
  expect(page).toContain(BUNDLED.name)
  expect(page).not.toContain(new URL(source.url).host)
})

test.each([
  ['false', 'ROSTRUM_PRICES_URL is "false". Use the http or https URL of a price file, or "off".'],
  ['file:///prices.json', 'ROSTRUM_PRICES_URL is "file:///prices.json"'],
  ['http://me:secret@127.0.0.1:1/', 'ROSTRUM_PRICES_URL has a user name or a password'],
])('a temporary server does not start with the source %s', async (value, message) => {
  const folder = tempFolder()
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const { code, stderr } = await runCli(['models', 'list'], {
    env: { ROSTRUM_PRICES_URL: value, ROSTRUM_DATA: folder },
  })
  expect(stderr).toContain(message)
  expect(code).not.toBe(0)
})
