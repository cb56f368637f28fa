import { z } from 'zod'
import { newToken } from '../../ids.ts'
import { listEvaluations, updateEvaluation } from '../../store/evaluations.ts'
import { pageOf, pageQuery, route } from '../framework/route.ts'
import { create, evaluationFields } from './create.ts'
import { events } from './events.ts'
import { extend } from './extend.ts'
import { evaluationSchema, freshView, requireEvaluation, shareSchema, summaryOf, summarySchema } from './view.ts'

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
  async handle({ c, store, params: { id }, body }) {
    const row = await requireEvaluation(store, id)
    const token = body.share && (body.share === 'none' ? null : (row.token ?? newToken()))
    await updateEvaluation(store, id, { ...body, token })
    return freshView(c, id)
  },
})

const cancel = route({
  method: 'post',
  path: '/v1/evaluations/:id/cancel',
  summary: 'Stop an evaluation, and keep what is finished',
  scopes: ['evaluate'],
  response: evaluationSchema,
  async handle({ c, env, store, params: { id } }) {
    await requireEvaluation(store, id)
    await env.EVALUATIONS.getByName(id).cancel(id)
    return freshView(c, id)
  },
})

const remove = route({
  method: 'delete',
  path: '/v1/evaluations/:id',
  summary: 'Remove an evaluation, its transcripts and its report. The ledger keeps its calls',
  scopes: ['evaluate'],
  async handle({ env, store, params: { id } }) {
    await requireEvaluation(store, id)
    await env.EVALUATIONS.getByName(id).remove(id)
  },
})

const share = route({
  method: 'post',
  path: '/v1/evaluations/:id/share',
  summary: 'Issue a new `reportUrl` in place of the old one',
  description: 'The new link shows what the old one did, or everything if `share` was `none`, unless `share` is sent.',
  scopes: ['evaluate'],
  body: z.strictObject({ share: z.enum(['full', 'summary']).optional() }),
  response: evaluationSchema,
  async handle({ c, store, params: { id }, body }) {
    const row = await requireEvaluation(store, id)
    await updateEvaluation(store, id, {
      token: newToken(),
      share: body.share ?? (row.share === 'none' ? 'full' : row.share),
    })
    return freshView(c, id)
  },
})

const withdraw = route({
  method: 'delete',
  path: '/v1/evaluations/:id/share',
  summary: 'Withdraw the `reportUrl`',
  scopes: ['evaluate'],
  response: evaluationSchema,
  async handle({ c, store, params: { id } }) {
    await requireEvaluation(store, id)
    await updateEvaluation(store, id, { token: null })
    return freshView(c, id)
  },
})

export const evaluationRoutes = [create, list, show, change, events, extend, cancel, remove, share, withdraw]
