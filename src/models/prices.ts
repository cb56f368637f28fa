import { NANO_PER_TOKEN, type Nano } from '../core/money.ts'
import { listTariff, type Tariff } from './list-prices.ts'
import type { ChatRequest } from './model.ts'
import { choicesAskedFor } from './params.ts'
import { baseUrlOf, hasServer, type LeafSpec, type ModelSpec, upstreamNameOf } from './spec.ts'

/** Where list prices come from. A test holds it to the installed version. */
export const PRICE_LIST = '@pydantic/genai-prices 0.1.13'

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
