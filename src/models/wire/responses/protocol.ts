import { dropRefusedParam } from '../adapt.ts'
import { readDecodedReply } from '../decoded-reply.ts'
import type { WireProtocol } from '../protocol.ts'
import { responsesDecoding } from './reply.ts'
import { buildBody } from './request.ts'

/** OpenAI's Responses. */
export const responses: WireProtocol = {
  route: 'responses',
  buildBody,
  readReply: (response, request, options) => readDecodedReply(responsesDecoding, response, request, options),
  adaptationFor: dropRefusedParam,
}
