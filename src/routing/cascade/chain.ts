// A cascade's chain: its `models` as they are, or the part of them that its training chose.

import type { CascadeSpec, ModelRecord } from '../../models/spec.ts'
import type { Store } from '../../store/store.ts'
import { loadSummary } from '../router/load-summary.ts'

type Cascade = Pick<ModelRecord<CascadeSpec>, 'spec' | 'policyVersion'>

/**
 * The members that a cascade asks, in order. One that has left `models` since the training is passed over. The last one
 * settles what the others cannot, so models that have been added take its place, or else the chain no longer holds.
 */
export async function chainOf(store: Store, { spec, policyVersion }: Cascade): Promise<string[]> {
  if (policyVersion === null) return spec.models
  const { chain = [], models: known } = await loadSummary(store, spec.id, policyVersion)
  const remaining = chain.filter((member) => spec.models.includes(member))
  if (remaining.length > 0 && remaining.at(-1) === chain.at(-1)) return remaining
  const added = spec.models.filter((member) => !known.includes(member))
  return added.length > 0 ? [...remaining, ...added] : spec.models
}

/** The share of tasks on which its training found each member to be asked. Undefined if its chain is not that one. */
export async function recordedShares(
  store: Store,
  { spec, policyVersion }: Cascade,
): Promise<Map<string, number> | undefined> {
  if (policyVersion === null) return undefined
  const { chain, saving } = await loadSummary(store, spec.id, policyVersion)
  if (!chain?.every((member) => spec.models.includes(member))) return undefined
  return new Map(chain.map((member, place) => [member, saving?.chosen?.asked?.[place] ?? 1]))
}
