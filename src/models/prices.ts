import type { ModelPrice } from '@pydantic/genai-prices'
import { LRUCache } from 'lru-cache'
import type { Price } from '../core/call.ts'
import { NANO_PER_TOKEN, type Nano } from '../core/money.ts'
import type { ChatRequest } from './model.ts'
import { choicesAskedFor } from './params.ts'
import { baseUrlOf, hasServer, type LeafSpec, type ModelSpec, upstreamNameOf } from './spec.ts'

/** Where list prices come from. A test holds it to the installed version. */
export const PRICE_LIST = '@pydantic/genai-prices 0.1.13'

/** The price of a call, which may depend on the length of its prompt and on the service tier. */
export type Tariff = (inputTokens: number, serviceTier?: string) => Price

/** Prices change with the date and some with the hour, so a look-up is good for a short while only. */
const TTL_MS = 60_000

const cache = new LRUCache<string, { tariff: Tariff | null; expiresAt: number }>({ max: 1000 })

function rateAt(rate: ModelPrice[string], inputTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate
  return rate.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? rate.base
}

function priceAt(rates: ModelPrice, inputTokens: number): Price {
  const cachedInput = rateAt(rates.cache_read_mtok, inputTokens)
  const cacheWrite = rateAt(rates.cache_write_mtok, inputTokens)
  return {
    input: rateAt(rates.input_mtok, inputTokens) ?? 0,
    output: rateAt(rates.output_mtok, inputTokens) ?? 0,
    ...(cachedInput !== undefined && { cachedInput }),
    ...(cacheWrite !== undefined && { cacheWrite }),
  }
}

async function lookUp(baseUrl: string, model: string): Promise<Tariff | null> {
  const { calcPrice, findProvider } = await import('@pydantic/genai-prices')
  const { origin, pathname } = new URL(baseUrl)
  const provider = findProvider({ providerApiUrl: origin + pathname })
  if (!provider) return null
  // The library matches a prefix, which would take api.openai.com.example.org for OpenAI.
  const [matched = ''] = new RegExp(`^(?:${provider.api_pattern})`).exec(origin + pathname) ?? []
  if (matched.length < origin.length) return null

  const options = { providerId: provider.id, timestamp: new Date() }
  const name = model.replace(/^models\//, '')
  const rates = calcPrice({}, name, options)?.model_price
  const free = rates !== undefined && Object.keys(rates).length === 0 && name.endsWith(':free')
  if (!rates || (rates.input_mtok === undefined && !free)) return null
  return (inputTokens, serviceTier) => {
    if (serviceTier === undefined || serviceTier === 'default') return priceAt(rates, inputTokens)
    const variant = calcPrice({}, name, { ...options, priceContext: { service_tier: serviceTier } })
    return priceAt(variant?.model_price ?? rates, inputTokens)
  }
}

/** A provider's list price for a model, from the data inside the library. Nothing is fetched. */
export async function listTariff(baseUrl: string, model: string): Promise<Tariff | null> {
  // Every listed provider is on HTTPS, and the library is a megabyte that others need not load.
  if (!/^https:/i.test(baseUrl)) return null
  const key = `${baseUrl} ${model}`
  const cached = cache.get(key)
  if (cached && Date.now() < cached.expiresAt) return cached.tariff
  const tariff = await lookUp(baseUrl, model)
  cache.set(key, { tariff, expiresAt: Date.now() + TTL_MS })
  return tariff
}

export const FREE: Tariff = () => ({ input: 0, output: 0 })

/** A model's own price, or else its list price. What the user runs is free unless it is priced. */
export async function leafTariff(spec: LeafSpec): Promise<Tariff | null> {
  const { price, local } = spec
  if (price) return () => price
  const baseUrl = baseUrlOf(spec)
  if (!baseUrl) return FREE
  return (await listTariff(baseUrl, upstreamNameOf(spec))) ?? (local ? FREE : null)
}

/** Where the price comes from, for a model that has one. */
export function priceSourceOf(spec: ModelSpec): 'set' | 'list' | 'self-hosted' | null {
  if (!hasServer(spec)) return null
  if (spec.price) return 'set'
  return baseUrlOf(spec) && !spec.local ? 'list' : 'self-hosted'
}

/** The most that a request can cost, given a bound on its prompt and its output cap. */
export function ceilingOf(tariff: Tariff, request: ChatRequest, inputTokens: number, cap?: number): Nano | null {
  const tier = typeof request.service_tier === 'string' ? request.service_tier : undefined
  // A provider may serve a cheaper tier's request at the usual price.
  const prices = [tariff(inputTokens), tariff(inputTokens, tier)]
  const input = Math.max(...prices.flatMap((price) => [price.input, price.cachedInput ?? 0, price.cacheWrite ?? 0]))
  const output = Math.max(...prices.map((price) => price.output))
  if (cap === undefined && output > 0) return null
  return Math.ceil((inputTokens * input + (cap ?? 0) * choicesAskedFor(request) * output) * NANO_PER_TOKEN)
}
