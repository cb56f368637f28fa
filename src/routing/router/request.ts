import type { z } from 'zod'
import { chatRequestSchema } from '../../core/chat-request.ts'
import type { ChatRequest } from '../../models/model.ts'
import type { ModelRecord, RouterSpec } from '../../models/spec.ts'
import { requireKind } from '../kinds.ts'

export const conversationFields = {
  messages: chatRequestSchema.shape.messages.optional(),
  tools: chatRequestSchema.shape.tools,
}

type ConversationFields = z.infer<z.ZodObject<typeof conversationFields>>

/** The request that a router would get for this conversation, or for one that is only this prompt. */
export function requestOf({ messages, tools }: ConversationFields, prompt?: string): ChatRequest {
  return { messages: messages ?? [{ role: 'user', content: prompt }], ...(tools && { tools }) } as ChatRequest
}

export function asRouter(record: ModelRecord, param: string): ModelRecord<RouterSpec> {
  const remedy = 'Make one with `rostrum models add auto --models ID ID`.'
  return { ...record, spec: requireKind(record.spec, 'router', param, remedy) }
}
