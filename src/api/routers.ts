import { z } from 'zod'
import { LIMITS } from '../core/limits.ts'
import { requireJob } from '../jobs/job.ts'
import { requireModels } from '../ledger/keys.ts'
import { findModel, requireModelRow } from '../routing/registry.ts'
import { previewRoutes, routePreviewSchema } from '../routing/router/preview.ts'
import { type PolicySummary, policySummarySchema } from '../routing/router/summary.ts'
import { asTrainable, rollBackModel } from '../routing/router/versions.ts'
import { listPolicyRows } from '../store/policies.ts'
import { startTraining, trainingSchema } from '../training/start.ts'
import { pageOf, pageQuery, type Route, route } from './http/route.ts'
import { jobSchema, jobView } from './jobs.ts'
import { modelView, modelViewSchema } from './models/view.ts'

const decisionSchema = z.object({
  model: z.string(),
  reason: z.string(),
  fallbacks: z.array(z.string()).describe('The other allowed models, in the order that they would be tried.'),
})
export type RouteDecision = z.infer<typeof decisionSchema>

const decide = route({
  method: 'post',
  path: '/v1/route',
  summary: 'Show which model a router would choose, and why. It calls no model',
  scopes: ['chat', 'read', 'evaluate'],
  maxBodyBytes: LIMITS.uploadBytes,
  body: routePreviewSchema,
  response: z.object({ data: z.array(decisionSchema) }),
  async handle({ services, caller, body }) {
    requireModels(caller, [body.model])
    const decisions = await previewRoutes(services, body)
    return { data: decisions.map(({ order: [model = '', ...fallbacks], reason }) => ({ model, reason, fallbacks })) }
  },
})

const train = route({
  method: 'post',
  path: '/v1/models/:id/train',
  summary: 'Train a router or a cascade, from evaluations, a table of outcomes or live rollouts',
  description:
    "The job's `result` is the new policy's version and summary. The model uses it, with its new settings, as soon as the job is done, unless `activate` is false. A job that fails or is cancelled changes nothing.",
  scopes: ['admin'],
  status: 202,
  response: jobSchema,
  async handle({ c, services, store, caller, params: { id } }) {
    requireModels(caller, [id])
    return jobView(await requireJob(store, await startTraining(services, caller, id, c.req.raw)))
  },
})

/** The handler reads the body itself, as it arrives, so its schema is added here for /openapi.json alone. */
const trainWithBody: Route = { ...train, body: trainingSchema }

const policySchema = policySummarySchema
  .extend({ version: z.int(), active: z.boolean(), createdAt: z.iso.datetime() })
  .meta({ id: 'Policy' })
export type PolicyView = z.infer<typeof policySchema>

const listPolicies = route({
  method: 'get',
  path: '/v1/models/:id/policies',
  summary: 'List the versions of a router or a cascade, newest first, with how each did on held-out tasks',
  scopes: ['read'],
  query: pageQuery,
  response: pageOf(policySchema),
  async handle({ services, store, caller, params: { id }, query }) {
    requireModels(caller, [id])
    const active = asTrainable(await findModel(services, id), 'id').policyVersion
    const page = await listPolicyRows<PolicySummary>(store, id, query)
    const data = page.data.map(({ version, summary, createdAt }) => ({
      version,
      active: version === active,
      createdAt: new Date(createdAt).toISOString(),
      ...summary,
    }))
    return { ...page, data }
  },
})

const rollBack = route({
  method: 'post',
  path: '/v1/models/:id/rollback',
  summary: 'Have a router or a cascade use another version: its policy or chain, and its settings. No version is lost',
  scopes: ['admin'],
  body: z.strictObject({
    version: z.int().min(0).optional().describe('Default: the one before the present one. 0 is no policy at all.'),
  }),
  response: modelViewSchema,
  async handle({ c, services, store, caller, params: { id }, body }) {
    const restored = await rollBackModel(services, id, body.version)
    return modelView({ c, services, caller }, restored, await requireModelRow(store, id))
  },
})

export const routerRoutes = [decide, trainWithBody, listPolicies, rollBack]
