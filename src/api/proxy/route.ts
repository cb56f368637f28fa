import type { z } from 'zod'
import { ApiError, quote } from '../../core/errors.ts'
import type { Fields } from '../../core/json.ts'
import { LIMITS } from '../../core/limits.ts'
import { combineConstraints, constraintsSchema, preferencesSchema } from '../../core/preferences.ts'
import { parse, parseJson } from '../../core/validation.ts'
import { type Caller, hasBudget, requireModels } from '../../ledger/keys.ts'
import { fieldThatChoosesModel } from '../../models/extras.ts'
import { createContext } from '../../routing/context.ts'
import { asApiError } from '../http/errors.ts'
import { createEventStream } from '../http/event-stream.ts'
import { type Route, type RouteInput, route } from '../http/route.ts'
import { chatCompletionsProxy } from './chat-completions.ts'
import type { ProxyProtocol } from './protocol.ts'

const PREFERENCES = 'x-rostrum-preferences'
const CONSTRAINTS = 'x-rostrum-constraints'

const HUNG_UP = new ApiError(499, 'client_closed', 'The client hung up before the reply was complete.')

function fromHeader<Value>(headers: Headers, name: string, schema: z.ZodType<Value>): Value | undefined {
  const text = headers.get(name)
  if (!text) return undefined
  const where = `The header ${name}`
  // A preset's name is taken without its quotes too.
  return parse(schema, /^[a-z]+$/.test(text) ? text : parseJson(text, where), where)
}

/** Refuses, from a key that lists its models, a field that has a gateway upstream choose another. */
function refuseModelChoices({ key }: Caller, request: Fields): void {
  const field = key?.models && fieldThatChoosesModel(request)
  if (!field) return
  const message =
    `This key may use only the models that it lists, and ${quote(field)} lets the provider choose another. ` +
    'Drop it, and name a router to fall back.'
  throw new ApiError(403, 'model_not_allowed', message, field)
}

async function proxy<Body>(protocol: ProxyProtocol<Body>, input: RouteInput<string, unknown, Body>): Promise<Response> {
  const { c, services, caller, body } = input
  const { model, request, stream, preferences, constraints } = protocol.readRequest(body)
  requireModels(caller, [model])
  refuseModelChoices(caller, request)

  const { headers } = c.req.raw
  const requestId = c.get('requestId')
  const writer = protocol.createWriter(requestId, body)
  const events = stream ? createEventStream() : undefined
  const signal = events ? AbortSignal.any([c.req.raw.signal, events.signal]) : c.req.raw.signal
  const context = createContext(services, {
    payer: { request: requestId, key: caller.key?.id, requestedModel: model },
    reserves: hasBudget(caller),
    interactive: true,
    signal,
    preferences: preferences ?? fromHeader(headers, PREFERENCES, preferencesSchema),
    constraints: combineConstraints(constraints, fromHeader(headers, CONSTRAINTS, constraintsSchema)),
    onDelta: events && ((delta, by) => events.write(writer.delta(delta, by))),
  })

  const answered = context.host
    .resolve(model)
    .then((found) => found.complete(request, context))
    .catch((error: unknown) => Promise.reject(signal.aborted ? HUNG_UP : error))
  const ended = answered.then(
    (reply) => events?.close(writer.end(reply, context.meter.calls)),
    (error: unknown) => events?.begun && events.close(writer.error(asApiError(error, requestId))),
  )
  // A hang-up would end the Worker's work at once, and the call has yet to be billed.
  c.executionCtx.waitUntil(ended)
  if (!events) return Response.json(writer.whole(await answered, context.meter.calls))
  return Promise.race([events.response, answered.then(() => events.response)])
}

function proxyRoute<Body>(protocol: ProxyProtocol<Body>): Route {
  return route({
    method: 'post',
    path: protocol.path,
    summary: protocol.summary,
    scopes: ['chat'],
    headers: {
      [PREFERENCES]: "The body's `preferences`, as JSON.",
      [CONSTRAINTS]: "The body's `constraints`, as JSON.",
    },
    body: protocol.requestSchema,
    maxBodyBytes: LIMITS.uploadBytes,
    response: protocol.responseSchema,
    produces: ['text/event-stream'],
    handle: (input) => proxy(protocol, input),
  })
}

export const proxyRoutes = [proxyRoute(chatCompletionsProxy)]
