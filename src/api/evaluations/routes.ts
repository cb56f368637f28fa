import { z } from 'zod'
import { LIMITS } from '../../core/limits.ts'
import { asksForTranscripts, requireOwnEvaluation, shareSchema, sharingColumns } from '../../evaluations/access.ts'
import { estimateSchema } from '../../evaluations/estimate/estimate.ts'
import { extendEvaluation, extensionSchema } from '../../evaluations/extend.ts'
import { requireShareableCopies } from '../../evaluations/reuse/sharing.ts'
import { evaluationFields, evaluationRequestSchema, startEvaluation } from '../../evaluations/start.ts'
import type { StopMode } from '../../ledger/graceful-stop.ts'
import { listEvaluations, updateEvaluation } from '../../store/evaluations.ts'
import { pageOf, pageQuery, type Route, route } from '../http/route.ts'
import { CLONE_HEADER_DESCRIPTION, isFromClone } from './clone-header.ts'
import { events } from './events.ts'
import { programRoutes } from './program.ts'
import { evaluationSchema, evaluationView, freshView, summaryOf, summarySchema } from './view.ts'

const create = route({
  method: 'post',
  path: '/v1/evaluations',
  summary: 'Evaluate models on a suite',
  scopes: ['evaluate'],
  headers: {
    'Idempotency-Key': 'The same key and body again return the same evaluation, and start no second one.',
    ...CLONE_HEADER_DESCRIPTION,
  },
  body: evaluationRequestSchema,
  maxBodyBytes: LIMITS.uploadBytes,
  status: 202,
  response: evaluationSchema,
  dryRunResponse: estimateSchema,
  async handle({ c, services, caller, body }) {
    const result = await startEvaluation(services, caller, body, c.req.header('idempotency-key'), isFromClone(c))
    return 'estimateUsd' in result ? Response.json(result) : evaluationView(c, result)
  },
})

const list = route({
  method: 'get',
  path: '/v1/evaluations',
  summary: 'List evaluations, newest first, without their leaderboards',
  scopes: ['read', 'evaluate'],
  query: pageQuery,
  response: pageOf(summarySchema),
  async handle({ c, services, store, query }) {
    const { data, next } = await listEvaluations(store, query)
    const accounts = await services.ledger.accounts(data.map(({ id }) => `evaluation:${id}` as const))
    return { data: await Promise.all(data.map((row, index) => summaryOf(c, row, accounts[index]))), next }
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
  summary: "Change an evaluation's name, notes, language or sharing",
  scopes: ['evaluate'],
  body: z.strictObject({
    name: evaluationFields.name.nullish(),
    notes: evaluationFields.notes.nullish(),
    language: evaluationFields.language.optional(),
    share: shareSchema.optional(),
  }),
  response: evaluationSchema,
  async handle({ c, store, caller, params: { id }, body }) {
    const row = await requireOwnEvaluation(store, caller, id)
    if (asksForTranscripts(body.share)) await requireShareableCopies(store, row)
    await updateEvaluation(store, id, { ...body, ...(body.share && sharingColumns(body.share, row)) })
    return freshView(c, id)
  },
})

const extend = route({
  method: 'post',
  path: '/v1/evaluations/:id/extend',
  summary: 'Add models, tasks, repetitions or budget, and run what is missing or ended in an error',
  description: "The caller's key pays for what is run from now on.",
  scopes: ['evaluate'],
  body: extensionSchema,
  status: 202,
  response: evaluationSchema,
  dryRunResponse: estimateSchema,
  async handle({ c, services, caller, params: { id }, body }) {
    const estimate = await extendEvaluation(services, caller, id, body)
    return estimate ? Response.json(estimate) : freshView(c, id)
  },
})

function stopRoute(action: 'cancel' | 'abort', mode: StopMode, text: Pick<Route, 'summary' | 'description'>): Route {
  return route({
    method: 'post',
    path: `/v1/evaluations/:id/${action}`,
    ...text,
    scopes: ['evaluate'],
    response: evaluationSchema,
    async handle({ c, services, store, caller, params: { id } }) {
      await requireOwnEvaluation(store, caller, id)
      await services.coordinator(id).cancel(id, mode)
      return freshView(c, id)
    },
  })
}

const cancel = stopRoute('cancel', 'graceful', { summary: 'Stop an evaluation, and keep what is finished' })
const abort = stopRoute('abort', 'abort', {
  summary: 'Cancel an evaluation at once, and hang up on its calls in flight',
  description:
    'Each of those is charged its worst case, and `extend` pays for it again. It also ends a cancel that is waiting.',
})

const remove = route({
  method: 'delete',
  path: '/v1/evaluations/:id',
  summary: 'Remove an evaluation, its transcripts and its report. The ledger keeps its calls',
  scopes: ['evaluate'],
  async handle({ services, store, caller, params: { id } }) {
    await requireOwnEvaluation(store, caller, id)
    await services.coordinator(id).remove(id)
  },
})

const share = route({
  method: 'post',
  path: '/v1/evaluations/:id/share',
  summary: 'Issue a new `reportUrl` in place of the old one',
  description:
    'Unless `share` is sent, the new link shows what the last one did, or a summary if there was none, and is not public.',
  scopes: ['evaluate'],
  body: z.strictObject({ share: shareSchema.exclude(['none']).optional() }),
  response: evaluationSchema,
  async handle({ c, store, caller, params: { id }, body }) {
    const row = await requireOwnEvaluation(store, caller, id)
    if (asksForTranscripts(body.share)) await requireShareableCopies(store, row)
    await updateEvaluation(store, id, sharingColumns(body.share ?? row.sharedDetail ?? 'summary'))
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

export const evaluationRoutes = [
  create,
  list,
  show,
  change,
  events,
  extend,
  cancel,
  abort,
  remove,
  share,
  withdraw,
  ...programRoutes,
]
