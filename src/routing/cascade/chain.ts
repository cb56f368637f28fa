// A cascade's chain: its `models` as they are, or the part of them that its training chose.

import type { CascadeSpec, ModelRecord } from '../../models/spec.ts'
import type { Store } from '../../store/store.ts'
import { loadSummary } from '../router/load-summary.ts'

type Cascade = Pick<ModelRecord<CascadeSpec>, 'spec' | 'policyVersion'>

/** The members that a cascade asks, in order. One that has left `models` since the training is passed over. */
export async function chainOf(store: Store, { spec, policyVersion }: Cascade): Promise<string[]> {
  if (policyVersion === null) return spec.models
  const { chain = [] } = await loadSummary(store, spec.id, policyVersion)
  const remaining = chain.filter((member) => spec.models.includes(member))
  return remaining.length > 0 ? remaining : spec.models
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
