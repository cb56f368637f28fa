import type { ModelPrice } from '@pydantic/genai-prices'
import { LRUCache } from 'lru-cache'
import type { Price } from '../core/call.ts'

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
