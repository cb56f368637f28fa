// List prices apply only at providers' own addresses, so these bills are made from replies that are already parsed.
import { expect, test, vi } from 'vitest'
import { callView } from '../../src/api/ledger.ts'
import { costOf, toUsd } from '../../src/core/money.ts'
import { billOf } from '../../src/models/bill.ts'
import { leafTariff } from '../../src/models/prices.ts'
import { providerOf } from '../../src/models/providers.ts'
import { getCall, saveCalls } from '../../src/store/calls.ts'
import { useDatabase } from '../support/database.ts'

// The ledger's view shares a file with its routes, which import the Durable Objects.
vi.mock('cloudflare:workers', () => ({ DurableObject: class {}, RpcTarget: class {} }))

const database = useDatabase()

const NO_TOKENS = { inputTokens: 0, cachedInputTokens: 0, cacheWriteTokens: 0, outputTokens: 0, reasoningTokens: 0 }

/** A million output tokens, so that a cost in dollars is the output rate. */
const usage = { ...NO_TOKENS, outputTokens: 1_000_000 }

async function bill(id, { request = {}, reply = {}, settings = {} }) {
  const tariff = await leafTariff({ kind: 'endpoint', id, ...providerOf(id), ...settings })
  const parsed = { choices: [], usage, isOutputCounted: true, worked: true, written: 1, rest: {}, ...reply }
  return billOf(parsed, { request: { messages: [], ...request }, prompt: { likely: 0, most: 0 }, tariff }, 0)
}

test.each([
  [undefined, undefined, 50, 'price'],
  ...['default', 'auto', 'on_demand', 'standard', 'standard_only'].map((tier) => [undefined, tier, 50, 'price']),
  ['priority', 'priority', 100, 'price'],
  ['flex', 'flex', 25, 'price'],
  ['ultrafast', 'default', 50, 'price'],
  ['ultrafast', 'ultrafast', 300, 'estimate'],
  [undefined, 'ultrafast', 300, 'estimate'],
  [undefined, 'scale', 50, 'estimate'],
  ['auto', undefined, 50, 'price'],
  ['priority', undefined, 100, 'estimate'],
  ['flex', undefined, 50, 'estimate'],
  ['ultrafast', undefined, 300, 'estimate'],
])('asked for the tier %s and served on %s, gpt-6-astra costs $%i (%s)', async (asked, served, usd, source) => {
  const exchange = { request: { service_tier: asked }, reply: { rest: { service_tier: served } } }
  const { cost, costSource, price } = await bill('openai/gpt-6-astra', exchange)
  expect([toUsd(cost), costSource, price.output]).toEqual([usd, source, usd])
})

const OPUS = 'claude-opus-4-8'
const advisedBy = (...models) => ({ advisors: models.map((model) => ({ model, usage })) })

test.each([
  ['a listed advisor', { reply: advisedBy(OPUS) }, 5 + 25, 'price'],
  ['the same advisor 20 times', { reply: advisedBy(...Array(20).fill(OPUS)) }, 5 + 500, 'price'],
  ['an own price', { reply: advisedBy(OPUS), settings: { price: { input: 0, output: 2 } } }, 2 + 25, 'price'],
  ['an advisor with no price', { reply: advisedBy(OPUS, 'unheard-of') }, 5 + 25 + 75, 'estimate'],
  ['a stated cost', { reply: { ...advisedBy(OPUS), statedCostUsd: 7 } }, 7, 'provider'],
  ['more advisors than a row holds', { reply: advisedBy(...'abcdefghi') }, null, null],
])('a call with advice and %s is billed', async (_name, exchange, usd, source) => {
  const { cost, costSource } = await bill('anthropic/claude-haiku-4-5', exchange)
  expect([toUsd(cost), costSource]).toEqual([usd, source])
})

test('the cost of a call with one-hour cache writes and an advisor can be computed again from its stored row', async () => {
  const cached = { ...NO_TOKENS, inputTokens: 1000, cacheWriteTokens: 1000, cacheWrite1hTokens: 400 }
  const reply = { usage: cached, advisors: [{ model: OPUS, usage: cached }] }
  const billed = await bill('anthropic/claude-haiku-4-5', { reply })
  const call = {
    id: 'call_1',
    createdAt: 0,
    model: 'm',
    role: 'agent',
    path: '',
    status: 'ok',
    latencyMs: 0,
    repairs: [],
  }
  await saveCalls(database.store, [{ ...call, ...billed }])

  const row = callView(await getCall(database.store, call.id))
  const advisors = row.advisors.map((advisor) => ({ usage: advisor, price: advisor.price }))
  expect(row.costUsd).toBe((600 * 1.25 + 400 * 2 + 600 * 6.25 + 400 * 10) / 1e6)
  expect(toUsd(costOf(row, row.price, advisors))).toBe(row.costUsd)
})
