// What a model charges, and the price to assume on a service tier that it has no price for.
import type { Price } from '../core/call.ts'
import { stringOf } from '../core/json.ts'
import type { ChatRequest } from './model.ts'

export interface Tariff {
  /** The price of a call with a prompt of this length. A tier that it has no price for gets the base price. */
  (inputTokens: number, serviceTier?: string): Price
  /** The service tiers that it has a price for, beside the base ones. */
  tiers?: string[]
  /** The name of the price list that it comes from, if it does. */
  priceList?: string
  /** The list price of another model at the same provider. */
  siblingTariff?(model: string): Promise<Tariff | null>
}

/** Providers' names for their usual service. */
const BASE_TIERS = new Set(['', 'auto', 'default', 'on_demand', 'standard', 'standard_only'])

/** Discounted or paid in advance, so the base price is a bound. */
const CHEAPER_TIERS = new Set(['flex', 'batch', 'scale', 'provisioned'])

/** The highest surcharge known: `ultrafast` on gpt-6-astra. */
const UNKNOWN_TIER_FACTOR = 6

export interface AppliedPrice {
  price: Price
  /** If not, the price is a high estimate. */
  isExact: boolean
}

export function tierName(value: unknown): string {
  return stringOf(value).toLowerCase()
}

/** Anthropic's fast mode is a service tier in all but its field's name. */
export function tierAskedFor({ service_tier, speed }: Partial<ChatRequest>): string {
  return speed === 'fast' ? speed : tierName(service_tier)
}

function scalePrice(price: Price, factor: number): Price {
  const rates = Object.entries(price).flatMap(([name, rate]) => (rate === undefined ? [] : [[name, rate * factor]]))
  return Object.fromEntries(rates)
}

function hasPriceFor(tariff: Tariff, tier: string): boolean {
  return BASE_TIERS.has(tier) || tariff.tiers?.includes(tier) === true
}

/** Whether the most that a tier can cost is known, and not merely estimated. */
export function isBoundedTier(tariff: Tariff, tier: string): boolean {
  return hasPriceFor(tariff, tier) || CHEAPER_TIERS.has(tier)
}

export function priceOnTier(tariff: Tariff, inputTokens: number, tier: string): AppliedPrice {
  const price = tariff(inputTokens, tier)
  if (hasPriceFor(tariff, tier) || price.input + price.output === 0) return { price, isExact: true }
  return { price: CHEAPER_TIERS.has(tier) ? price : scalePrice(price, UNKNOWN_TIER_FACTOR), isExact: false }
}

/** `served` is the tier that the reply names. Without one, the provider may have used the tier `asked` for, or not. */
export function priceOfReply(tariff: Tariff, inputTokens: number, asked: string, served: string): AppliedPrice {
  if (served) return priceOnTier(tariff, inputTokens, served)
  const onTier = priceOnTier(tariff, inputTokens, asked)
  const base = tariff(inputTokens)
  const surcharge = onTier.price.input + onTier.price.output - (base.input + base.output)
  return surcharge === 0 ? onTier : { price: surcharge > 0 ? onTier.price : base, isExact: false }
}
