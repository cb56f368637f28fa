// An evaluation that uses `local_search` pins the documents' digest, in the pin of each model that can search them.

import type { Pin, Plan } from '../core/plan.ts'
import type { ModelSpec } from '../models/spec.ts'
import { toolIdsOf } from '../routing/kinds.ts'
import { documentsChangedError } from '../routing/pins.ts'
import type { Services } from '../routing/services.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import type { CollectionState } from '../tools/document-index.ts'

const TOOL = 'local_search'

/** Pins, with the ids of those that are evaluated and the settings that give them tools. */
type PinnedModels = Pick<Plan, 'pins' | 'settings'> & { models: string[] }

function searchingPins({ pins, settings, models }: PinnedModels): Pin[] {
  return Object.values(pins).filter((pin) => {
    const spec = pin.spec as ModelSpec
    if (toolIdsOf(spec).includes(TOOL)) return true
    return !isScripted(spec.id) && models.includes(spec.id) && settings.tools?.includes(TOOL)
  })
}

/** A pin of release 0.1.0 has no digest. It holds if there are documents, and none is newer than it. */
function holds({ documentsDigest, pinnedAt }: Pin, { digest, lastAddedAt }: CollectionState): boolean {
  if (documentsDigest !== undefined) return documentsDigest === digest
  return lastAddedAt !== null && lastAddedAt <= pinnedAt
}

/**
 * The pins of `toRun`, with the documents' digest in those that can search. Throws if `earlier`, the evaluation that
 * they are to extend, searched other documents.
 */
export async function pinDocuments(
  { documents }: Services,
  toRun: PinnedModels,
  earlier?: PinnedModels,
): Promise<Plan['pins']> {
  const searching = searchingPins(toRun)
  if (searching.length === 0) return toRun.pins
  const state = await documents().state()
  if (earlier && !searchingPins(earlier).every((pin) => holds(pin, state))) throw documentsChangedError()
  const pinned = searching.map((pin) => [pin.spec.id, { ...pin, documentsDigest: state.digest }])
  return { ...toRun.pins, ...Object.fromEntries(pinned) }
}
