import { z } from 'zod'
import { createContext } from '../durable/context.ts'
import { ApiError } from '../errors.ts'
import { LIMITS } from '../limits.ts'
import type { CallContext, ChatRequest } from '../models/model.ts'
import { constraintsSchema, preferencesSchema, tighten } from '../scoring/preferences.ts'
import { chatRequestSchema } from './chat-request.ts'
import { createChatStream } from './chat-stream.ts'
import { type Completion, toCompletion } from './completion.ts'
import { hasBudget } from './evaluations/planning.ts'
import { requireModels } from './framework/caller.ts'
import { asApiError, errorBody } from './framework/failure.ts'
import { parse, parseJson } from './framework/parse.ts'
import { route } from './framework/route.ts'
import { refuseModelChoices } from './model-choices.ts'

const PREFERENCES = 'x-rostrum-preferences'
const CONSTRAINTS = 'x-rostrum-constraints'

const HUNG_UP = new ApiError(499, 'client_closed', 'The client hung up before the reply was complete.')

const completionSchema = z
  .looseObject({
    id: z.string(),
    created: z.int(),
    model: z.string().describe('The id of the model that answered.'),
    choices: z.array(z.looseObject({ index: z.int(), message: z.looseObject({}), finish_reason: z.string() })),
    usage: z.looseObject({ cost: z.number().nullable().describe("The whole request's cost in USD.") }),
  })
  .meta({ id: 'ChatCompletion' })

function fromHeader<Schema extends z.ZodType>(
  headers: Headers,
  name: string,
  schema: Schema,
): z.output<Schema> | undefined {
  const text = headers.get(name)
  if (!text) return undefined
  const where = `The header ${name}`
  // A preset's name is taken without its quotes too.
  return parse(schema, /^[a-z]+$/.test(text) ? text : parseJson(text, where), where)
}

const complete = route({
  method: 'post',
  path: '/v1/chat/completions',
  summary: 'A chat completion from a model of any kind, streamed or not',
  scopes: ['chat'],
  headers: { [PREFERENCES]: "The body's `preferences`, as JSON.", [CONSTRAINTS]: "The body's `constraints`, as JSON." },
  body: chatRequestSchema,
  maxBodyBytes: LIMITS.uploadBytes,
  response: completionSchema,
  produces: ['text/event-stream'],
  async handle({ c, env, caller, body: { model, stream, preferences, constraints, ...request } }) {
    requireModels(caller, [model])
    refuseModelChoices(caller, request)
    const { headers, signal } = c.req.raw
    const requestId = c.get('requestId')
    const envelope = { id: `chatcmpl-${requestId}`, created: Math.floor(Date.now() / 1000) }
    // A stream's reader can go away without the request's own signal saying so.
    const unread = stream ? new AbortController() : undefined
    const hungUp = unread ? AbortSignal.any([signal, unread.signal]) : signal

    async function answer(onDelta?: CallContext['onDelta']): Promise<Completion> {
      const context = createContext(env, {
        payer: { request: requestId, key: caller.key?.id },
        reserves: hasBudget(caller),
        interactive: true,
        signal: hungUp,
        preferences: preferences ?? fromHeader(headers, PREFERENCES, preferencesSchema),
        constraints: tighten(constraints ?? undefined, fromHeader(headers, CONSTRAINTS, constraintsSchema)),
        onDelta,
      })
      const reply = await (await context.host.resolve(model)).complete(request as ChatRequest, context)
      return toCompletion(envelope, reply, context.meter.calls)
    }

    const events = unread && createChatStream(envelope, () => unread.abort())
    const answered = answer(events?.delta).catch((error: unknown) => Promise.reject(hungUp.aborted ? HUNG_UP : error))
    const ended = answered.then(
      (completion) => events?.finish(completion, request.stream_options?.include_usage === true),
      (error: unknown) => events?.begun && events.fail(errorBody(asApiError(error, requestId))),
    )
    // A hang-up would end the Worker's work at once, and the call has yet to be billed.
    c.executionCtx.waitUntil(ended)
    return events
      ? Promise.race([events.response, answered.then(() => events.response)])
      : Response.json(await answered)
  },
})

export const chatRoutes = [complete]
