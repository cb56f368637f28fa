import { z } from 'zod'
import { requireModels } from '../../ledger/keys.ts'
import { findModel, requireModelRow } from '../../routing/registry.ts'
import { asRouter } from '../../routing/router/state.ts'
import { type PolicySummary, policySummarySchema } from '../../routing/router/summary.ts'
import { rollBackRouter } from '../../routing/router/versions.ts'
import { listPolicyRows } from '../../store/policies.ts'
import { pageOf, pageQuery, route } from '../http/route.ts'
import { modelView, modelViewSchema } from '../models/view.ts'

const policySchema = policySummarySchema
  .extend({ version: z.int(), active: z.boolean(), createdAt: z.iso.datetime() })
  .meta({ id: 'Policy' })
export type PolicyView = z.infer<typeof policySchema>

const list = route({
  method: 'get',
  path: '/v1/models/:id/policies',
  summary: "List the versions of a router's policy, newest first, with how each did on held-out tasks",
  scopes: ['read'],
  query: pageQuery,
  response: pageOf(policySchema),
  async handle({ services, store, caller, params: { id }, query }) {
    requireModels(caller, [id])
    const active = asRouter(await findModel(services, id), 'id').policyVersion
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
  summary: 'Have a router use another version: its policy, models and preferences. No version is lost',
  scopes: ['admin'],
  body: z.strictObject({
    version: z.int().min(0).optional().describe('Default: the one before the present one. 0 is no policy at all.'),
  }),
  response: modelViewSchema,
  async handle({ services, store, caller, params: { id }, body }) {
    const restored = await rollBackRouter(services, id, body.version)
    return modelView(services, caller, restored, await requireModelRow(store, id))
  },
})

export const policyRoutes = [list, rollBack]
