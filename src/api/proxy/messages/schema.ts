// Anthropic's request, checked only as far as Rostrum itself reads it. The rest is for the model's server to judge.

import type { BetaContentBlockParam, BetaToolUnion } from '@anthropic-ai/sdk/resources/beta/messages'
import { z } from 'zod'
import { routingFields } from '../../../core/chat-request.ts'
import { typedSchema } from '../translation/typed-schema.ts'

const object = z.looseObject({})

const source = typedSchema({
  base64: { media_type: z.string(), data: z.string() },
  text: { data: z.string() },
  url: { url: z.string() },
})

const INPUT_BLOCKS = {
  text: { text: z.string() },
  image: { source },
  document: { source, title: z.string().nullish(), context: z.string().nullish() },
  tool_reference: { tool_name: z.string() },
  tool_addition: { tool: object },
}

const blockSchema = typedSchema<BetaContentBlockParam>({
  ...INPUT_BLOCKS,
  tool_use: { id: z.string(), name: z.string(), input: object },
  tool_result: {
    tool_use_id: z.string(),
    content: z.union([z.string(), z.array(typedSchema(INPUT_BLOCKS))]).nullish(),
  },
})

const contentSchema = z.union([z.string(), z.array(blockSchema).max(10_000)])

const toolSchema = typedSchema<BetaToolUnion>(
  { custom: { name: z.string(), description: z.string().nullish(), input_schema: object } },
  () => 'custom',
)

export const countTokensSchema = z
  .looseObject({
    ...routingFields,
    messages: z
      .array(z.looseObject({ role: z.enum(['user', 'assistant', 'system']), content: contentSchema }))
      .max(100_000),
    system: contentSchema.nullish(),
    tools: z.array(toolSchema).max(2000).nullish(),
    tool_choice: typedSchema({ tool: { name: z.string() } }).nullish(),
    thinking: typedSchema({ enabled: { budget_tokens: z.number() } }).nullish(),
    output_config: z.looseObject({ format: object.nullish() }).nullish(),
    output_format: object.nullish(),
    context_management: z.looseObject({ edits: z.array(object).nullish() }).nullish(),
    metadata: z.looseObject({ user_id: z.string().nullish() }).nullish(),
    stop_sequences: z.array(z.string()).nullish(),
  })
  .meta({ id: 'CountTokensRequest', description: "Anthropic's request." })

const threadSchema = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('create') }),
  z.strictObject({ type: z.literal('continue'), previous_message_id: z.string().max(1000) }),
])

export const messagesRequestSchema = countTokensSchema
  .extend({
    max_tokens: z.int().min(0).max(100_000_000),
    stream: z.boolean().nullish(),
    thread: threadSchema.nullish(),
  })
  .meta({
    id: 'MessagesRequest',
    description: "Anthropic's request. A model that speaks Messages gets all its fields.",
  })

export type CountTokensBody = z.infer<typeof countTokensSchema>
export type MessagesBody = z.infer<typeof messagesRequestSchema>
export type Turn = CountTokensBody['messages'][number]

export const messageSchema = z
  .looseObject({
    id: z.string(),
    model: z.string().describe('The id of the model that answered.'),
    content: z.array(z.looseObject({ type: z.string() })),
    usage: z.looseObject({ cost: z.number().nullable().describe("The whole request's cost in USD.") }),
  })
  .meta({ id: 'Message' })
