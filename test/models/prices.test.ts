import { readFileSync } from 'node:fs'
import { calcPrice } from '@pydantic/genai-prices'
import { expect, test } from 'vitest'
import { costOf } from '../../src/core/money.ts'
import { BUNDLED, loadPriceLibrary } from '../../src/models/price-library.ts'
import { ceilingOf } from '../../src/models/prices.ts'
import { KEY_VARIABLES, providerOf } from '../../src/models/providers.ts'
import { worstCaseOf } from '../../src/routing/constraints.ts'
import { priceOf, tariffOf } from '../../src/routing/kinds.ts'

const endpoint = (id, more = {}) => ({ kind: 'endpoint', id, ...providerOf(id), ...more })
const tokens = (inputTokens, outputTokens, more = {}) => ({
  inputTokens,
  outputTokens,
  cachedInputTokens: 0,
  cacheWriteTokens: 0,
  ...more,
})
const hello = { messages: [{ role: 'user', content: 'Hello' }] }

test('a provider id gives an address, an upstream name and a key variable', () => {
  expect(providerOf('openrouter/deepseek/deepseek-chat')).toEqual({
    baseUrl: 'https://openrouter.ai/api/v1',
    model: 'deepseek/deepseek-chat',
    keyVariable: 'OPENROUTER_API_KEY',
    local: false,
  })
  expect([providerOf('ollama/qwen3').local, providerOf('ollama/gpt-oss:120b-cloud').local]).toEqual([true, false])
  expect(['openai', 'openai/', 'mine/model', 'constructor/x'].map(providerOf)).toEqual(Array(4).fill(undefined))
  expect(KEY_VARIABLES).toContain('GEMINI_API_KEY')
})

test('the price list is named by its installed version, and dated after its last check', async () => {
  const { name, version } = JSON.parse(readFileSync('node_modules/@pydantic/genai-prices/package.json', 'utf8'))
  expect(BUNDLED.name).toBe(`${name} ${version}`)
  const { bundled } = await loadPriceLibrary()
  const checks = JSON.stringify(bundled.providers).match(/(?<=verified on )\d{4}-\d\d-\d\d/g)
  expect(BUNDLED.madeBy).toBeGreaterThan(Math.max(...checks.map(Date.parse)))
})

test("a list price applies only at the provider's own address, and an own price comes first", async () => {
  const id = 'openai/gpt-5-mini'
  expect(await priceOf(endpoint(id))).toEqual({ input: 0.25, output: 2, cachedInput: 0.025 })
  expect(await priceOf(endpoint(id, { price: { input: 1, output: 1 } }))).toEqual({ input: 1, output: 1 })
  expect(await priceOf(endpoint(id, { baseUrl: 'https://api.openai.com.example.org/v1' }))).toBeNull()
  expect(await priceOf(endpoint('openai/never-heard-of'))).toBeNull()
  expect(await priceOf(endpoint('ollama/qwen3'))).toEqual({ input: 0, output: 0 })
  expect(await priceOf({ kind: 'router', id: 'r', models: [id] })).toBeNull()
})

test.each([1000, 200_000, 200_001])('a tiered price at %i tokens agrees with the library', async (input) => {
  const tariff = await tariffOf(endpoint('gemini/gemini-2.5-pro'))
  const usage = { input_tokens: input, cache_read_tokens: 400, output_tokens: 50 }
  const { total_price } = calcPrice(usage, 'gemini-2.5-pro', { providerId: 'google' })
  expect(costOf(tokens(input, 50, { cachedInputTokens: 400 }), tariff(input))).toBe(Math.round(total_price * 1e9))
})

test('cache reads and writes have their own rates, which default to the input rate', () => {
  const usage = tokens(100, 10, { cachedInputTokens: 60, cacheWriteTokens: 30 })
  expect(costOf(usage, { input: 2, output: 8, cachedInput: 0.2, cacheWrite: 2.5 })).toBe((20 + 12 + 75 + 80) * 1000)
  expect(costOf(usage, { input: 2, output: 8 })).toBe(280_000)
})

test('the worst case covers every choice, dear cache writes, dense text and images', async () => {
  const priced = (price, params) => endpoint('openai/x', { price, params })
  const output = { input: 0, output: 1 }
  expect(await worstCaseOf(priced(output), hello)).toBe(8192_000)
  expect(await worstCaseOf(priced(output, { max_tokens: 50, n: 3 }), hello)).toBe(150_000)
  expect(await worstCaseOf(priced(output, { max_tokens: 50 }), { ...hello, max_completion_tokens: 70 })).toBe(70_000)

  const input = priced({ input: 1, output: 0, cacheWrite: 2 })
  const saying = (content) => worstCaseOf(input, { messages: [{ role: 'user', content }] })
  expect(await saying('🙂'.repeat(1000))).toBeGreaterThan(4000 * 2000)
  expect(await saying([{ type: 'image_url', image_url: { url: 'https://example.org/a.png' } }])).toBeGreaterThan(
    48_000 * 2000,
  )
})

test("one-hour cache writes cost their list rate, else the model's own, else twice its input rate", async () => {
  const usage = tokens(100, 0, { cacheWriteTokens: 100, cacheWrite1hTokens: 40 })
  const listed = await priceOf(endpoint('anthropic/claude-opus-5'))
  expect(listed).toMatchObject({ cacheWrite: 6.25, cacheWrite1h: 10 })
  expect(costOf(usage, listed)).toBe((375 + 400) * 1000)
  expect(costOf(usage, { input: 2, output: 0, cacheWrite: 3, cacheWrite1h: 7 })).toBe((180 + 280) * 1000)
  expect(costOf(usage, { input: 2, output: 0, cacheWrite: 3 })).toBe((180 + 160) * 1000)
})

test.each([
  ['the request', (mark) => ({ ...hello, ...mark })],
  ['a tool', (mark) => ({ ...hello, tools: [{ type: 'function', function: { name: 'f' }, ...mark }] })],
  ['a content part', (mark) => ({ messages: [{ role: 'user', content: [{ type: 'text', text: 'Hi', ...mark }] }] })],
])('the worst case allows for one-hour cache writes only if %s asks for them', (_place, marked) => {
  const tariff = () => ({ input: 4, output: 0, cacheWrite: 5 })
  const ceilingAt = (ttl) => ceilingOf(tariff, marked({ cache_control: { type: 'ephemeral', ttl } }), 100)
  expect([undefined, '5m', '1h'].map(ceilingAt)).toEqual([500_000, 500_000, 800_000])
})

test.each([
  [{}, 50],
  [{ service_tier: 'flex' }, 50],
  [{ service_tier: 'priority' }, 100],
  [{ speed: 'fast' }, 100],
  [{ service_tier: 'ultrafast' }, 300],
])('the worst case of a request with %j is at $%i for output', async (fields, rate) => {
  const tariff = await tariffOf(endpoint('openai/gpt-6-astra'))
  expect(ceilingOf(tariff, { ...hello, ...fields }, 0, 10)).toBe(rate * 10_000)
})
