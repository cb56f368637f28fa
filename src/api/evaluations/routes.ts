import { z } from 'zod'
import { listEvaluations, updateEvaluation } from '../../store/evaluations.ts'
import { pageOf, pageQuery, route } from '../framework/route.ts'
import { create, evaluationFields } from './create.ts'
import { events } from './events.ts'
import { extend } from './extend.ts'
import { requireOwnEvaluation } from './ownership.ts'
import { sharingAt } from './sharing.ts'
import { evaluationSchema, freshView, shareSchema, summaryOf, summarySchema } from './view.ts'

const list = route({
  method: 'get',
  path: '/v1/evaluations',
  summary: 'List evaluations, newest first, without their leaderboards',
  scopes: ['read', 'evaluate'],
  query: pageQuery,
  response: pageOf(summarySchema),
  async handle({ c, store, query }) {
    const { data, next } = await listEvaluations(store, query)
    return { data: await Promise.all(data.map((row) => summaryOf(c, row))), next }
  },
})

const show = route({
  method: 'get',
  path: '/v1/evaluations/:id',
  summary: 'Show an evaluation, with its leaderboard so far',
  scopes: ['read', 'evaluate'],
  response: evaluationSchema,
  handle: ({ c, params }) => freshView(c, params.id),
})

const change = route({
  method: 'patch',
  path: '/v1/evaluations/:id',
  summary: "Change an evaluation's name, notes or sharing",
  scopes: ['evaluate'],
  body: z.strictObject({
    name: evaluationFields.name.nullish(),
    notes: evaluationFields.notes.nullish(),
    share: shareSchema.optional(),
  }),
  response: evaluationSchema,
  async handle({ c, store, caller, params: { id }, body }) {
    const row = await requireOwnEvaluation(store, caller, id)
    await updateEvaluation(store, id, { ...body, ...(body.share && sharingAt(body.share, row)) })
    return freshView(c, id)
  },
})

const cancel = route({
  method: 'post',
  path: '/v1/evaluations/:id/cancel',
  summary: 'Stop an evaluation, and keep what is finished',
  scopes: ['evaluate'],
  response: evaluationSchema,
  async handle({ c, env, store, caller, params: { id } }) {
    await requireOwnEvaluation(store, caller, id)
    await env.EVALUATIONS.getByName(id).cancel(id)
    return freshView(c, id)
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/evaluations/:id',
  summary: 'Remove an evaluation, its transcripts and its report. The ledger keeps its calls',
  scopes: ['evaluate'],
  async handle({ env, store, caller, params: { id } }) {
    await requireOwnEvaluation(store, caller, id)
    await env.EVALUATIONS.getByName(id).remove(id)
  },
})

const share = route({
  method: 'post',
  path: '/v1/evaluations/:id/share',
  summary: 'Issue a new `reportUrl` in place of the old one',
  description: 'Unless `share` is sent, the new link shows what the last one did, or a summary if there was none.',
  scopes: ['evaluate'],
  body: z.strictObject({ share: z.enum(['full', 'summary']).optional() }),
  response: evaluationSchema,
  async handle({ c, store, caller, params: { id }, body }) {
    const row = await requireOwnEvaluation(store, caller, id)
    await updateEvaluation(store, id, sharingAt(body.share ?? row.sharedDetail ?? 'summary'))
    return freshView(c, id)
  },
})

const withdraw = route({
  method: 'delete',
  path: '/v1/evaluations/:id/share',
  summary: 'Withdraw the `reportUrl`',
  scopes: ['evaluate'],
  response: evaluationSchema,
  async handle({ c, store, caller, params: { id } }) {
    await requireOwnEvaluation(store, caller, id)
    await updateEvaluation(store, id, { token: null })
    return freshView(c, id)
  },
})

export const evaluationRoutes = [create, list, show, change, events, extend, cancel, remove, share, withdraw]
