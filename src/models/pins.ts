import { quote } from '../errors.ts'
import type { Pin } from '../scoring/plan.ts'
import { ModelError } from './model.ts'
import { PRICE_LIST, priceOf } from './prices.ts'
import type { EndpointSpec, ModelRecord, ModelSpec } from './spec.ts'

/** Where a model is and how much it can take: an evaluation follows these as they change. */
const FOLLOWED = ['baseUrl', 'maxConcurrency', 'timeoutSeconds']

/** These change nothing about how a model answers. */
const FREE_TO_CHANGE = new Set([...FOLLOWED, 'card', 'family'])

/**
 * What an evaluation pinned has changed, so new episodes would not compare with its old ones. Nothing may fall back
 * from this: the score would then be of something else.
 */
export class PinError extends ModelError {
  constructor(code: 'model_changed' | 'documents_changed', message: string, model: string) {
    super(409, code, message, { model, fatal: true })
  }
}

export function modelChangedMessage(id: string, changes: string[]): string {
  return (
    `${quote(id)} has changed since this evaluation began (${changes.join(', ')}), so new episodes would not ` +
    'compare with its old ones. Change it back and extend the evaluation, or start a new one.'
  )
}

export async function pinOf({ spec, policyVersion }: ModelRecord): Promise<Pin> {
  const price = await priceOf(spec)
  const listed = price !== null && spec.kind === 'endpoint' && !spec.price && !spec.local
  return { spec, policyVersion, price, pinnedAt: Date.now(), ...(listed && { priceList: PRICE_LIST }) }
}

function canonical(value: unknown): string | undefined {
  return JSON.stringify(value, (_key, inner: unknown) => {
    if (typeof inner !== 'object' || inner === null || Array.isArray(inner)) return inner
    return Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
  })
}

const addressOf = (spec: ModelSpec): string | undefined => (spec.kind === 'endpoint' ? spec.baseUrl : undefined)

/** A list price is that of the provider at the model's host. */
function leftPriceList({ spec, priceList }: Pin, live: ModelSpec): boolean {
  if (priceList === undefined || live.kind !== 'endpoint') return false
  return new URL((spec as EndpointSpec).baseUrl).host !== new URL(live.baseUrl).host
}

/** The names of the settings in which a model now differs from its pin. Giving it its first price is no change. */
export function changesSince(pin: Pin, live: ModelRecord): string[] {
  if (live.spec.kind !== pin.spec.kind) return ['kind']
  const before: Record<string, unknown> = { ...pin.spec, policy: pin.policyVersion }
  const now: Record<string, unknown> = { ...live.spec, policy: live.policyVersion }
  const names = Object.keys({ ...before, ...now }).filter((name) => !FREE_TO_CHANGE.has(name))
  const changes = new Set(names.filter((name) => canonical(before[name]) !== canonical(now[name])))
  if (leftPriceList(pin, live.spec)) changes.add('price')
  if (pin.price === null) changes.delete('price')
  return [...changes]
}

/** A new name counts at the old address too, since many servers answer to any name with the one model they have. */
function isAnotherModel(pinned: ModelSpec, live: ModelSpec): boolean {
  const nameOf = (spec: ModelSpec): string => ('model' in spec && spec.model) || spec.id
  return pinned.kind !== live.kind || nameOf(pinned) !== nameOf(live)
}

/**
 * The model as it was pinned, at its present address, with its present key and limits, and with a price if it has
 * been given its first. Throws if it has become another model. The old address is no way out: the key is the new one's.
 */
export function asPinned(pin: Pin | undefined, live: ModelRecord): ModelRecord {
  if (!pin) return live
  const { id } = live.spec
  const pinned = pin.spec as ModelSpec
  const moved = addressOf(live.spec) !== addressOf(pinned)
  // After a move, the pinned model is there only if all else is the same.
  const changes = moved || isAnotherModel(pinned, live.spec) ? changesSince(pin, live) : []
  if (changes.length > 0) {
    throw new PinError('model_changed', modelChangedMessage(id, moved ? ['baseUrl', ...changes] : changes), id)
  }
  const present: Record<string, unknown> = { ...live.spec }
  // A limit that was removed is followed too.
  const followed = [...FOLLOWED, ...(pin.price === null ? ['price'] : [])].filter(
    (name) => name in present || name in pin.spec,
  )
  const settings = Object.fromEntries(followed.map((name) => [name, present[name]]))
  // A model that is no longer marked local must not still pass `localOnly`.
  const left = 'local' in live.spec && !live.spec.local
  const spec = { ...pin.spec, ...settings, ...(left && { local: false }) } as ModelSpec
  return { ...live, spec, policyVersion: pin.policyVersion }
}
