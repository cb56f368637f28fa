// Anthropic's Messages, as the proxy's clients speak it.
import type { ProxyProtocol } from '../protocol.ts'
import { messagesErrors } from './errors.ts'
import { readRequest } from './request.ts'
import { type MessagesBody, messageSchema, messagesRequestSchema } from './schema.ts'
import { openThread } from './thread.ts'
import { createWriter } from './writer.ts'

export const messagesProxy: ProxyProtocol<MessagesBody> = {
  path: '/v1/messages',
  summary: "A message from a model of any kind, in Anthropic's protocol, streamed or not",
  requestSchema: messagesRequestSchema,
  responseSchema: messageSchema,
  errorFormat: messagesErrors,
  async open(sent, { requestId, headers, history }) {
    const thread = await openThread(sent, history)
    return { request: readRequest(thread.body, headers), writer: createWriter(requestId, thread) }
  },
}
