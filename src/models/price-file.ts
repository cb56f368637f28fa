// Checks a file of list prices in genai-prices' format, and keeps only the fields that Rostrum reads.
import type { MatchLogic, ModelInfo, ModelPrice, Provider } from '@pydantic/genai-prices'
import { z } from 'zod'
import { messageOf } from '../core/errors.ts'
import type { PriceLibrary } from './price-library.ts'

/** In USD per million tokens. The highest rate in the bundled list is 600. */
const MAX_RATE = 10_000

/** A file with no rate above this gives prices per token, or none. */
const MIN_TOP_RATE = 0.001

function isRegex(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern))
  } catch {
    return false
  }
}

const regex = z.string().refine(isRegex, 'not a regular expression')

const match: z.ZodType<MatchLogic> = z.lazy(() =>
  z.union([
    z.object({ equals: z.string() }),
    z.object({ or: z.array(match) }),
    z.object({ starts_with: z.string() }),
    z.object({ contains: z.string() }),
    z.object({ regex }),
    z.object({ ends_with: z.string() }),
    z.object({ and: z.array(match) }),
  ]),
)

const amount = z.number().min(0).max(MAX_RATE)
const tiers = z
  .array(z.object({ start: z.int().min(0), price: amount }))
  .transform((steps) => steps.toSorted((a, b) => a.start - b.start))
const rate = z.union([amount, z.object({ base: amount, tiers })]).optional()
const rates = z.object({
  input_mtok: rate,
  output_mtok: rate,
  cache_read_mtok: rate,
  cache_write_mtok: rate,
  cache_write_1h_mtok: rate,
})

/** The library checks a constraint. */
const conditionalRates = z.object({ constraint: z.unknown().optional(), prices: rates })

const modelSchema = z.object({
  id: z.string(),
  match,
  prices: z.union([rates, z.array(conditionalRates).min(1)]),
  price_variants: z.array(conditionalRates.extend({ when: z.record(z.string(), z.string()) })).optional(),
})

const fileSchema = z.array(
  z.object({
    id: z.string(),
    name: z.string(),
    api_pattern: regex,
    fallback_model_providers: z.array(z.string()).optional(),
    models: z.array(modelSchema),
  }),
)

/** Each set of rates that a model can have, at any time and on any tier. */
function rateSetsOf({ prices, price_variants = [] }: ModelInfo): ModelPrice[] {
  const bases = Array.isArray(prices) ? prices.map((conditional) => conditional.prices) : [prices]
  return bases.flatMap((base) => [base, ...price_variants.map((variant) => ({ ...base, ...variant.prices }))])
}

/** The library finds a fault only when it is asked for that very price, which would be in the middle of a call. */
function tryEveryPrice({ calcPrice }: PriceLibrary, provider: Provider, tried: Set<string>): void {
  const price = (model: Omit<ModelInfo, 'match'>): unknown =>
    calcPrice({}, model.id, { provider: { ...provider, models: [{ ...model, match: { starts_with: '' } }] } })
  for (const model of provider.models) {
    try {
      if (Array.isArray(model.prices) || model.price_variants) price(model)
      for (const prices of rateSetsOf(model)) {
        // The amounts are checked already, which leaves which rates come together.
        const names = Object.keys(prices).join()
        if (!tried.has(names)) price({ id: model.id, prices })
        tried.add(names)
      }
    } catch (error) {
      throw new Error(`${provider.id}/${model.id}: ${messageOf(error)}`)
    }
  }
}

function hasRealRate(model: ModelInfo): boolean {
  return rateSetsOf(model).some(
    ({ input_mtok: input = 0 }) => (typeof input === 'number' ? input : input.base) > MIN_TOP_RATE,
  )
}

/** Throws, with the reason, unless the whole file can be used. */
export function parsePriceFile(library: PriceLibrary, text: string): Provider[] {
  const { data, error } = fileSchema.safeParse(JSON.parse(text))
  if (error) throw new Error(z.prettifyError({ issues: error.issues.slice(0, 1) }))
  const providers = data as Provider[]
  if (!providers.some(({ models }) => models.some(hasRealRate))) {
    throw new Error('It has no price in USD per million tokens.')
  }
  const tried = new Set<string>()
  for (const provider of providers) tryEveryPrice(library, provider, tried)
  return providers
}
