import { ApiError, quote } from '../core/errors.ts'
import { EXAMPLE_MODELS } from '../core/example-models.ts'
import { LIMITS } from '../core/limits.ts'
import { baselineRecords } from '../models/baselines.ts'
import { providerOf } from '../models/providers.ts'
import { baseUrlOf, type EndpointSpec, type ModelRecord, type ModelSpec } from '../models/spec.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import { adaptationsOfUnregistered, getModelRow, type ModelRow } from '../store/models.ts'
import { unseal } from '../store/secrets.ts'
import type { Store } from '../store/store.ts'
import { membersOf } from './kinds.ts'

/** Where models are found: the stored ones, and those that a provider's key variable makes available. */
export interface Registry {
  store: Store
  variable(name: string): string | undefined
}

export const specOf = (row: ModelRow): ModelSpec => row.spec as ModelSpec

/** The key of a provider's variable goes to that provider's own address and nowhere else. */
function keyFromVariable(registry: Registry, spec: ModelSpec): string | undefined {
  const provider = providerOf(spec.id)
  const atProvider = provider && baseUrlOf(spec) === provider.baseUrl
  return atProvider && provider.keyVariable ? registry.variable(provider.keyVariable) : undefined
}

const NO_AUTO =
  '"auto" is the usual name of a router, and none has it yet. Make one with `rostrum models add auto --models CHEAP ' +
  'STRONG`, or POST /v1/models {"id": "auto", "kind": "router", "models": […]}.'

function unknownModel(id: string, keyVariable?: string): ApiError {
  if (id === 'auto') return new ApiError(404, 'model_not_found', NO_AUTO, 'model')
  const remedy = keyVariable
    ? `Set ${keyVariable} for the server or for the command, or register the model with an apiKey.`
    : `Register it with \`rostrum models add\` or POST /v1/models, or name one such as ${EXAMPLE_MODELS.small}.`
  return new ApiError(404, 'model_not_found', `There is no model ${quote(id)}. ${remedy}`, 'model')
}

function providerRecord(registry: Registry, id: string): ModelRecord<EndpointSpec> {
  const provider = providerOf(id)
  if (!provider) throw unknownModel(id)
  const { baseUrl, model, local, keyVariable } = provider
  const spec: EndpointSpec = { kind: 'endpoint', id, baseUrl, model, local }
  const apiKey = keyFromVariable(registry, spec)
  if (keyVariable && !local && !apiKey) throw unknownModel(id, keyVariable)
  return { spec, apiKey, adaptations: adaptationsOfUnregistered(id), policyVersion: null }
}

/** The model with this id, with its key. Throws a 404 that says how to get one. */
export async function findModel(registry: Registry, id: string): Promise<ModelRecord> {
  const baseline = baselineRecords.find(({ spec }) => spec.id === id)
  if (baseline) return baseline
  const row = await getModelRow(registry.store, id)
  if (!row) return providerRecord(registry, id)
  const spec = specOf(row)
  const apiKey = row.sealedKey ? await unseal(registry.store, row.sealedKey, id) : keyFromVariable(registry, spec)
  return { spec, apiKey, adaptations: row.adaptations, policyVersion: row.policyVersion }
}

/** Adds these models and all that they may call to `found`. Refuses a cycle, or a model too deep below `above`. */
export async function withMembers(
  registry: Registry,
  ids: string[],
  found = new Map<string, ModelRecord>(),
  above: string[] = [],
): Promise<Map<string, ModelRecord>> {
  const deepest = new Map<string, number>()

  async function visit(id: string, outer: string[]): Promise<void> {
    const chain = [...outer, id].join(' → ')
    if (outer.includes(id))
      throw new ApiError(422, 'model_cycle', `A model may not contain itself: ${chain}.`, 'models')
    if (outer.length > LIMITS.modelDepth) {
      const message = `Models nest at most ${LIMITS.modelDepth} deep: ${chain}. Take a level out.`
      throw new ApiError(422, 'models_too_deep', message, 'models')
    }
    // A model that was met near the top may still be too deep further down.
    if (outer.length <= (deepest.get(id) ?? -1)) return
    deepest.set(id, outer.length)
    const record = found.get(id) ?? (await findModel(registry, id))
    for (const member of membersOf(record.spec)) await visit(member, [...outer, id])
    found.set(id, record)
  }

  for (const id of ids) await visit(id, above)
  return found
}

/** The row of a registered model, or a 404. */
export async function requireModelRow(store: Store, id: string): Promise<ModelRow> {
  const row = await getModelRow(store, id)
  if (row) return row
  if (isScripted(id)) throw new ApiError(422, 'scripted_model', `${quote(id)} is a baseline, which is built in.`, 'id')
  throw new ApiError(404, 'model_not_found', `No model ${quote(id)} is registered. GET /v1/models lists them.`, 'id')
}
