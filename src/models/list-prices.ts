// A provider's list price for a model: from the fetched list, or else from the one inside the price library.
import type { ModelPrice } from '@pydantic/genai-prices'
import { LRUCache } from 'lru-cache'
import type { Price } from '../core/call.ts'
import { loadPriceLibrary, type PriceLibrary, type PriceList, selectPriceList } from './price-library.ts'
import type { PriceRefresher } from './price-refresh.ts'
import type { Tariff } from './tariff.ts'

/** Prices change with the date and some with the hour, so a look-up is good for a short while only. */
const TTL_MS = 60_000

const cache = new LRUCache<string, { tariff: Tariff | null; expiresAt: number }>({ max: 1000 })

let fetchedList: PriceRefresher | undefined

/** Until this is called, only the bundled list is used and nothing is fetched. An isolate keeps its first refresher. */
export function usePriceRefresher(refresher: PriceRefresher): void {
  fetchedList ??= refresher
}

function rateAt(rate: ModelPrice[string], inputTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate
  return rate.tiers.findLast((tier) => inputTokens > tier.start)?.price ?? rate.base
}

function priceAt(rates: ModelPrice, inputTokens: number): Price {
  const cachedInput = rateAt(rates.cache_read_mtok, inputTokens)
  const cacheWrite = rateAt(rates.cache_write_mtok, inputTokens)
  const cacheWrite1h = rateAt(rates.cache_write_1h_mtok, inputTokens)
  return {
    input: rateAt(rates.input_mtok, inputTokens) ?? 0,
    output: rateAt(rates.output_mtok, inputTokens) ?? 0,
    ...(cachedInput !== undefined && { cachedInput }),
    ...(cacheWrite !== undefined && { cacheWrite }),
    ...(cacheWrite1h !== undefined && { cacheWrite1h }),
  }
}

function lookUp(library: PriceLibrary, list: PriceList, baseUrl: string, model: string): Tariff | null {
  selectPriceList(library, list)
  const { origin, pathname } = new URL(baseUrl)
  const provider = library.findProvider({ providerApiUrl: origin + pathname })
  if (!provider) return null
  // The library matches a prefix, which would take api.openai.com.example.org for OpenAI.
  const [matched = ''] = new RegExp(`^(?:${provider.api_pattern})`).exec(origin + pathname) ?? []
  if (matched.length < origin.length) return null

  const options = { providerId: provider.id, timestamp: new Date() }
  const name = model.replace(/^models\//, '')
  const found = library.calcPrice({}, name, options)
  if (!found) return null
  const rates = found.model_price
  const free = Object.keys(rates).length === 0 && name.endsWith(':free')
  if (rates.input_mtok === undefined && !free) return null

  // Tiers are looked up now, so that a refresh does not change the price of a call that is under way.
  const ratesByTier = new Map<string, ModelPrice>()
  for (const { when, prices } of found.model.price_variants ?? []) {
    const { service_tier } = when
    if (service_tier === undefined) continue
    const onTier = library.calcPrice({}, name, { ...options, priceContext: { service_tier } })?.model_price ?? rates
    // Where a variant does not apply, as before its start date, the library silently gives the base rates.
    const applies = Object.entries(prices).every(([key, rate]) => onTier[key] === rate)
    if (applies) ratesByTier.set(service_tier, onTier)
  }
  const priceOf: Tariff = (inputTokens, tier = '') => priceAt(ratesByTier.get(tier) ?? rates, inputTokens)
  return Object.assign(priceOf, { tiers: [...ratesByTier.keys()], priceList: list.name })
}

/** Without `refresh`, only the bundled list is searched. */
export async function listTariff(baseUrl: string, model: string, { refresh = true } = {}): Promise<Tariff | null> {
  // Every listed provider is on HTTPS, so others need neither the library nor a refresh.
  if (!/^https:/i.test(baseUrl)) return null
  const fetched = refresh ? await fetchedList?.() : undefined
  const key = `${fetched?.fetchedAt} ${baseUrl} ${model}`
  const cached = cache.get(key)
  if (cached && Date.now() < cached.expiresAt) return cached.tariff
  const { library, bundled } = await loadPriceLibrary()
  const tariff = (fetched && lookUp(library, fetched, baseUrl, model)) ?? lookUp(library, bundled, baseUrl, model)
  cache.set(key, { tariff, expiresAt: Date.now() + TTL_MS })
  return tariff
}
