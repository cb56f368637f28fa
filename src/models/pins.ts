import type { Pin } from '../scoring/plan.ts'
import { PRICE_LIST, priceOf } from './prices.ts'
import type { ModelRecord, ModelSpec } from './spec.ts'

/** Where a model is and how much it can take: an evaluation follows these as they change. */
const FOLLOWED = ['baseUrl', 'maxConcurrency', 'timeoutSeconds']

/** These change nothing about how a model answers. */
const FREE_TO_CHANGE = new Set([...FOLLOWED, 'card', 'family'])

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

/** The names of the settings in which a model now differs from its pin. */
export function changesSince(pin: Pin, live: ModelRecord): string[] {
  const before: Record<string, unknown> = { ...pin.spec, policy: pin.policyVersion }
  const now: Record<string, unknown> = { ...live.spec, policy: live.policyVersion }
  const names = Object.keys({ ...before, ...now }).filter((name) => !FREE_TO_CHANGE.has(name))
  return names.filter((name) => canonical(before[name]) !== canonical(now[name]))
}

/** The model as it was pinned, at its present address and with its present key and limits. */
export function asPinned(pin: Pin | undefined, live: ModelRecord): ModelRecord {
  if (!pin) return live
  const present: Record<string, unknown> = { ...live.spec }
  // A limit that was removed is followed too, but a model made anew as another kind may have no address to follow.
  const followed = FOLLOWED.filter((name) => name in present || (name in pin.spec && live.spec.kind === pin.spec.kind))
  const settings = Object.fromEntries(followed.map((name) => [name, present[name]]))
  // The address is followed, so a model that has left the user's machines must not still pass `localOnly`.
  const left = 'local' in live.spec && !live.spec.local
  const spec = { ...pin.spec, ...settings, ...(left && { local: false }) } as ModelSpec
  return { ...live, spec, policyVersion: pin.policyVersion }
}
