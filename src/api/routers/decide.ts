import { z } from 'zod'
import { yieldPeriodically } from '../../core/concurrency.ts'
import { LIMITS } from '../../core/limits.ts'
import { toNano } from '../../core/money.ts'
import { constraintsSchema, preferencesSchema, tighten } from '../../core/preferences.ts'
import { requireModels } from '../../ledger/keys.ts'
import { createHost } from '../../routing/context.ts'
import { decide, exclusionsOf } from '../../routing/router/decide.ts'
import { asRouter, conversationFields, requestOf } from '../../routing/router/request.ts'
import { loadRouterState } from '../../routing/router/state.ts'
import { route } from '../http/route.ts'

const MAX_PROMPTS = 10_000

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
  body: z
    .strictObject({
      model: z.string().min(1).max(200),
      prompts: z.array(z.string()).min(1).max(MAX_PROMPTS).optional(),
      ...conversationFields,
      max_tokens: z.int().min(1).optional().describe('The output cap that `maxCostUsd` is held against.'),
      preferences: preferencesSchema.optional(),
      constraints: constraintsSchema.optional(),
    })
    .refine(({ prompts, messages }) => !prompts !== !messages, 'give either "prompts" or "messages"'),
  response: z.object({ data: z.array(decisionSchema) }),
  async handle({ services, caller, body }) {
    requireModels(caller, [body.model])
    const host = createHost(services)
    const record = asRouter((await host.resolve(body.model)).record, 'model')
    await services.ledger.flush()
    const state = await loadRouterState(host, record, { fresh: true })
    const preferences = body.preferences ?? record.spec.preferences
    const constraints = tighten(record.spec.constraints, body.constraints)

    const data: RouteDecision[] = []
    for (const prompt of body.prompts ?? [undefined]) {
      await yieldPeriodically(data.length)
      const request = { ...requestOf(body, prompt), ...(body.max_tokens && { max_tokens: body.max_tokens }) }
      const exclusions = await exclusionsOf(host, state.members, { constraints, call: { request, room: toNano } })
      const { order, reason } = decide(state, request, preferences, exclusions)
      const [model = '', ...fallbacks] = order
      data.push({ model, reason, fallbacks })
    }
    return { data }
  },
})
