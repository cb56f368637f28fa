// Which price a model has, and the most that a request to it can cost.
import { fieldsOf } from '../core/json.ts'
import { ORIGINAL } from '../core/messages.ts'
import { cacheWrite1hRate, NANO_PER_TOKEN, type Nano } from '../core/money.ts'
import { listTariff } from './list-prices.ts'
import type { ChatRequest } from './model.ts'
import { choicesAskedFor } from './params.ts'
import { baseUrlOf, hasServer, type LeafSpec, type ModelSpec, upstreamNameOf } from './spec.ts'
import { priceOnTier, type Tariff, tierAskedFor } from './tariff.ts'

export const FREE: Tariff = () => ({ input: 0, output: 0 })

async function findTariff(spec: LeafSpec, baseUrl: string | undefined): Promise<Tariff | null> {
  const { price, local, params = {} } = spec
  // Whoever sets both a price and a tier on a model has given the price of that tier.
  if (price) return Object.assign(() => price, { tiers: [tierAskedFor(params)] })
  if (!baseUrl) return FREE
  // A server that runs only local models fetches nothing.
  return (await listTariff(baseUrl, upstreamNameOf(spec), { refresh: !local })) ?? (local ? FREE : null)
}

/** A model's own price, or else its list price. What the user runs is free unless it is priced. */
export async function leafTariff(spec: LeafSpec): Promise<Tariff | null> {
  const baseUrl = baseUrlOf(spec)
  const tariff = await findTariff(spec, baseUrl)
  if (!tariff || !baseUrl) return tariff
  const copy: Tariff = (inputTokens, serviceTier) => tariff(inputTokens, serviceTier)
  return Object.assign(copy, tariff, { siblingTariff: (model: string) => listTariff(baseUrl, model) })
}

/** Where the price comes from, for a model that has one. */
export function priceSourceOf(spec: ModelSpec): 'set' | 'list' | 'self-hosted' | null {
  if (!hasServer(spec)) return null
  if (spec.price) return 'set'
  return baseUrlOf(spec) && !spec.local ? 'list' : 'self-hosted'
}

function hasOneHourMark(holder: unknown): boolean {
  return Array.isArray(holder) ? holder.some(hasOneHourMark) : fieldsOf(fieldsOf(holder).cache_control).ttl === '1h'
}

function asksForOneHourCache(request: ChatRequest): boolean {
  if (request[ORIGINAL]?.cacheLifetime === '1h') return true
  return hasOneHourMark([request, request.tools]) || request.messages.some(({ content }) => hasOneHourMark(content))
}

/** The most that a request can cost, given a bound on its prompt and its output cap. */
export function ceilingOf(tariff: Tariff, request: ChatRequest, inputTokens: number, cap?: number): Nano | null {
  // A provider may serve a cheaper tier's request at the usual price.
  const prices = [tariff(inputTokens), priceOnTier(tariff, inputTokens, tierAskedFor(request)).price]
  const inputRates = prices.flatMap((price) => [price.input, price.cachedInput ?? 0, price.cacheWrite ?? 0])
  const input = Math.max(...inputRates, ...(asksForOneHourCache(request) ? prices.map(cacheWrite1hRate) : []))
  const output = Math.max(...prices.map((price) => price.output))
  if (cap === undefined && output > 0) return null
  return Math.ceil((inputTokens * input + (cap ?? 0) * choicesAskedFor(request) * output) * NANO_PER_TOKEN)
}
