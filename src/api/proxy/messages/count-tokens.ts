import { z } from 'zod'
import { measurePrompt } from '../../../models/tokens.ts'
import { route } from '../../http/route.ts'
import { openAccess, PROXIED } from '../access.ts'
import { messagesErrors } from './errors.ts'
import { readRequest } from './request.ts'
import { countTokensSchema } from './schema.ts'

const countSchema = z.looseObject({
  input_tokens: z.number(),
  estimated: z.literal(true).optional().describe("Four bytes a token, since the model's server gave no count."),
})

export const countTokensRoute = route({
  ...PROXIED,
  path: '/v1/messages/count_tokens',
  summary: "Count a Messages request's input tokens. It costs nothing, and leaves no row in the ledger",
  body: countTokensSchema,
  response: countSchema,
  errorFormat: messagesErrors,
  async handle(input) {
    const request = readRequest(input.body, input.c.req.raw.headers)
    const counted = await (await openAccess(input, request)).countTokens(request)
    if (counted) return { ...counted, input_tokens: Number(counted.input_tokens) }
    return { input_tokens: measurePrompt(request).likely, estimated: true as const }
  },
})
