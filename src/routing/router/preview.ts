// Shows what a router would choose, without calling a model.
import { z } from 'zod'
import { chatRequestSchema } from '../../core/chat-request.ts'
import { yieldPeriodically } from '../../core/concurrency.ts'
import { toNano } from '../../core/money.ts'
import { combineConstraints, constraintsSchema, preferencesSchema } from '../../core/preferences.ts'
import type { ChatRequest } from '../../models/model.ts'
import { exclusionsOf } from '../constraints.ts'
import { createHost } from '../context.ts'
import type { Services } from '../services.ts'
import { decideRoute, type RoutingDecision } from './decide.ts'
import { asRouter, loadRouterState } from './state.ts'

const MAX_PROMPTS = 10_000

export const conversationFields = {
  messages: chatRequestSchema.shape.messages.optional(),
  tools: chatRequestSchema.shape.tools,
}
type Conversation = z.infer<z.ZodObject<typeof conversationFields>>

/** The request that a router would get for this conversation, or for one that is only this prompt. */
export function toChatRequest({ messages, tools }: Conversation, prompt?: string): ChatRequest {
  return { messages: messages ?? [{ role: 'user', content: prompt }], ...(tools && { tools }) } as ChatRequest
}

export const routePreviewSchema = z
  .strictObject({
    model: z.string().min(1).max(200),
    prompts: z.array(z.string()).min(1).max(MAX_PROMPTS).optional(),
    ...conversationFields,
    max_tokens: z.int().min(1).optional().describe('The output cap that `maxCostUsd` is held against.'),
    preferences: preferencesSchema.optional(),
    constraints: constraintsSchema.optional(),
  })
  .refine(({ prompts, messages }) => !prompts !== !messages, 'give either "prompts" or "messages"')
type RoutePreview = z.infer<typeof routePreviewSchema>

export async function previewRoutes(services: Services, body: RoutePreview): Promise<RoutingDecision[]> {
  const host = createHost(services)
  const record = asRouter((await host.resolve(body.model)).record, 'model')
  // Track records without the latest calls are still good enough.
  await services.ledger.flush().catch(() => undefined)
  const state = await loadRouterState(host, record, { fresh: true })
  const constraints = combineConstraints(record.spec.constraints, body.constraints)

  const decisions: RoutingDecision[] = []
  for (const prompt of body.prompts ?? [undefined]) {
    await yieldPeriodically(decisions.length)
    const request = { ...toChatRequest(body, prompt), ...(body.max_tokens && { max_tokens: body.max_tokens }) }
    const exclusions = await exclusionsOf(host, record.spec.models, { constraints, call: { request, room: toNano } })
    decisions.push(decideRoute({ ...state, request, exclusions }, body.preferences))
  }
  return decisions
}
