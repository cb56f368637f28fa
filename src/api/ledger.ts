import { z } from 'zod'
import { CALL_STATUSES, type Call, COST_SOURCES, priceSchema, ROLES, type Usage } from '../core/call.ts'
import { momentSchema } from '../core/moment.ts'
import { toUsd } from '../core/money.ts'
import { withKeyId } from '../ledger/key-management.ts'
import { listCalls } from '../store/calls.ts'
import { sumUsage } from '../store/daily-usage.ts'
import { getKeyLabels } from '../store/keys.ts'
import { pageOf, pageQuery, route } from './http/route.ts'

const id = z.string().nullable()
const tokens = z.int().nullable()

const advisorSchema = z.object({
  model: z.string(),
  inputTokens: z.int(),
  cachedInputTokens: z.int(),
  cacheWriteTokens: z.int(),
  cacheWrite1hTokens: z.int(),
  outputTokens: z.int(),
  reasoningTokens: z.int(),
  price: priceSchema,
})

export const callSchema = z
  .object({
    id: z.string(),
    createdAt: z.iso.datetime(),
    request: id,
    key: id,
    evaluation: id,
    episode: id,
    job: id,
    requestedModel: id.describe('The id that the client named, or that was being evaluated, such as a router.'),
    model: z.string(),
    role: z.enum(ROLES),
    path: z.string().describe('Where it stands among the calls of its request or episode.'),
    status: z
      .enum(CALL_STATUSES)
      .describe('`failed`: billed and not used. `cut`: hung up on. `lost`: in flight at a crash.'),
    inputTokens: tokens.describe('Cache reads and writes included.'),
    cachedInputTokens: tokens,
    cacheWriteTokens: tokens,
    cacheWrite1hTokens: tokens.describe('The part of `cacheWriteTokens` that is kept for an hour.'),
    outputTokens: tokens.describe('Reasoning included.'),
    reasoningTokens: tokens,
    price: priceSchema.nullable(),
    advisors: z
      .array(advisorSchema)
      .describe('Other models that the provider consulted. `costUsd` includes them, and the tokens above do not.'),
    costUsd: z.number().nullable().describe('Null when it is unknown.'),
    costSource: z.enum(COST_SOURCES).nullable(),
    latencyMs: z.number(),
    repairs: z.array(z.string()),
  })
  .meta({ id: 'Call' })

const NO_USAGE = {
  inputTokens: null,
  cachedInputTokens: null,
  cacheWriteTokens: null,
  cacheWrite1hTokens: null,
  outputTokens: null,
  reasoningTokens: null,
}

function usageView(usage: Usage): Required<Usage> {
  return { ...usage, cacheWrite1hTokens: usage.cacheWrite1hTokens ?? 0 }
}

export function callView({ usage, advisors = [], cost, createdAt, ...call }: Call): z.infer<typeof callSchema> {
  const { request = null, key = null, evaluation = null, episode = null, job = null, requestedModel = null } = call
  const payer = { request, key, evaluation, episode, job, requestedModel }
  return {
    ...call,
    ...payer,
    ...(usage ? usageView(usage) : NO_USAGE),
    advisors: advisors.map((advisor) => ({ model: advisor.model, ...usageView(advisor.usage), price: advisor.price })),
    costUsd: toUsd(cost),
    createdAt: new Date(createdAt).toISOString(),
  }
}

const name = z.string().max(200).optional()
const moment = momentSchema.optional()

const filterQuery = pageQuery.extend({
  request: name,
  evaluation: name,
  episode: name,
  job: name,
  key: name.describe("A key's id or name, even if it is revoked. `admin` is the server's own key."),
  model: name,
  since: moment.describe('From this date or time on. Days are in UTC.'),
  until: moment.describe('Before this date or time.'),
})

const calls = route({
  method: 'get',
  path: '/v1/calls',
  summary: 'List the rows of the ledger, oldest first',
  scopes: ['read'],
  query: filterQuery,
  response: pageOf(callSchema),
  async handle({ services, store, query }) {
    const filter = await withKeyId(store, query)
    await services.ledger.flush(filter)
    const { data, next } = await listCalls(store, filter, query)
    return { data: data.map(callView), next }
  },
})

const usageSchema = z.object({
  group: z.string(),
  key: z
    .object({ name: z.string(), revoked: z.boolean() })
    .optional()
    .describe("By key: the key whose id is `group`. The server's own has none."),
  calls: z.int(),
  unknownCalls: z.int().describe('Calls with no known cost, which `costUsd` leaves out.'),
  inputTokens: z.int(),
  cachedInputTokens: z.int(),
  outputTokens: z.int(),
  reasoningTokens: z.int(),
  costUsd: z.number().nullable().describe('Null when no call has a known cost.'),
})

export type UsageView = z.infer<typeof usageSchema>

const usage = route({
  method: 'get',
  path: '/v1/usage',
  summary: 'Sum the ledger',
  description:
    "By key, the server's own key is the group `admin`. By evaluation, calls outside any are the group `none`.",
  scopes: ['read'],
  query: filterQuery.extend({ by: z.enum(['model', 'key', 'day', 'evaluation']).default('model') }),
  response: pageOf(usageSchema),
  async handle({ services, store, query }) {
    const filter = await withKeyId(store, query)
    await services.ledger.flush(filter)
    const { data, next } = await sumUsage(store, query.by, filter, query)
    const groups = data.map(({ group }) => group)
    const labels = query.by === 'key' ? await getKeyLabels(store, groups) : []
    const keys = new Map(labels.map(({ id, name, revokedAt }) => [id, { name, revoked: revokedAt !== null }]))
    const rows = data.map(({ cost, ...sums }) => ({ ...sums, key: keys.get(sums.group), costUsd: toUsd(cost) }))
    return { data: rows, next }
  },
})

export const ledgerRoutes = [calls, usage]
