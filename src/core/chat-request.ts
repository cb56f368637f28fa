// OpenAI's request, checked only as far as Rostrum itself reads it. The rest is for the model's server to judge.
import { z } from 'zod'
import { constraintsSchema, preferencesSchema } from './preferences.ts'

const toolCallSchema = z.looseObject({
  id: z.string(),
  function: z.looseObject({ name: z.string(), arguments: z.string() }),
})

const messageSchema = z.looseObject({
  role: z.enum(['system', 'developer', 'user', 'assistant', 'tool', 'function']),
  content: z.union([z.string(), z.array(z.looseObject({ type: z.string(), text: z.string().optional() }))]).nullish(),
  tool_calls: z.array(toolCallSchema).max(1000).nullish(),
  tool_call_id: z.string().nullish(),
})

const toolSchema = z
  .looseObject({ type: z.string(), function: z.looseObject({ name: z.string() }).optional() })
  .refine((tool) => tool.type !== 'function' || tool.function, 'a function tool needs "function", with its name')
  .refine((tool) => tool.type !== 'custom', 'custom tools are not supported, so declare it as a function')

/** Local servers take -1 for no cap. */
const capSchema = z.int().min(-1).max(100_000_000).refine(Boolean, 'a reply needs at least one token').nullish()

/** The fields that Rostrum routes a proxied request by, in any protocol. */
export const routingFields = {
  model: z.string().min(1).max(200),
  preferences: preferencesSchema.nullish(),
  constraints: constraintsSchema.nullish(),
}

export const chatRequestSchema = z
  .looseObject({
    ...routingFields,
    messages: z.array(messageSchema).min(1).max(100_000),
    tools: z.array(toolSchema).max(2000).nullish(),
    stream: z.boolean().nullish(),
    stream_options: z.looseObject({ include_usage: z.boolean().nullish() }).nullish(),
    max_tokens: capSchema,
    max_completion_tokens: capSchema,
    n: z.int().min(1).max(128).nullish(),
  })
  .meta({ id: 'ChatRequest', description: "OpenAI's request. Other fields go upstream as they are." })
