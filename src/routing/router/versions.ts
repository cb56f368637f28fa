// A router's version is a policy together with the members and preferences that it was trained with.

import type { RouterSpec } from '../../models/spec.ts'
import { getPolicyRow, getUntrainedSettings } from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import { saveSpec } from '../nesting.ts'
import type { Registry } from '../registry.ts'
import type { PolicySummary, Versioned } from './summary.ts'

async function settingsOf(store: Store, present: RouterSpec, version: number): Promise<Versioned> {
  if (version === 0) return (await getUntrainedSettings<Versioned>(store, present.id)) ?? present
  const summary = (await getPolicyRow<PolicySummary>(store, present.id, version))?.summary
  // A version that was stored without settings still names the models that it met.
  return summary?.settings ?? { models: summary?.models ?? present.models, preferences: present.preferences }
}

/** Changes the policy and the settings in one write. Refuses members that are gone, or that would nest wrongly. */
export async function useVersion(registry: Registry, present: RouterSpec, version: number): Promise<RouterSpec> {
  const { models, preferences } = await settingsOf(registry.store, present, version)
  const spec = { ...present, models, preferences }
  await saveSpec(registry, spec, { policyVersion: version || null })
  return spec
}
