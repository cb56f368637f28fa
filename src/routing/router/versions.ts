// A version is a router's policy or a cascade's chain, with the settings that the model last had while it used that.
// Version 0 is untrained.

import { ApiError, quote } from '../../core/errors.ts'
import type { ModelRecord } from '../../models/spec.ts'
import {
  getPolicyRow,
  getUntrainedSettings,
  markUsed,
  saveVersionSettings,
  usedVersionBefore,
} from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import { saveSpec } from '../nesting.ts'
import { findModel, type Registry } from '../registry.ts'
import { asRouter } from './state.ts'
import { type PolicySummary, type TrainableSpec, type Versioned, versionedOf, withSettings } from './summary.ts'

/** A router or a cascade. Any other kind is refused as not being a router. */
export function asTrainable(record: ModelRecord, param: string): ModelRecord<TrainableSpec> {
  const { spec } = record
  return 'accept' in spec ? { ...record, spec } : asRouter(record, param)
}

async function settingsOfVersion(store: Store, current: TrainableSpec, version: number): Promise<Versioned> {
  const { id } = current
  if (version === 0) return (await getUntrainedSettings<Versioned>(store, id)) ?? versionedOf(current)
  const summary = (await getPolicyRow<PolicySummary>(store, id, version))?.summary
  if (!summary) {
    const message = `${quote(id)} has no policy of version ${version}. \`rostrum policies ${id}\` lists them.`
    throw new ApiError(404, 'policy_not_found', message, 'version')
  }
  // Release 0.1.0 stored no settings, but its summary names the models in training.
  return summary.settings ?? { models: summary.models, preferences: versionedOf(current).preferences }
}

/** Changes the policy and the settings in one write. Refuses members that are gone, or that would nest wrongly. */
export async function useVersion(
  registry: Registry,
  { spec: current, policyVersion }: ModelRecord<TrainableSpec>,
  version: number,
): Promise<TrainableSpec> {
  const settings = await settingsOfVersion(registry.store, current, version)
  // The outgoing version keeps any changes made by hand, so that going back to it undoes this switch exactly.
  const outgoing = policyVersion ?? 0
  if (outgoing !== version) await saveVersionSettings(registry.store, current.id, outgoing, versionedOf(current))
  const spec = withSettings(current, settings)
  await saveSpec(registry, spec, { policyVersion: version || null })
  await markUsed(registry.store, current.id, version)
  return spec
}

/** Switches to this version, or else to the latest earlier one that has been in use. */
export async function rollBackModel(
  registry: Registry,
  id: string,
  wanted: number | undefined,
): Promise<TrainableSpec> {
  const record = asTrainable(await findModel(registry, id), 'id')
  if (wanted !== undefined) return useVersion(registry, record, wanted)
  if (record.policyVersion)
    return useVersion(registry, record, await usedVersionBefore(registry.store, id, record.policyVersion))
  const message = `${quote(id)} uses no policy, so there is none before it. Train it, or name a version.`
  throw new ApiError(409, 'no_earlier_policy', message, 'version')
}
