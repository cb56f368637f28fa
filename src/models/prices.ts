import type { Price, Usage } from '../scoring/call.ts'
import type { Nano } from '../scoring/money.ts'
import { listTariff, type Tariff } from './list-prices.ts'
import { type ChatRequest, DEFAULT_OUTPUT_CAP } from './model.ts'
import type { ModelSpec } from './spec.ts'
import { measurePrompt } from './tokens.ts'
import { choicesAskedFor, outputCapOf } from './wire/request.ts'

/** Where list prices come from. A test holds it to the installed version. */
export const PRICE_LIST = '@pydantic/genai-prices 0.1.13'

const FREE: Price = { input: 0, output: 0 }

/** A rate of one dollar for a million tokens is this many nano-dollars a token. */
const NANO_PER_TOKEN = 1000

export async function tariffOf(spec: ModelSpec): Promise<Tariff | null> {
  if (spec.kind === 'router' || spec.kind === 'orchestrator') return null
  if (spec.kind === 'baseline') return () => FREE
  const { price } = spec
  if (price) return () => price
  if (spec.kind === 'device') return () => FREE
  return (await listTariff(spec.baseUrl, spec.model ?? spec.id)) ?? (spec.local ? () => FREE : null)
}

/** A model's own price, or else its list price for a short prompt. What the user runs is free unless priced. */
export async function priceOf(spec: ModelSpec): Promise<Price | null> {
  return (await tariffOf(spec))?.(0) ?? null
}

export function costOf(usage: Usage, price: Price): Nano {
  const fresh = Math.max(0, usage.inputTokens - usage.cachedInputTokens - usage.cacheWriteTokens)
  const microUsd =
    fresh * price.input +
    usage.cachedInputTokens * (price.cachedInput ?? price.input) +
    usage.cacheWriteTokens * (price.cacheWrite ?? price.input) +
    usage.outputTokens * price.output
  return Math.round(microUsd * NANO_PER_TOKEN)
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

/** What one call of a model would reserve under a budget, or null if the model has no price. */
export async function worstCaseOf(spec: ModelSpec, request: ChatRequest): Promise<Nano | null> {
  const tariff = await tariffOf(spec)
  if (!tariff) return null
  const params = 'params' in spec ? spec.params : undefined
  const whole = { ...params, ...request }
  const cap = outputCapOf(request) ?? outputCapOf(params) ?? DEFAULT_OUTPUT_CAP
  return ceilingOf(tariff, whole, measurePrompt(whole, ('model' in spec && spec.model) || spec.id).most, cap)
}
