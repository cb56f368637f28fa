import { z } from 'zod'
import { routingFields } from '../../core/chat-request.ts'
import { ApiError, quote } from '../../core/errors.ts'
import { fieldsOf } from '../../core/json.ts'
import { LIMITS } from '../../core/limits.ts'
import { route } from '../http/route.ts'
import { PROXY_HEADERS, proxyContext, unlessHungUp } from './context.ts'
import { usageOf } from './usage.ts'

const tokens = z.array(z.int()).min(1)

const requestSchema = z
  .looseObject({
    ...routingFields,
    input: z.union([z.string(), z.array(z.string()).min(1).max(2048), tokens, z.array(tokens).min(1).max(2048)]),
  })
  .meta({ id: 'EmbeddingsRequest', description: "OpenAI's request. Other fields go upstream as they are." })

export const embeddingsRoute = route({
  method: 'post',
  path: '/v1/embeddings',
  summary: 'Embeddings from an endpoint or a device, metered like any other call',
  scopes: ['chat'],
  headers: PROXY_HEADERS,
  body: requestSchema,
  maxBodyBytes: LIMITS.uploadBytes,
  response: z
    .looseObject({ model: z.string(), usage: z.looseObject({ cost: z.number().nullable() }) })
    .meta({ id: 'Embeddings' }),
  async handle(input) {
    const { model: id, preferences: _preferences, constraints: _constraints, ...request } = input.body
    const context = proxyContext(input, request)
    const model = await context.host.resolve(id)
    if (!model.embed) {
      const message = `${quote(id)} is no endpoint or device, and vectors of different models do not compare. Name one model.`
      throw new ApiError(422, 'no_embeddings', message, 'model')
    }
    const reply = await unlessHungUp(model.embed(request, context), context)
    return { ...reply, model: id, usage: { ...fieldsOf(reply.usage), cost: usageOf(context.meter.calls).cost } }
  },
})
