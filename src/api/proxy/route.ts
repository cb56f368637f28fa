import type { Decision } from '../../core/episode-result.ts'
import { asApiError } from '../http/errors.ts'
import { createEventStream } from '../http/event-stream.ts'
import { type Route, type RouteInput, route } from '../http/route.ts'
import { openAccess, PROXIED, unlessHungUp } from './access.ts'
import { chatCompletionsProxy } from './chat-completions.ts'
import { withDecisions } from './decision-headers.ts'
import { embeddingsRoute } from './embeddings.ts'
import { countTokensRoute } from './messages/count-tokens.ts'
import { messagesProxy } from './messages/protocol.ts'
import type { ProxiedBody, ProxyProtocol } from './protocol.ts'
import { responsesProxy } from './responses/protocol.ts'

async function proxy<Body extends ProxiedBody>(
  protocol: ProxyProtocol<Body>,
  input: RouteInput<string, unknown, Body>,
): Promise<Response> {
  const { c, services, caller, episode, body } = input
  const { headers, signal } = c.req.raw
  const requestId = c.get('requestId')
  const { request, writer } = await protocol.open(body, {
    requestId,
    headers,
    history: services.history(episode?.evaluation ?? caller.key?.id),
  })
  const events = body.stream ? createEventStream() : undefined
  const decisions: Decision[] = []
  const access = await openAccess(input, request, {
    explain: (decision) => decisions.push(decision),
    ...(events && {
      signal: AbortSignal.any([signal, events.signal]),
      onDelta: (delta, by) => events.write(writer.delta(delta, by)),
    }),
  })

  const answered = unlessHungUp(access.complete(request), access)
  if (!events) return withDecisions(Response.json(await writer.whole(await answered, access.calls())), decisions)

  if (writer.keepAlive) events.keepAlive(writer.keepAlive)
  const written = answered.then((reply) => writer.end(reply, access.calls()))
  const ended = written.then(events.close, (error: unknown) =>
    events.close(events.begun ? writer.error(asApiError(error, requestId)) : ''),
  )
  // The handler returns at the first event, and the call has yet to be billed.
  c.executionCtx.waitUntil(ended)
  return withDecisions(await Promise.race([events.response, written.then(() => events.response)]), decisions)
}

function proxyRoute<Body extends ProxiedBody>(protocol: ProxyProtocol<Body>): Route {
  return route({
    ...PROXIED,
    path: protocol.path,
    summary: protocol.summary,
    body: protocol.requestSchema,
    response: protocol.responseSchema,
    produces: ['text/event-stream'],
    errorFormat: protocol.errorFormat,
    handle: (input) => proxy(protocol, input),
  })
}

export const proxyRoutes = [
  ...[proxyRoute(chatCompletionsProxy), proxyRoute(responsesProxy), proxyRoute(messagesProxy)],
  // Clients disagree on whether ANTHROPIC_BASE_URL holds the /v1.
  proxyRoute({ ...messagesProxy, path: '/messages' }),
  ...[countTokensRoute, embeddingsRoute],
]
