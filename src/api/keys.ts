import { z } from 'zod'
import { ApiError } from '../core/errors.ts'
import { newId, newToken, sha256 } from '../core/ids.ts'
import { toNano, toUsd } from '../core/money.ts'
import { usdSchema } from '../core/preferences.ts'
import { retry } from '../core/retry.ts'
import { disconnectKey } from '../durable/device.ts'
import type { Env } from '../durable/env.ts'
import type { WorkerServices } from '../durable/services.ts'
import { type Account, REVOKED, spentUsd } from '../ledger/budget.ts'
import { SCOPES } from '../ledger/keys.ts'
import { modelIdSchema } from '../models/spec.ts'
import { kindOf } from '../routing/kinds.ts'
import { specOf } from '../routing/registry.ts'
import { getKey, insertKey, type KeyRow, listKeys, updateKey } from '../store/keys.ts'
import { listModelRows } from '../store/models.ts'
import type { Store } from '../store/store.ts'
import { pageOf, pageQuery, route } from './http/route.ts'

const keyFields = z.strictObject({
  name: z.string().min(1).max(200),
  scopes: z.array(z.enum(SCOPES)).min(1).max(SCOPES.length),
  models: z.array(modelIdSchema).max(1000).nullish().describe('The ids that it may name. Default: all.'),
  budgetUsd: usdSchema.nullish().describe('The most that it may ever spend, on requests and evaluations together.'),
  requestsPerMinute: z.int().min(1).max(1_000_000).nullish(),
})

const keySchema = z
  .object({ id: z.string(), ...keyFields.shape, spentUsd: z.number().nullable(), createdAt: z.iso.datetime() })
  .meta({ id: 'Key' })

export type KeyView = z.infer<typeof keySchema>

function keyView(
  { id, name, scopes, models, budget, requestsPerMinute, createdAt }: KeyRow,
  account?: Account,
): KeyView {
  const money = { budgetUsd: toUsd(budget), spentUsd: account ? spentUsd(account) : 0 }
  return { id, name, scopes, models, ...money, requestsPerMinute, createdAt: new Date(createdAt).toISOString() }
}

async function requireKeyRow(store: Store, id: string): Promise<KeyRow> {
  const key = await getKey(store, id)
  if (!key) throw new ApiError(404, 'key_not_found', 'No key has that id. GET /v1/keys lists their ids.', 'id')
  return key
}

/** Tells the ledger of a budget, which it must know before the key's row shows it. */
async function applyBudget(services: WorkerServices, id: string, budgetUsd: number | null): Promise<number | null> {
  const budget = budgetUsd === null ? null : toNano(budgetUsd)
  await services.ledger.setBudget(`key:${id}`, budget)
  return budget
}

/** Call it once the key's row is revoked, so that a change of budget at the same moment cannot come last. */
function closeAccount(services: WorkerServices, id: string): Promise<void> {
  return retry(async () => services.ledger.setBudget(`key:${id}`, REVOKED))
}

/** A connector shows its key only once, so it has to be sent away when that key no longer opens a device. */
async function dismissConnectors(env: Env, store: Store, key: string): Promise<void> {
  const devices = (await listModelRows(store)).filter((row) => kindOf(specOf(row)).connects).map(({ id }) => id)
  await disconnectKey(env, devices, key)
}

const create = route({
  method: 'post',
  path: '/v1/keys',
  summary: 'Make a key. Only this answer shows it',
  scopes: ['admin'],
  body: keyFields,
  status: 201,
  response: z.object({ ...keySchema.shape, key: z.string() }),
  async handle({ services, store, body: { name, scopes, models = null, budgetUsd = null, requestsPerMinute = null } }) {
    const id = newId('key')
    const key = newToken('rk_')
    const limits = { models, requestsPerMinute, budget: await applyBudget(services, id, budgetUsd) }
    const row = { id, name, scopes, ...limits, hash: await sha256(key), createdAt: Date.now(), revokedAt: null }
    await insertKey(store, row)
    return { ...keyView(row), key }
  },
})

const list = route({
  method: 'get',
  path: '/v1/keys',
  summary: 'List the keys that have not been revoked',
  scopes: ['admin'],
  query: pageQuery,
  response: pageOf(keySchema),
  async handle({ services, store, query }) {
    const { data, next } = await listKeys(store, query)
    const accounts = await services.ledger.accounts(data.map(({ id }) => `key:${id}` as const))
    return { data: data.map((key, index) => keyView(key, accounts[index])), next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/keys/:id',
  summary: 'Show a key, with what it has spent',
  scopes: ['admin'],
  response: keySchema,
  async handle({ services, store, params: { id } }) {
    return keyView(await requireKeyRow(store, id), await services.ledger.account(`key:${id}`))
  },
})

const change = route({
  method: 'patch',
  path: '/v1/keys/:id',
  summary: 'Change a key. Null removes a limit',
  scopes: ['admin'],
  body: keyFields.partial(),
  response: keySchema,
  async handle({ env, services, store, params: { id }, body: { budgetUsd, ...fields } }) {
    await requireKeyRow(store, id)
    const changes = {
      ...fields,
      ...(budgetUsd !== undefined && { budget: await applyBudget(services, id, budgetUsd) }),
    }
    await updateKey(store, id, changes)
    if (!(await getKey(store, id))) await closeAccount(services, id)
    if (fields.scopes && !fields.scopes.includes('admin')) await dismissConnectors(env, store, id)
    return keyView(await requireKeyRow(store, id), await services.ledger.account(`key:${id}`))
  },
})

const revoke = route({
  method: 'delete',
  path: '/v1/keys/:id',
  summary: 'Revoke a key. Evaluations that it pays for stop, and connectors that came with it are sent away',
  scopes: ['admin'],
  async handle({ env, services, store, params: { id } }) {
    const { scopes } = await requireKeyRow(store, id)
    await updateKey(store, id, { revokedAt: Date.now() })
    await closeAccount(services, id)
    if (scopes.includes('admin')) await dismissConnectors(env, store, id)
  },
})

export const keyRoutes = [create, list, show, change, revoke]
