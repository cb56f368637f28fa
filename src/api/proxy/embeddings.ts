import { z } from 'zod'
import { routingFields } from '../../core/chat-request.ts'
import { fieldsOf } from '../../core/json.ts'
import { route } from '../http/route.ts'
import { openAccess, PROXIED, unlessHungUp } from './access.ts'
import { usageOf } from './usage.ts'

const tokens = z.array(z.int()).min(1)

const requestSchema = z
  .looseObject({
    ...routingFields,
    input: z.union([z.string(), z.array(z.string()).min(1).max(2048), tokens, z.array(tokens).min(1).max(2048)]),
  })
  .meta({ id: 'EmbeddingsRequest', description: "OpenAI's request. Other fields go upstream as they are." })

export const embeddingsRoute = route({
  ...PROXIED,
  path: '/v1/embeddings',
  summary: 'Embeddings from an endpoint or a device, metered like any other call',
  body: requestSchema,
  response: z
    .looseObject({ model: z.string(), usage: z.looseObject({ cost: z.number().nullable() }) })
    .meta({ id: 'Embeddings' }),
  async handle(input) {
    const { model: id, preferences: _preferences, constraints: _constraints, ...request } = input.body
    const access = await openAccess(input, request)
    const reply = await unlessHungUp(access.embed(request), access)
    return { ...reply, model: id, usage: { ...fieldsOf(reply.usage), cost: usageOf(access.calls()).cost } }
  },
})
