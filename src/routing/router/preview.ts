// Shows what a router would choose, or a cascade's chain, without calling a model.
import { z } from 'zod'
import { chatRequestSchema } from '../../core/chat-request.ts'
import { yieldPeriodically } from '../../core/concurrency.ts'
import { toNano } from '../../core/money.ts'
import { combineConstraints, constraintsSchema, preferencesSchema } from '../../core/preferences.ts'
import type { ChatRequest, Host } from '../../models/model.ts'
import type { ModelRecord } from '../../models/spec.ts'
import { describeDesign } from '../../scoring/savings/wording.ts'
import { chainOf } from '../cascade/chain.ts'
import { type Exclusion, exclusionsOf } from '../constraints.ts'
import { createHost } from '../context.ts'
import type { Services } from '../services.ts'
import { decideRoute, type RoutingDecision } from './decide.ts'
import { loadRouterState } from './state.ts'
import type { TrainableSpec } from './summary.ts'
import { asTrainable } from './versions.ts'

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

type Decide = (request: ChatRequest, exclusions: Exclusion[]) => RoutingDecision

/** The models that may be asked, and how their order is decided. A cascade's does not depend on the request. */
async function deciderOf(
  host: Host,
  record: ModelRecord<TrainableSpec>,
  body: RoutePreview,
): Promise<[string[], Decide]> {
  const { spec } = record
  if (spec.kind === 'router') {
    const state = await loadRouterState(host, { ...record, spec }, { fresh: true })
    return [spec.models, (request, exclusions) => decideRoute({ ...state, request, exclusions }, body.preferences)]
  }
  const chain = await chainOf(host.store, { ...record, spec })
  const decide: Decide = (_request, exclusions) => {
    const allowed = chain.filter((member) => !exclusions.some(({ id }) => id === member))
    const order = spec.accept === 'agree' && allowed.length === 2 ? allowed.slice(1) : allowed
    const design = describeDesign({ kind: order.length === 1 ? 'single' : spec.accept, models: order })
    return { order, reason: `Whatever the prompt, it is ${design}.` }
  }
  return [chain, decide]
}

export async function previewRoutes(services: Services, body: RoutePreview): Promise<RoutingDecision[]> {
  const host = createHost(services)
  const record = asTrainable((await host.resolve(body.model)).record, 'model')
  // Track records without the latest calls are still good enough.
  await services.ledger.flush().catch(() => undefined)
  const [members, decide] = await deciderOf(host, record, body)
  const constraints = combineConstraints(record.spec.constraints, body.constraints)

  const decisions: RoutingDecision[] = []
  for (const prompt of body.prompts ?? [undefined]) {
    await yieldPeriodically(decisions.length)
    const request = { ...toChatRequest(body, prompt), ...(body.max_tokens && { max_tokens: body.max_tokens }) }
    decisions.push(decide(request, await exclusionsOf(host, members, { constraints, call: { request, room: toNano } })))
  }
  return decisions
}
