// Models as a conductor sees them: under an alias, with a card, a price and a latency.

import type { Price } from '../../core/call.ts'
import type { Constraints } from '../../core/preferences.ts'
import type { Host } from '../../models/model.ts'
import { type ModelSpec, upstreamNameOf } from '../../models/spec.ts'
import { describeLatency, latencyOf } from '../../tools/catalog.ts'
import { eligibilityOf, specsOn } from '../constraints.ts'
import { priceOf } from '../kinds.ts'

/** Plain data, so that a training episode can keep it, and show another price in place of the true one. */
export interface Expert {
  id: string
  alias: string
  /** With the model's own names taken out. */
  card: string | undefined
  /** Null for a model without a price, and for one that picks among others. */
  price: Price | null
  latencyMs: number | null
}

/** Conductors favour models by name, their own family's above all, so a card must not give the name away. */
export function anonymize(text: string, spec: ModelSpec): string {
  // An id such as "strong" or "fast" is more likely meant as a word, and removing it would garble the card.
  const ids = [spec.id, upstreamNameOf(spec), spec.id.split('/').at(-1) ?? ''].filter((id) => /\P{L}/u.test(id))
  const names = spec.family ? [...ids, spec.family] : ids
  if (names.length === 0) return text
  const escaped = names.sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
  return text.replace(new RegExp(`(?<![\\p{L}\\p{N}])(${escaped.join('|')})(?![\\p{L}\\p{N}])`, 'giu'), 'this model')
}

/** The models that the constraints allow, as `expert-1`, `expert-2`… by their positions in `ids`. */
export async function findExperts(host: Host, ids: string[], constraints: Constraints = {}): Promise<Expert[]> {
  async function find(id: string, index: number): Promise<Expert[]> {
    if ((await eligibilityOf(specsOn(host), id, { constraints })).exclusion) return []
    const { spec } = (await host.resolve(id)).record
    const [price, latencyMs] = await Promise.all([priceOf(spec), latencyOf(host, id)])
    return [{ id, alias: `expert-${index + 1}`, card: spec.card && anonymize(spec.card, spec), price, latencyMs }]
  }
  return (await Promise.all(ids.map(find))).flat()
}

export const NO_CARD = 'Nothing is known of its strengths.'

export function describeRate(rate: number | undefined): string {
  return rate === undefined ? 'unknown' : `$${Number(rate.toPrecision(3))}`
}

function describePrice(price: Price | null): string {
  if (!price) return 'unknown'
  if (price.input === 0 && price.output === 0) return 'free'
  return `${describeRate(price.input)} per million input tokens, ${describeRate(price.output)} per million output tokens`
}

export function describeExpert({ card, price, latencyMs }: Expert): string {
  return `${card || NO_CARD} Price: ${describePrice(price)}. Mean latency: ${describeLatency(latencyMs)}.`
}
