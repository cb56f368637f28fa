import type { z } from 'zod'
import { ApiError, quote } from '../../errors.ts'
import type { ChatRequest } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { chatRequestSchema } from '../chat-request.ts'

export const conversationFields = {
  messages: chatRequestSchema.shape.messages.optional(),
  tools: chatRequestSchema.shape.tools,
}

type Conversation = z.infer<z.ZodObject<typeof conversationFields>>

/** The request that a router would get for this conversation, or for one that is only this prompt. */
export function requestOf({ messages, tools }: Conversation, prompt?: string): ChatRequest {
  return { messages: messages ?? [{ role: 'user', content: prompt }], ...(tools && { tools }) } as ChatRequest
}

export function asRouter(record: ModelRecord, param: string): ModelRecord<RouterSpec> {
  const { spec } = record
  if (spec.kind === 'router') return { ...record, spec }
  const message = `${quote(spec.id)} is of the kind ${spec.kind}, not a router. Make one with \`rostrum models add auto --models ID ID\`.`
  throw new ApiError(422, 'not_a_router', message, param)
}
