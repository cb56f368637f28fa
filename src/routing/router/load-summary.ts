import { getPolicyRow } from '../../store/policies.ts'
import { cachedRead } from '../../store/read-cache.ts'
import type { Store } from '../../store/store.ts'
import type { PolicySummary } from './summary.ts'

export function missingVersion(id: string, version: number): never {
  throw new Error(`Version ${version} of the policy of "${id}" is gone.`)
}

/** The summary of a version that is in use. Every request needs it, so it is cached. */
export async function loadSummary(store: Store, id: string, version: number): Promise<PolicySummary> {
  const row = await cachedRead(`policy/${version}/${id}`, () => getPolicyRow<PolicySummary>(store, id, version))
  return row?.summary ?? missingVersion(id, version)
}
