// OpenAI's Responses, as the proxy's clients speak it.
import type { ProxyProtocol } from '../protocol.ts'
import { responsesErrors } from './errors.ts'
import { resolveInput } from './history.ts'
import { readRequest } from './request.ts'
import { type ResponsesBody, responseSchema, responsesRequestSchema } from './schema.ts'
import { createWriter } from './writer.ts'

export const responsesProxy: ProxyProtocol<ResponsesBody> = {
  path: '/v1/responses',
  summary: "A response from a model of any kind, in OpenAI's Responses protocol, streamed or not",
  requestSchema: responsesRequestSchema,
  responseSchema,
  errorFormat: responsesErrors,
  async open(body, client) {
    const input = await resolveInput(body, client.history)
    const { request, toolset } = readRequest(body, input, client.headers)
    return { request, writer: createWriter(client, body, input.own, toolset) }
  },
}
