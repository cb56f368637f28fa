// Which tasks a policy learnt from, kept as fingerprints, so that a report can tell when it is evaluated on them.

import type { ModelFacts } from '../../../reports/snapshot.ts'
import { fingerprint } from '../../core/hash.ts'
import { type Plan, type Settings, seedOfVariant } from '../../core/plan.ts'
import { getPolicyRow, getPolicySeen } from '../../store/policies.ts'
import type { Store } from '../../store/store.ts'
import { viewOf } from './features.ts'
import type { PolicySummary } from './summary.ts'

/** A task as it is written, or the variant of it that a seed draws. */
export interface TaskVariant {
  task: string
  seed?: number | undefined
}

/** What an evaluation with these settings runs as this variant of a task. */
export function taskVariantOf({ seed }: Pick<Settings, 'seed'>, task: string, variant: number | null): TaskVariant {
  return { task, seed: variant === null ? undefined : seedOfVariant(seed, task, variant) }
}

/** A fingerprint of this draw, and one that all draws of its task share. */
export function fingerprintsOf(suite: string, { task, seed }: TaskVariant): [draw: number, task: number] {
  return [fingerprint(JSON.stringify([suite, task, seed ?? null])), fingerprint(JSON.stringify([suite, task]))]
}

/** How many of an evaluation's tasks a router had learnt from: as they ran there, or only as other variants. */
export async function trainedOn(
  store: Store,
  router: string,
  { pins, settings }: Plan,
  suite: string,
  tasks: readonly { id: string; prompt?: string }[],
): Promise<ModelFacts['trainedOn']> {
  const pin = pins[router]
  const row = pin?.policyVersion && (await getPolicyRow<PolicySummary>(store, router, pin.policyVersion))
  // A policy that is newer than the pin belongs to a later router of the same name.
  if (!row || row.createdAt > pin.pinnedAt) return undefined

  const seen = new Set(await getPolicySeen(store, router, row.summary.job))
  const variants = settings.variants ? Array.from({ length: settings.variants }, (_, index) => index + 1) : [null]
  const overlaps = tasks.map(({ id, prompt }) => {
    const draws = variants.map((variant) => fingerprintsOf(suite, taskVariantOf(settings, id, variant)))
    const uploaded = seen.has(fingerprint(viewOf({ messages: [{ role: 'user', content: prompt }] }).request))
    const same = draws.some(([draw]) => seen.has(draw)) || (uploaded && !settings.variants)
    return { same, related: !same && (uploaded || draws.some(([, task]) => seen.has(task))) }
  })
  return { same: overlaps.filter(({ same }) => same).length, related: overlaps.filter(({ related }) => related).length }
}
