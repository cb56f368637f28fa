import { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import { LIMITS } from '../../core/limits.ts'
import { sumCosts, toUsd } from '../../core/money.ts'
import { requireEvaluation } from '../../evaluations/access.ts'
import { hasBudget, mayUseModel, requireModels } from '../../ledger/keys.ts'
import { baselineRecords } from '../../models/baselines.ts'
import { modelIdSchema } from '../../models/spec.ts'
import { createContext } from '../../routing/context.ts'
import { writeCard } from '../../routing/orchestrator/card.ts'
import { changeModel, registerModel, registrationSchema, removeModel } from '../../routing/registration.ts'
import { findModel, specOf } from '../../routing/registry.ts'
import { isScripted } from '../../scoring/leaderboard.ts'
import { getModelRow, listModelRows } from '../../store/models.ts'
import { toPage } from '../../store/store.ts'
import { pageOf, pageQuery, route } from '../http/route.ts'
import { checkRoute } from './check.ts'
import { checksFor, modelView, modelViewSchema } from './view.ts'

const register = route({
  method: 'post',
  path: '/v1/models',
  summary: 'Register a model',
  scopes: ['admin'],
  body: registrationSchema,
  status: 201,
  response: modelViewSchema,
  async handle({ c, services, store, caller, body }) {
    const { spec, connectToken } = await registerModel(services, body)
    return { ...(await modelView({ c, services, caller }, spec, await getModelRow(store, spec.id))), connectToken }
  },
})

const list = route({
  method: 'get',
  path: '/v1/models',
  summary: "List the registered models and the baselines, in a shape that OpenAI's clients can read",
  scopes: ['read', 'chat', 'evaluate'],
  takesEpisodeToken: true,
  // OpenAI's clients never ask for a second page.
  query: z.object({ ...pageQuery.shape, limit: pageQuery.shape.limit.unwrap().default(LIMITS.pageSize) }),
  response: pageOf(modelViewSchema).extend({ object: z.literal('list') }),
  async handle({ c, services, store, caller, episode, query: { limit, after = '' } }) {
    const registered = (await listModelRows(store)).map((row) => ({ spec: specOf(row), row }))
    const visible = [...registered, ...baselineRecords.map(({ spec }) => ({ spec, row: undefined }))]
      .filter(({ spec }) => spec.id > after && (episode ? spec.id === episode.model : mayUseModel(caller, spec.id)))
      .sort((a, b) => (a.spec.id < b.spec.id ? -1 : 1))
    const { data, next } = toPage(visible, limit, ({ spec }) => spec.id)
    const checks = await checksFor(
      store,
      caller,
      data.flatMap(({ row }) => row ?? []),
    )
    const views = await Promise.all(data.map(({ spec, row }) => modelView({ c, services, caller }, spec, row, checks)))
    return { object: 'list' as const, data: views, next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/models/:id',
  summary: 'Show a model',
  scopes: ['read', 'chat', 'evaluate'],
  response: modelViewSchema,
  async handle({ c, services, store, caller, params: { id } }) {
    requireModels(caller, [id])
    const row = await getModelRow(store, id)
    return modelView({ c, services, caller }, row ? specOf(row) : (await findModel(services, id)).spec, row)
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
  async handle({ c, services, store, caller, params: { id }, body }) {
    const spec = await changeModel(services, id, body)
    return modelView({ c, services, caller }, spec, await getModelRow(store, id))
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/models/:id',
  summary: 'Remove a model. Its results and its calls stay',
  scopes: ['admin'],
  handle: ({ services, params }) => removeModel(services, params.id),
})

const cardSchema = z.object({
  id: z.string(),
  card: z.string(),
  writer: z.string().nullable().describe('Null for a card that was written by rule.'),
  episodes: z.int().describe('The graded episodes behind it.'),
  costUsd: z.number().nullable(),
})

export type CardView = z.infer<typeof cardSchema>

const saveCard = route({
  method: 'post',
  path: '/v1/models/:id/card',
  summary: "Write a model's card from its results, and save it",
  scopes: ['admin'],
  body: z.strictObject({
    writer: modelIdSchema
      .optional()
      .describe('A model that writes it from ten transcripts, and is billed. Default: by rule.'),
    evaluations: z.array(z.string().max(200)).min(1).max(50).optional().describe('Default: its latest results in any.'),
  }),
  response: cardSchema,
  async handle({ c, services, store, caller, params: { id }, body: { writer, evaluations } }) {
    requireModels(caller, writer ? [id, writer] : [id])
    const { spec } = await findModel(services, id)
    if (isScripted(id))
      throw new ApiError(422, 'scripted_model', `${quote(id)} is a baseline, whose card is fixed.`, 'id')
    for (const evaluation of evaluations ?? []) await requireEvaluation(store, evaluation)
    const payer = { request: c.get('requestId'), key: caller.key?.id }
    const context = createContext(services, { payer, capped: hasBudget(caller), role: 'author', interactive: true })
    const { card, episodes } = await writeCard(spec, { writer, evaluations }, context)
    const costUsd = toUsd(sumCosts(context.meter.calls.map(({ cost }) => cost)))
    return { id, card, writer: writer ?? null, episodes, costUsd }
  },
})

export const modelRoutes = [register, list, show, change, remove, checkRoute, saveCard]
