// The rules for a composite's members: they exist, none contains it, and no chain through it passes the depth limit.

import { ApiError, quote } from '../core/errors.ts'
import { LIMITS } from '../core/limits.ts'
import type { ModelRecord, ModelSpec } from '../models/spec.ts'
import { listModelRows, type ModelChange, updateIfNestable } from '../store/models.ts'
import { membersOf } from './kinds.ts'
import { type Registry, specOf, withMembers } from './registry.ts'

/** The longest chain of models that contain this one, outermost first, up to the first that is too long. */
function longestChainAbove(specs: readonly ModelSpec[], id: string): string[] {
  let chains = [[id]]
  for (let depth = 0; depth <= LIMITS.modelDepth; depth++) {
    const byTop = new Map(chains.map((chain) => [chain[0], chain]))
    const longer = specs.flatMap((spec) => {
      const below = byTop.get(membersOf(spec).find((member) => byTop.has(member)))
      return below ? [[spec.id, ...below]] : []
    })
    if (longer.length === 0) break
    chains = longer
  }
  return chains[0]?.slice(0, -1) ?? []
}

/** Throws unless a model may have these settings, given the models inside it and those that it is inside. */
export async function checkNesting(registry: Registry, spec: ModelSpec): Promise<void> {
  if (membersOf(spec).length === 0) return
  const changed: ModelRecord = { spec, adaptations: {}, policyVersion: null }
  const found = await withMembers(registry, [spec.id], new Map([[spec.id, changed]]))
  const others = (await listModelRows(registry.store)).filter(({ id }) => id !== spec.id).map(specOf)
  await withMembers(registry, [spec.id], found, longestChainAbove(others, spec.id))
}

/** Stores a registered model's new settings, if they pass `checkNesting`. */
export async function saveSpec(registry: Registry, spec: ModelSpec, change: ModelChange): Promise<void> {
  await checkNesting(registry, spec)
  if (await updateIfNestable(registry.store, spec.id, { ...change, spec }, membersOf(spec), LIMITS.modelDepth)) return
  const message = `${quote(spec.id)}, or a model inside or around it, was changed at the same moment. Look at them, and try again.`
  throw new ApiError(409, 'model_changed', message, 'models')
}
