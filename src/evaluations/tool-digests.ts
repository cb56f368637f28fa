// Tools are not pinned, so a plan records a hash of each one's settings. `reuse` can then tell that one has changed.

import { sha256 } from '../core/ids.ts'
import type { Pin, Plan } from '../core/plan.ts'
import type { ModelSpec } from '../models/spec.ts'
import { toolIdsOf } from '../routing/kinds.ts'
import { canonical } from '../routing/pins.ts'
import type { Store } from '../store/store.ts'
import { requireToolRecord } from '../tools/catalog.ts'

export type ToolDigests = NonNullable<Plan['toolDigests']>

/** The tools that these pinned models may call under a plan's settings. */
export function toolsOf({ settings }: Pick<Plan, 'settings'>, pins: Pin[]): string[] {
  return [...new Set([...(settings.tools ?? []), ...pins.flatMap(({ spec }) => toolIdsOf(spec as ModelSpec))])]
}

export async function digestTools(store: Store, plan: Plan): Promise<ToolDigests> {
  const pins = Object.values(plan.pins)
  // An extension that runs nothing needs no tool to be there.
  const ids = pins.length > 0 ? toolsOf(plan, pins) : []
  const digests = ids.map(async (id) => [id, await sha256(canonical((await requireToolRecord(store, id)).spec) ?? '')])
  return Object.fromEntries(await Promise.all(digests))
}

/** The digests after an extension. A tool that earlier episodes met in another or an unknown form has none. */
export function mergeToolDigests(plan: Plan, present: ToolDigests): ToolDigests {
  const used = toolsOf(plan, Object.values(plan.pins))
  const merged = { ...plan.toolDigests }
  for (const [id, digest] of Object.entries(present)) {
    merged[id] = used.includes(id) && merged[id] !== digest ? null : digest
  }
  return merged
}
