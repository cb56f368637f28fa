// OpenAI's request, checked only as far as Rostrum itself reads it. The rest is for the model's server to judge.

import type { ResponseInputItem, Tool } from 'openai/resources/responses/responses'
import { z } from 'zod'
import { routingFields } from '../../../core/chat-request.ts'
import { typedSchema } from '../translation/typed-schema.ts'

const object = z.looseObject({})
const text = z.string()

const CALLABLE = {
  function: { name: text, description: text.nullish(), parameters: object.nullish() },
  custom: { name: text, description: text.nullish(), format: object.nullish() },
}

const toolsSchema = z
  .array(typedSchema<Tool>({ ...CALLABLE, namespace: { name: text, tools: z.array(typedSchema(CALLABLE)).max(2000) } }))
  .max(2000)

const part = typedSchema({
  input_text: { text },
  output_text: { text },
  refusal: { refusal: text },
  input_image: { image_url: text.nullish() },
  input_file: { file_data: text.nullish(), file_url: text.nullish() },
})
const content = z.union([text, z.array(part).max(10_000)])
const call = { call_id: text, name: text, namespace: text.nullish() }

/** A message may leave out its type, and so may a reference. */
export function usualItemType(item: object): string {
  return 'id' in item && !('role' in item) ? 'item_reference' : 'message'
}

export const itemSchema = typedSchema<ResponseInputItem>(
  {
    message: { role: z.enum(['system', 'developer', 'user', 'assistant']), content },
    item_reference: { id: text.max(1000) },
    reasoning: { id: text.max(1000).nullish() },
    function_call: { ...call, arguments: text },
    custom_tool_call: { ...call, input: text },
    function_call_output: { call_id: text, output: content },
    custom_tool_call_output: { call_id: text, output: content },
    additional_tools: { tools: toolsSchema },
  },
  usualItemType,
)

export const responsesRequestSchema = z
  .looseObject({
    ...routingFields,
    input: z.union([text, z.array(itemSchema).max(100_000)]).nullish(),
    instructions: text.nullish(),
    tools: toolsSchema.nullish(),
    tool_choice: z
      .union([
        text,
        typedSchema({ function: { name: text }, custom: { name: text }, allowed_tools: { tools: z.array(object) } }),
      ])
      .nullish(),
    text: z.looseObject({ format: typedSchema({}).nullish() }).nullish(),
    reasoning: object.nullish(),
    include: z.array(text).nullish(),
    max_output_tokens: z.int().min(1).max(100_000_000).nullish(),
    previous_response_id: text.max(1000).nullish(),
    store: z
      .boolean()
      .nullish()
      .describe('Unless it is false, the response is kept for a short time, for this key alone.'),
    stream: z.boolean().nullish(),
    background: z
      .boolean()
      .refine((background) => !background, 'a background response has no usage to bill, so stream it instead')
      .nullish(),
  })
  .meta({ id: 'ResponsesRequest', description: "OpenAI's request. A model that speaks Responses gets all its fields." })

export type ResponsesBody = z.infer<typeof responsesRequestSchema>

export const responseSchema = z
  .looseObject({
    id: z.string(),
    model: z.string().describe('The id of the model that answered.'),
    status: z.string(),
    output: z.array(z.looseObject({ type: z.string() })),
    usage: z.looseObject({ cost: z.number().nullable().describe("The whole request's cost in USD.") }),
  })
  .meta({ id: 'Response' })
