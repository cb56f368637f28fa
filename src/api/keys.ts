import { z } from 'zod'
import { DEFAULT_RECORD_DAYS } from '../core/live-episode.ts'
import { BUDGET_PERIODS, toUsd } from '../core/money.ts'
import { usdSchema } from '../core/preferences.ts'
import { type Account, periodEnd, spentInPeriod, spentUsd } from '../ledger/budget.ts'
import { changeKey, createKey, requireKeyRow, revokeKey, withKeyId } from '../ledger/key-management.ts'
import { SCOPES } from '../ledger/keys.ts'
import { modelIdSchema } from '../models/spec.ts'
import { type KeyRow, listKeys } from '../store/keys.ts'
import { pageOf, pageQuery, route } from './http/route.ts'

const keyFields = z.strictObject({
  name: z.string().min(1).max(200),
  scopes: z.array(z.enum(SCOPES)).min(1).max(SCOPES.length),
  models: z.array(modelIdSchema).max(1000).nullish().describe('The ids that it may name. Default: all.'),
  budgetUsd: usdSchema.nullish().describe('The most that it may spend, on requests and evaluations together.'),
  budgetPeriod: z
    .enum(BUDGET_PERIODS)
    .nullish()
    .describe("The budget is for each day or month, in UTC. Default: for the key's life."),
  requestsPerMinute: z.int().min(1).max(1_000_000).nullish(),
  maxEpisodeCostUsd: usdSchema.nullish().describe('The most that one live episode, or one unnamed request, may cost.'),
  record: z.boolean().optional().describe('Keep its prompts and replies. Turning it off deletes those that were kept.'),
  recordDays: z.int().min(1).max(3650).nullish().describe(`How long they are kept. Default: ${DEFAULT_RECORD_DAYS}.`),
})

const keySchema = z
  .object({
    id: z.string(),
    ...keyFields.shape,
    spentUsd: z.number().nullable().describe('In the present period, or else ever.'),
    budgetResetsAt: z.iso.datetime().nullable(),
    createdAt: z.iso.datetime(),
  })
  .meta({ id: 'Key' })

export type KeyView = z.infer<typeof keySchema>

function keyView(row: KeyRow, account?: Account): KeyView {
  const { id, name, scopes, models, budget, budgetPeriod, requestsPerMinute, createdAt } = row
  const now = Date.now()
  const spent = account ? spentUsd({ ...account, spent: spentInPeriod(account, now) }) : 0
  const budgetResetsAt = budgetPeriod && periodEnd(budgetPeriod, now).toISOString()
  const money = { budgetUsd: toUsd(budget), budgetPeriod, budgetResetsAt, spentUsd: spent }
  const episodes = { maxEpisodeCostUsd: toUsd(row.maxEpisodeCost), record: row.record, recordDays: row.recordDays }
  return {
    id,
    name,
    scopes,
    models,
    ...money,
    requestsPerMinute,
    ...episodes,
    createdAt: new Date(createdAt).toISOString(),
  }
}

const create = route({
  method: 'post',
  path: '/v1/keys',
  summary: 'Make a key. Only this answer shows it',
  scopes: ['admin'],
  body: keyFields,
  status: 201,
  response: z.object({ ...keySchema.shape, key: z.string() }),
  async handle({ services, body }) {
    const { row, key } = await createKey(services, body)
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
  async handle({ services, store, params: { id }, body }) {
    await changeKey(services, id, body)
    return keyView(await requireKeyRow(store, id), await services.ledger.account(`key:${id}`))
  },
})

const revoke = route({
  method: 'delete',
  path: '/v1/keys/:id',
  summary: 'Revoke a key. Evaluations that it pays for stop, and connectors that came with it are sent away',
  scopes: ['admin'],
  handle: ({ services, params }) => revokeKey(services, params.id),
})

const deleteRecordings = route({
  method: 'delete',
  path: '/v1/keys/:id/recordings',
  summary: 'Delete all prompts and replies that were recorded for a key, even a revoked one. Its episodes stay',
  scopes: ['admin'],
  async handle({ services, store, params }) {
    const { key = params.id } = await withKeyId(store, { key: params.id })
    await services.recordings(key).remove()
  },
})

export const keyRoutes = [create, list, show, change, revoke, deleteRecordings]
