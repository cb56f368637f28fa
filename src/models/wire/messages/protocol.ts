import { readDecodedReply } from '../decoded-reply.ts'
import type { WireProtocol } from '../protocol.ts'
import { messagesDecoding } from './reply.ts'
import { adaptationFor, buildBody } from './request.ts'

/** Anthropic's Messages. */
export const messages: WireProtocol = {
  route: 'messages',
  buildBody,
  readReply: (response, request, options) => readDecodedReply(messagesDecoding, response, request, options),
  adaptationFor,
}
