// What a report calls its models. A label changes no result, so a report follows the one that its model has now.

import { groupBy } from '../core/group-by.ts'
import type { Plan } from '../core/plan.ts'
import { hasServer, type ModelSpec, upstreamNameOf } from '../models/spec.ts'
import { listModelNames, type ModelName } from '../store/evaluations.ts'
import type { Store } from '../store/store.ts'

/** A training may turn a router into a cascade, so only a model with a server is told apart by its settings. */
function isAnotherModel(pinned: ModelSpec, live: ModelName): boolean {
  return hasServer(pinned) && (pinned.kind !== live.kind || upstreamNameOf(pinned) !== (live.model ?? live.id))
}

/** Once a model is removed, or its id is another model's, its results keep the label that they were run under. */
function labelOf(pinned: ModelSpec | undefined, live: ModelName | undefined): string | undefined {
  const isSame = live !== undefined && !(pinned && isAnotherModel(pinned, live))
  return isSame ? (live.label ?? undefined) : pinned?.label
}

/** By id. Where two models would have one name, a label is followed by its id. */
export async function labelsOf(store: Store, models: string[], { pins }: Plan): Promise<Map<string, string>> {
  const registered = new Map((await listModelNames(store)).map((model) => [model.id, model]))
  const pinned = new Map(Object.entries(pins).map(([id, { spec }]) => [id, spec as ModelSpec]))
  const ids = [...new Set([...models, ...pinned.keys()])]
  const byName = groupBy(ids, (id) => labelOf(pinned.get(id), registered.get(id)) ?? id)
  const labels = [...byName].flatMap(([name, sharing]) =>
    sharing
      .filter((id) => id !== name)
      .map((id): [string, string] => [id, sharing.length > 1 ? `${name} (${id})` : name]),
  )
  return new Map(labels)
}
