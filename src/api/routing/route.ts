import { z } from 'zod'
import { createHost } from '../../durable/context.ts'
import { ledgerOf } from '../../durable/env.ts'
import { LIMITS } from '../../limits.ts'
import { decide } from '../../routing/router/decide.ts'
import { loadPanel } from '../../routing/router/panel.ts'
import { shareThread } from '../../routing/router/share-thread.ts'
import { toNano } from '../../scoring/money.ts'
import { constraintsSchema, preferencesSchema, tighten } from '../../scoring/preferences.ts'
import { requireModels } from '../framework/caller.ts'
import { route } from '../framework/route.ts'
import { asRouter, conversationFields, requestOf } from './inputs.ts'

const MOST_PROMPTS = 10_000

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
      prompts: z.array(z.string()).min(1).max(MOST_PROMPTS).optional(),
      ...conversationFields,
      max_tokens: z.int().min(1).optional().describe('The output cap that `maxCostUsd` is held against.'),
      preferences: preferencesSchema.optional(),
      constraints: constraintsSchema.optional(),
    })
    .refine(({ prompts, messages }) => !prompts !== !messages, 'give either "prompts" or "messages"'),
  response: z.object({ data: z.array(decisionSchema) }),
  async handle({ env, caller, body }) {
    requireModels(caller, [body.model])
    const host = createHost(env)
    const record = asRouter((await host.resolve(body.model)).record, 'model')
    await ledgerOf(env).ship()
    const panel = await loadPanel(host, record, { fresh: true })
    const preferences = body.preferences ?? record.spec.preferences
    const limits = { constraints: tighten(record.spec.constraints, body.constraints), room: toNano }

    const data: RouteDecision[] = []
    for (const prompt of body.prompts ?? [undefined]) {
      await shareThread(data.length)
      const request = { ...requestOf(body, prompt), ...(body.max_tokens && { max_tokens: body.max_tokens }) }
      const { order, reason } = await decide(panel, request, preferences, limits)
      const [model = '', ...fallbacks] = order
      data.push({ model, reason, fallbacks })
    }
    return { data }
  },
})
