// Each refresher stands for an isolate. They share a real D1, and the clock is moved by hand.
import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { parsePriceFile } from '../../src/models/price-file.ts'
import { BUNDLED, loadPriceLibrary, selectPriceList } from '../../src/models/price-library.ts'
import { createPriceRefresher } from '../../src/models/price-refresh.ts'
import { useDatabase } from '../support/database.ts'
import { priceFile, startPriceServer } from '../support/price-server.ts'

const HOUR_MS = 3_600_000
const database = useDatabase()
const realNow = Date.now
let hoursAhead = 0

beforeEach(async () => {
  hoursAhead = 0
  vi.spyOn(Date, 'now').mockImplementation(() => realNow() + hoursAhead * HOUR_MS)
  vi.spyOn(console, 'info').mockReturnValue()
  vi.spyOn(console, 'warn').mockReturnValue()
  await database.store.d1.exec('delete from price_list')
})

afterEach(() => vi.restoreAllMocks())

/** Returns a way to ask for the listed model's input rate, once any refresh that this starts has ended. */
function isolate({ url }) {
  let work: Promise<unknown>
  const waitUntil = (started) => {
    work = started
  }
  const refresher = createPriceRefresher({ store: database.store, source: new URL(url), waitUntil })
  return async () => {
    await refresher()
    await work
    return (await refresher())?.providers[0].models[0].prices.input_mtok
  }
}

test('isolates that start together download once, share the copy, and download again after a day', async () => {
  const source = await startPriceServer(priceFile(1))
  const isolates = Array.from({ length: 5 }, () => isolate(source))
  const askAll = () => Promise.all(isolates.map((inputRate) => inputRate()))
  await askAll()
  source.answer = priceFile(2)
  hoursAhead = 23
  expect([await askAll(), source.requests.length]).toEqual([[1, 1, 1, 1, 1], 1])
  hoursAhead = 25
  await askAll()
  hoursAhead = 26
  expect([await askAll(), source.requests.length]).toEqual([[2, 2, 2, 2, 2], 2])
})

const tiered = (price) => ({ base: 2, tiers: [{ start: 10, price }] })
const rates = { input_mtok: 2 }

test.each([
  ['an error', (response) => response.writeHead(500).end(priceFile(2))],
  ['a redirect', (response) => response.writeHead(302, { location: '/data.json' }).end()],
  ['a broken connection', (response) => response.destroy()],
  ['nothing', ''],
  ['an empty list', '[]'],
  ['a page', '<!doctype html><title>Sign in</title>'],
  ['half a file', priceFile(2).slice(0, 80)],
  ['too large a file', priceFile(2) + ' '.repeat(8_000_000)],
  ['a negative rate', priceFile(2, { prices: { input_mtok: 2, output_mtok: -1 } })],
  ['an absurd rate', priceFile(tiered(1e9))],
  ['a rate as text', priceFile('2')],
  ['rates per token', priceFile(0.000002)],
  ['a broken pattern for a host', priceFile(2, {}, { api_pattern: '(' })],
  ['a broken pattern for a model', priceFile(2, { match: { or: [{ regex: '[' }] } })],
  ['an unknown constraint', priceFile(2, { prices: [{ constraint: { weekday: 1 }, prices: rates }] })],
  [
    'a variant that the library cannot price',
    priceFile(2, { price_variants: [{ when: { service_tier: 'x' }, prices: { cache_write_1h_mtok: 4 } }] }),
  ],
])('a refresh that gets %s keeps the last good copy, and is not repeated that day', async (_name, answer) => {
  const source = await startPriceServer(priceFile(1))
  await isolate(source)()
  source.answer = answer
  hoursAhead = 25
  const inputRate = isolate(source)
  expect(await inputRate()).toBe(1)
  expect(console.warn).toHaveBeenCalledExactlyOnceWith(expect.stringContaining('prices_not_refreshed'))
  hoursAhead = 48
  expect([await inputRate(), await isolate(source)(), source.requests.length]).toEqual([1, 1, 2])
})

test('a copy that is older than the bundled list is not used', async () => {
  const source = await startPriceServer(priceFile(1))
  hoursAhead = (BUNDLED.madeBy - realNow()) / HOUR_MS - 48
  expect(await isolate(source)()).toBe(1)
  source.answer = ''
  hoursAhead = 0
  expect(await isolate(source)()).toBeUndefined()
})

test('a new source is tried at once', async () => {
  expect(await isolate(await startPriceServer(priceFile(1)))()).toBe(1)
  expect(await isolate(await startPriceServer(priceFile(2)))()).toBe(2)
})

test("the library's whole list passes the checks, and gives every model the same token rates afterwards", async () => {
  const { library, bundled } = await loadPriceLibrary()
  const ratesIn = (providers) => {
    selectPriceList(library, { name: '', providers })
    const options = { timestamp: new Date(BUNDLED.madeBy), priceContext: { service_tier: 'priority' } }
    return bundled.providers.flatMap(({ id: providerId, models }) =>
      models.map(({ id }) => {
        const found = library.calcPrice({}, id, { ...options, providerId })?.model_price ?? {}
        return ['input', 'output', 'cache_read', 'cache_write', 'cache_write_1h'].map((name) => found[`${name}_mtok`])
      }),
    )
  }
  const before = ratesIn(bundled.providers)
  expect(before.filter(([input]) => input).length).toBeGreaterThan(1000)
  expect(ratesIn(parsePriceFile(library, JSON.stringify(bundled.providers)))).toEqual(before)
})
