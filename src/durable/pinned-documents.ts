// An evaluation that uses `local_search` pins the documents' digest, in the pin of each model that can search them.
import { PinError } from '../models/pins.ts'
import type { ModelSpec } from '../models/spec.ts'
import type { Pin, Plan } from '../scoring/plan.ts'
import type { Document } from '../store/documents.ts'
import type { CollectionState } from './document-index.ts'
import { documentsOf, type Env } from './env.ts'

const TOOL = 'local_search'

/** Pins, with the ids of those that are evaluated and the settings that give them tools. */
type Entrants = Pick<Plan, 'pins' | 'settings'> & { models: string[] }

function documentsChanged(): PinError {
  const message =
    `The documents that ${TOOL} reads have changed or been lost since this evaluation began, so new episodes would ` +
    'not compare with its old ones. Restore the same documents and extend the evaluation, or start a new one.'
  return new PinError('documents_changed', message, TOOL)
}

function searchingPins({ pins, settings, models }: Entrants): Pin[] {
  return Object.values(pins).filter((pin) => {
    const spec = pin.spec as ModelSpec
    if (spec.kind === 'orchestrator' && spec.tools.includes(TOOL)) return true
    return spec.kind !== 'baseline' && models.includes(spec.id) && settings.tools?.includes(TOOL)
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
export async function pinDocuments(env: Env, toRun: Entrants, earlier?: Entrants): Promise<Plan['pins']> {
  const searching = searchingPins(toRun)
  if (searching.length === 0) return toRun.pins
  const state = await documentsOf(env).state()
  if (earlier && !searchingPins(earlier).every((pin) => holds(pin, state))) throw documentsChanged()
  const pinned = searching.map((pin) => [pin.spec.id, { ...pin, documentsDigest: state.digest }])
  return { ...toRun.pins, ...Object.fromEntries(pinned) }
}

/** Searches the documents. Throws if these pins have a digest, and the documents no longer do. */
export async function searchPinned(env: Env, pins: Plan['pins'], query: string, limit: number): Promise<Document[]> {
  const digest = Object.values(pins).find((pin) => pin.documentsDigest !== undefined)?.documentsDigest
  if (digest === undefined) return documentsOf(env).search(query, limit)
  const passages = await documentsOf(env).searchAt(digest, query, limit)
  if (!passages) throw documentsChanged()
  return passages
}
