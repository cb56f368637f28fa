import { PinError, quote } from '../core/errors.ts'
import type { Pin, Plan } from '../core/plan.ts'
import { priceSourceOf } from '../models/prices.ts'
import { baseUrlOf, hasServer, type ModelRecord, type ModelSpec, upstreamNameOf } from '../models/spec.ts'
import { tariffOf } from './kinds.ts'
import { type Registry, withMembers } from './registry.ts'

/** Where a model is, how it is spoken to and how much it can take: an evaluation follows these as they change. */
const FOLLOWED = ['baseUrl', 'protocol', 'maxConcurrency', 'timeoutSeconds']

/** These change nothing about how a model answers. */
const FREE_TO_CHANGE = new Set([...FOLLOWED, 'label', 'card', 'family'])

/** The work that the pins are for. Only the wording of an error depends on it. */
export type PinHolder = 'evaluation' | 'training'

/** The end of a sentence that says what has changed, and the remedy. */
function sinceStartOf(holder: PinHolder, detail: string, undo: string): string {
  const since = `since this ${holder} began${detail}`
  if (holder === 'training') return `${since}. Train the router again.`
  return `${since}, so new episodes would not compare with its old ones. ${undo} and extend the evaluation, or start a new one.`
}

export function modelChangedMessage(id: string, changes: string[], holder: PinHolder = 'evaluation'): string {
  return `${quote(id)} has changed ${sinceStartOf(holder, ` (${changes.join(', ')})`, 'Change it back')}`
}

export async function pinOf({ spec, policyVersion }: ModelRecord): Promise<Pin> {
  const tariff = await tariffOf(spec)
  const priceList = priceSourceOf(spec) === 'list' ? tariff?.priceList : undefined
  return { spec, policyVersion, price: tariff?.(0) ?? null, pinnedAt: Date.now(), ...(priceList && { priceList }) }
}

/** JSON that is the same for equal values, whatever the order of their fields. */
export function canonical(value: unknown): string | undefined {
  return JSON.stringify(value, (_key, inner: unknown) => {
    if (typeof inner !== 'object' || inner === null || Array.isArray(inner)) return inner
    return Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1)))
  })
}

/** A list price is that of the provider at the model's host. */
function leftPriceList({ spec, priceList }: Pin, live: ModelSpec): boolean {
  const [before, now] = [baseUrlOf(spec as ModelSpec), baseUrlOf(live)]
  if (priceList === undefined || !before || !now) return false
  return new URL(before).host !== new URL(now).host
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

/** Changes to these settings leave a model's scores valid. */
const SCORE_NEUTRAL = ['price', 'local']

/** The settings that scores depend on in which a model, or one that it calls, now differs from these pins. */
export async function changesOfScore(registry: Registry, pins: Plan['pins'], model: string): Promise<string[]> {
  return [...(await withMembers(registry, [model]))].flatMap(([id, record]) => {
    const pin = Object.hasOwn(pins, id) ? pins[id] : undefined
    const names = pin ? changesSince(pin, record).filter((name) => !SCORE_NEUTRAL.includes(name)) : []
    return names.map((name) => (id === model ? name : `${name} of ${id}`))
  })
}

/** A new name counts at the old address too, since many servers answer to any name with the one model they have. */
function isAnotherModel(pinned: ModelSpec, live: ModelSpec): boolean {
  return pinned.kind !== live.kind || upstreamNameOf(pinned) !== upstreamNameOf(live)
}

/**
 * The model as it was pinned, but with its present key and limits, the address that this key belongs to, and a price
 * if it has been given its first. Throws if it has become another model.
 */
export function asPinned(pin: Pin | undefined, live: ModelRecord, holder?: PinHolder): ModelRecord {
  if (!pin) return live
  const { id } = live.spec
  const pinned = pin.spec as ModelSpec
  const moved = baseUrlOf(live.spec) !== baseUrlOf(pinned)
  // After a move, the pinned model is there only if all else is the same.
  const changes = moved || isAnotherModel(pinned, live.spec) ? changesSince(pin, live) : []
  if (changes.length > 0) {
    throw new PinError('model_changed', modelChangedMessage(id, moved ? ['baseUrl', ...changes] : changes, holder), id)
  }
  const present: Record<string, unknown> = { ...live.spec }
  // A limit that was removed is followed too.
  const names = pin.price === null ? [...FOLLOWED, 'price'] : FOLLOWED
  const followed = names.filter((name) => name in present || name in pin.spec)
  const settings = Object.fromEntries(followed.map((name) => [name, present[name]]))
  // A model that is no longer marked local must not still pass `localOnly`.
  const isRemote = hasServer(live.spec) && !live.spec.local
  const spec = { ...pin.spec, ...settings, ...(isRemote && { local: false }) } as ModelSpec
  return { ...live, spec, policyVersion: pin.policyVersion }
}

/** Pins for these models and all that they may call. */
export async function pinModels(registry: Registry, ids: string[], pin = pinOf): Promise<Plan['pins']> {
  const records = await withMembers(registry, ids)
  return Object.fromEntries(await Promise.all([...records].map(async ([id, record]) => [id, await pin(record)])))
}

/** The first pinned model that is billed by a provider and has no price. No budget can hold it. */
export function findUnpriced(pins: Plan['pins']): string | undefined {
  return Object.values(pins).find(({ spec, price }) => price === null && hasServer(spec as ModelSpec))?.spec.id
}

export function documentsChangedError(holder: PinHolder = 'evaluation'): PinError {
  const since = sinceStartOf(holder, '', 'Restore the same documents')
  const message = `The documents that local_search reads have changed or been lost ${since}`
  return new PinError('documents_changed', message, 'local_search')
}
