import { z } from 'zod'
import { LIMITS } from '../../../core/limits.ts'
import { measurePrompt } from '../../../models/tokens.ts'
import { route } from '../../http/route.ts'
import { PROXY_HEADERS, proxyContext } from '../context.ts'
import { messagesErrors } from './errors.ts'
import { readRequest } from './request.ts'
import { countTokensSchema } from './schema.ts'

const countSchema = z.looseObject({
  input_tokens: z.number(),
  estimated: z.literal(true).optional().describe("Four bytes a token, since the model's server gave no count."),
})

export const countTokensRoute = route({
  method: 'post',
  path: '/v1/messages/count_tokens',
  summary: "Count a Messages request's input tokens. It costs nothing, and leaves no row in the ledger",
  scopes: ['chat'],
  headers: PROXY_HEADERS,
  body: countTokensSchema,
  maxBodyBytes: LIMITS.uploadBytes,
  response: countSchema,
  errorFormat: messagesErrors,
  async handle(input) {
    const request = readRequest(input.body, input.c.req.raw.headers)
    const context = proxyContext(input, request)
    const model = await context.host.resolve(input.body.model)
    const counted = await model.countTokens?.(request, context)
    if (counted) return { ...counted, input_tokens: Number(counted.input_tokens) }
    return { input_tokens: measurePrompt(request).likely, estimated: true as const }
  },
})
