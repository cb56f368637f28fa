import { z } from 'zod'
import { LIMITS } from '../../core/limits.ts'
import { requireModels } from '../../ledger/keys.ts'
import { previewRoutes, routePreviewSchema } from '../../routing/router/preview.ts'
import { route } from '../http/route.ts'

const decisionSchema = z.object({
  model: z.string(),
  reason: z.string(),
  fallbacks: z.array(z.string()).describe('The other allowed models, in the order that they would be tried.'),
})
export type RouteDecision = z.infer<typeof decisionSchema>

export const routeRoute = route({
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
