import { z } from 'zod'
import { ApiError, oneOf, quote } from '../core/errors.ts'
import { newToken, sha256 } from '../core/ids.ts'
import type { Fields } from '../core/json.ts'
import { applyPatch, parse } from '../core/validation.ts'
import { TOKEN_PREFIX } from '../models/device.ts'
import type { EndpointRegistration, SpecWithKey } from '../models/spec.ts'
import { type BaselineSpec, baseUrlOf, type EndpointSpec, type ModelSpec, upstreamNameOf } from '../models/spec.ts'
import { isScripted } from '../scoring/leaderboard.ts'
import { deleteModel, insertModel, listModelRows } from '../store/models.ts'
import { seal } from '../store/secrets.ts'
import { listToolRecords } from '../tools/catalog.ts'
import { KINDS, kindOf, membersOf } from './kinds.ts'
import { checkNesting, saveSpec } from './nesting.ts'
import { type Registry, requireModelRow, specOf } from './registry.ts'
import type { Services } from './services.ts'

type Registration = EndpointRegistration | Exclude<ModelSpec, EndpointSpec | BaselineSpec>

const registrable = Object.entries(KINDS).flatMap(([name, { schema }]) => (schema ? [{ name, schema }] : []))
const kindNames = registrable.map(({ name }) => name)

export const registrationSchema = z.discriminatedUnion(
  'kind',
  registrable.map(({ schema }) => schema) as [z.ZodObject],
  { error: `use an object whose kind is ${kindNames.slice(0, -1).join(', ')} or ${kindNames.at(-1)}` },
) as z.ZodType as z.ZodType<Registration>

/** A registration's settings with their defaults filled in, and its key apart. */
function splitRegistration(registration: Registration): SpecWithKey {
  const spec = registration as ModelSpec
  return kindOf(spec).fromRegistration?.(registration) ?? { spec }
}

/** Refuses settings that name what does not exist, or that would make models nest too deep or contain themselves. */
export async function checkSpec(registry: Registry, spec: ModelSpec): Promise<void> {
  if (isScripted(spec.id)) {
    const message = `Ids that start with "baseline/" are kept for the scripted baselines. Choose another for ${quote(spec.id)}.`
    throw new ApiError(422, 'reserved_id', message, 'id')
  }
  await checkNesting(registry, spec)
  await kindOf(spec).check?.(registry.store, spec)
}

/** Stores a new model. One that dials in gets a connect token, of which only the hash is kept. */
export async function registerModel(
  services: Services,
  body: Registration,
): Promise<{ spec: ModelSpec; connectToken?: string }> {
  const { store } = services
  const { spec, apiKey } = splitRegistration(body)
  await checkSpec(services, spec)
  // The ledger and the preferences name models and tools alike.
  if ((await listToolRecords(store)).some((tool) => tool.id === spec.id)) {
    throw new ApiError(409, 'model_exists', `${quote(spec.id)} is already the id of a tool. Choose another.`, 'id')
  }
  const connectToken = kindOf(spec).connects ? newToken(TOKEN_PREFIX) : undefined
  const sealedKey = apiKey ? await seal(store, apiKey) : null
  const tokenHash = connectToken ? await sha256(connectToken) : null
  if (!(await insertModel(store, { id: spec.id, spec, sealedKey, tokenHash, createdAt: Date.now() }))) {
    const message = `A model ${quote(spec.id)} is already registered. Change it, remove it, or choose another id.`
    throw new ApiError(409, 'model_exists', message, 'id')
  }
  await kindOf(spec).onSave?.(services, spec)
  return { spec, connectToken }
}

/** Applies a PATCH. A new address drops the key, unless it is sent again. */
export async function changeModel(services: Services, id: string, body: Fields): Promise<ModelSpec> {
  const { store } = services
  const row = await requireModelRow(store, id)
  const before = specOf(row)
  const { spec, apiKey } = splitRegistration(parse(registrationSchema, applyPatch('model', before, body)))
  await checkSpec(services, spec)
  const moved = baseUrlOf(spec) !== baseUrlOf(before)
  const keptKey = moved || 'apiKey' in body ? null : row.sealedKey
  const sealedKey = apiKey ? await seal(store, apiKey) : keptKey
  const adaptations = moved || upstreamNameOf(spec) !== upstreamNameOf(before) ? {} : row.adaptations
  await saveSpec(services, spec, { sealedKey, adaptations })
  await kindOf(spec).onSave?.(services, spec)
  return spec
}

export async function removeModel(services: Services, id: string): Promise<void> {
  const { store } = services
  const spec = specOf(await requireModelRow(store, id))
  const users = (await listModelRows(store)).filter((row) => membersOf(specOf(row)).includes(id))
  if (users.length > 0) {
    const message = `${quote(id)} is used by ${oneOf(users.map((row) => row.id))}. Change or remove those first.`
    throw new ApiError(409, 'model_in_use', message, 'id')
  }
  await deleteModel(store, id)
  await kindOf(spec).onRemove?.(services, id)
}
