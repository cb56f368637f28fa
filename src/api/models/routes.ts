import { z } from 'zod'
import { createContext } from '../../durable/context.ts'
import { disconnect } from '../../durable/device.ts'
import { registryOf } from '../../durable/env.ts'
import { ApiError, oneOf, quote } from '../../errors.ts'
import { newToken, sha256 } from '../../ids.ts'
import { LIMITS } from '../../limits.ts'
import { baselineRecords } from '../../models/baselines.ts'
import { checkModel } from '../../models/check.ts'
import { TOKEN_PREFIX } from '../../models/device.ts'
import { saveSpec } from '../../models/nesting.ts'
import { findModel, specOf } from '../../models/registry.ts'
import { type ModelSpec, membersOf } from '../../models/spec.ts'
import { listToolRecords } from '../../routing/tools/catalog.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { deleteModel, getModelRow, insertModel, listModelRows, type ModelRow } from '../../store/models.ts'
import { deletePolicies } from '../../store/policies.ts'
import { seal } from '../../store/secrets.ts'
import { type Store, toPage } from '../../store/store.ts'
import { mayName, requireModels } from '../framework/caller.ts'
import { parse } from '../framework/parse.ts'
import { patched } from '../framework/patch.ts'
import { pageOf, pageQuery, route } from '../framework/route.ts'
import { checkSpec, registrationSchema, splitRegistration } from './registration.ts'
import { modelView, modelViewSchema } from './view.ts'

/** The row of a registered model, or a 404. */
export async function requireModelRow(store: Store, id: string): Promise<ModelRow> {
  const row = await getModelRow(store, id)
  if (row) return row
  if (isScripted(id)) throw new ApiError(422, 'scripted_model', `${quote(id)} is a baseline, which is built in.`, 'id')
  throw new ApiError(404, 'model_not_found', `No model ${quote(id)} is registered. GET /v1/models lists them.`, 'id')
}

const addressOf = (spec: ModelSpec): string | undefined => (spec.kind === 'endpoint' ? spec.baseUrl : undefined)
const upstreamOf = (spec: ModelSpec): string | undefined => ('model' in spec ? spec.model : undefined)

const register = route({
  method: 'post',
  path: '/v1/models',
  summary: 'Register a model',
  scopes: ['admin'],
  body: registrationSchema,
  status: 201,
  response: modelViewSchema,
  async handle({ env, store, caller, body }) {
    const { spec, apiKey } = splitRegistration(body)
    await checkSpec(env, spec)
    // The ledger and the preferences name models and tools alike.
    if ((await listToolRecords(store)).some((tool) => tool.id === spec.id)) {
      throw new ApiError(409, 'model_exists', `${quote(spec.id)} is already the id of a tool. Choose another.`, 'id')
    }
    const connectToken = spec.kind === 'device' ? newToken(TOKEN_PREFIX) : undefined
    const sealedKey = apiKey ? await seal(store, apiKey) : null
    const tokenHash = connectToken ? await sha256(connectToken) : null
    if (!(await insertModel(store, { id: spec.id, spec, sealedKey, tokenHash, createdAt: Date.now() }))) {
      const message = `A model ${quote(spec.id)} is already registered. Change it, remove it, or choose another id.`
      throw new ApiError(409, 'model_exists', message, 'id')
    }
    return { ...(await modelView(env, caller, spec, await getModelRow(store, spec.id))), connectToken }
  },
})

const list = route({
  method: 'get',
  path: '/v1/models',
  summary: "List the registered models and the baselines, in a shape that OpenAI's clients can read",
  scopes: ['read', 'chat', 'evaluate'],
  // OpenAI's clients never ask for a second page.
  query: z.object({ ...pageQuery.shape, limit: pageQuery.shape.limit.unwrap().default(LIMITS.pageSize) }),
  response: pageOf(modelViewSchema).extend({ object: z.literal('list') }),
  async handle({ env, store, caller, query: { limit, after = '' } }) {
    const registered = (await listModelRows(store)).map((row) => ({ spec: specOf(row), row }))
    const visible = [...registered, ...baselineRecords.map(({ spec }) => ({ spec, row: undefined }))]
      .filter(({ spec }) => spec.id > after && mayName(caller, spec.id))
      .sort((a, b) => (a.spec.id < b.spec.id ? -1 : 1))
    const { data, next } = toPage(visible, limit, ({ spec }) => spec.id)
    const views = await Promise.all(data.map(({ spec, row }) => modelView(env, caller, spec, row)))
    return { object: 'list' as const, data: views, next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/models/:id',
  summary: 'Show a model',
  scopes: ['read', 'chat', 'evaluate'],
  response: modelViewSchema,
  async handle({ env, store, caller, params: { id } }) {
    requireModels(caller, [id])
    const row = await getModelRow(store, id)
    return modelView(env, caller, row ? specOf(row) : (await findModel(registryOf(env), id)).spec, row)
  },
})

const change = route({
  method: 'patch',
  path: '/v1/models/:id',
  summary: 'Change a model',
  description:
    'Takes the fields of its registration, and null removes one. A new `baseUrl` drops the key unless it is sent again.',
  scopes: ['admin'],
  body: z.record(z.string(), z.unknown()),
  response: modelViewSchema,
  async handle({ env, store, caller, params: { id }, body }) {
    const row = await requireModelRow(store, id)
    const before = specOf(row)
    const { spec, apiKey } = splitRegistration(parse(registrationSchema, patched('model', before, body)))
    await checkSpec(env, spec)
    const moved = addressOf(spec) !== addressOf(before)
    const keptKey = moved || 'apiKey' in body ? null : row.sealedKey
    const sealedKey = apiKey ? await seal(store, apiKey) : keptKey
    const adaptations = moved || upstreamOf(spec) !== upstreamOf(before) ? {} : row.adaptations
    await saveSpec(store, (member) => findModel(registryOf(env), member), spec, { sealedKey, adaptations })
    return modelView(env, caller, spec, { ...row, sealedKey })
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/models/:id',
  summary: 'Remove a model. Its results and its calls stay',
  scopes: ['admin'],
  async handle({ env, store, params: { id } }) {
    const { kind } = specOf(await requireModelRow(store, id))
    const users = (await listModelRows(store)).filter((row) => membersOf(specOf(row)).includes(id))
    if (users.length > 0) {
      const message = `${quote(id)} is used by ${oneOf(users.map((row) => row.id))}. Change or remove those first.`
      throw new ApiError(409, 'model_in_use', message, 'id')
    }
    await deleteModel(store, id)
    if (kind === 'device') await disconnect(env, id)
    if (kind === 'router') await deletePolicies(store, id)
  },
})

const check = route({
  method: 'post',
  path: '/v1/models/:id/check',
  summary: 'Try one tool call, and say what is wrong. The call is billed',
  scopes: ['evaluate'],
  response: z.object({
    ok: z.boolean(),
    message: z.string(),
    latencyMs: z.number(),
    costUsd: z.number().nullable(),
    repairs: z.array(z.string()),
  }),
  async handle({ c, env, caller, params: { id } }) {
    requireModels(caller, [id])
    const payer = { request: c.get('requestId'), key: caller.key?.id }
    const context = createContext(env, { payer, reserves: true, role: 'check', interactive: true })
    return checkModel(await context.host.resolve(id), context)
  },
})

export const modelRoutes = [register, list, show, change, remove, check]
