import { z } from 'zod'
import { LIMITS } from '../../core/limits.ts'
import { mayUseModel, requireModels } from '../../ledger/keys.ts'
import { baselineRecords } from '../../models/baselines.ts'
import { checkModel, modelCheckSchema } from '../../models/check.ts'
import { createContext } from '../../routing/context.ts'
import { changeModel, registerModel, registrationSchema, removeModel } from '../../routing/registration.ts'
import { findModel, specOf } from '../../routing/registry.ts'
import { getModelRow, listModelRows } from '../../store/models.ts'
import { toPage } from '../../store/store.ts'
import { pageOf, pageQuery, route } from '../http/route.ts'
import { modelView, modelViewSchema } from './view.ts'

const register = route({
  method: 'post',
  path: '/v1/models',
  summary: 'Register a model',
  scopes: ['admin'],
  body: registrationSchema,
  status: 201,
  response: modelViewSchema,
  async handle({ services, store, caller, body }) {
    const { spec, connectToken } = await registerModel(services, body)
    return { ...(await modelView(services, caller, spec, await getModelRow(store, spec.id))), connectToken }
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
  async handle({ services, store, caller, query: { limit, after = '' } }) {
    const registered = (await listModelRows(store)).map((row) => ({ spec: specOf(row), row }))
    const visible = [...registered, ...baselineRecords.map(({ spec }) => ({ spec, row: undefined }))]
      .filter(({ spec }) => spec.id > after && mayUseModel(caller, spec.id))
      .sort((a, b) => (a.spec.id < b.spec.id ? -1 : 1))
    const { data, next } = toPage(visible, limit, ({ spec }) => spec.id)
    const views = await Promise.all(data.map(({ spec, row }) => modelView(services, caller, spec, row)))
    return { object: 'list' as const, data: views, next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/models/:id',
  summary: 'Show a model',
  scopes: ['read', 'chat', 'evaluate'],
  response: modelViewSchema,
  async handle({ services, store, caller, params: { id } }) {
    requireModels(caller, [id])
    const row = await getModelRow(store, id)
    return modelView(services, caller, row ? specOf(row) : (await findModel(services, id)).spec, row)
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
  async handle({ services, store, caller, params: { id }, body }) {
    const spec = await changeModel(services, id, body)
    return modelView(services, caller, spec, await getModelRow(store, id))
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/models/:id',
  summary: 'Remove a model. Its results and its calls stay',
  scopes: ['admin'],
  async handle({ services, params: { id } }) {
    await removeModel(services, id)
  },
})

const check = route({
  method: 'post',
  path: '/v1/models/:id/check',
  summary: 'Try one tool call, and say what is wrong. The call is billed',
  scopes: ['evaluate'],
  response: modelCheckSchema,
  async handle({ c, services, caller, params: { id } }) {
    requireModels(caller, [id])
    const payer = { request: c.get('requestId'), key: caller.key?.id }
    const context = createContext(services, { payer, reserves: true, role: 'check', interactive: true })
    return checkModel(await context.host.resolve(id), context)
  },
})

export const modelRoutes = [register, list, show, change, remove, check]
