import type { ModelError } from '../core/errors.ts'
import { hashText } from '../core/hash.ts'
import { sleep } from '../core/retry.ts'
import { hasCalls } from '../store/models.ts'
import { createLearner } from './adaptations.ts'
import { attempt, type Exchange, type PreparedRequest, unreachable } from './attempt.ts'
import { modelErrorOf } from './error-messages.ts'
import type { CallContext, Delta } from './model.ts'
import type { CapName } from './params.ts'
import { protocolChange, protocolOf, WIRE_PROTOCOLS } from './protocols.ts'
import { BATCH_RETRIES, INTERACTIVE_RETRIES, isWaiting, waitBeforeRetry } from './retry-policy.ts'
import { baseUrlOf, type LeafRecord, upstreamNameOf } from './spec.ts'
import { DROPPED } from './wire/adapt.ts'
import type { Failure } from './wire/failure.ts'
import { requireTranslatable } from './wire/original.ts'
import { type Adaptations, isAnswered, type ModelOptions, type ParsedReply } from './wire/protocol.ts'
import type { RouteName, UpstreamRequest } from './wire/routes.ts'

/** How requests reach a model's server. */
export interface Transport {
  /** Where requests go, fit for an error message. */
  address(route: RouteName, adaptations: Adaptations): string
  send(request: UpstreamRequest, adaptations: Adaptations, context: CallContext, signal: AbortSignal): Promise<Response>
  /** Another address to try after a failure. */
  reroute?(failure: Failure): Adaptations | undefined
  /** The name that this server wants for the output cap, where that is known beforehand. */
  capName?: CapName | undefined
}

/** The servers that have answered since this isolate started. */
const answered = new Set<string>()

/** Ollama silently ignores `max_completion_tokens`, so a cap that has to hold is sent as `max_tokens`. */
function capNameFor({ spec }: LeafRecord, { request, limited }: PreparedRequest): CapName {
  const mustHold = spec.local || limited
  return request.max_completion_tokens && !mustHold ? 'max_completion_tokens' : 'max_tokens'
}

export function bodyOptionsOf({ spec }: LeafRecord, { interactive = false }: CallContext): ModelOptions {
  const model = upstreamNameOf(spec)
  return { id: spec.id, model, owner: hashText(`${baseUrlOf(spec) ?? spec.id} ${model}`).toString(36), interactive }
}

const NO_OWN_STREAM = { batch_stream: DROPPED }

/** Evaluations and jobs stream too, since a gateway ends a silent request. They do not where that would lose the usage. */
function shouldStream({ onDelta, protocol }: PreparedRequest, adaptations: Adaptations, context: CallContext): boolean {
  if (context.interactive || protocol) return onDelta !== undefined
  return !adaptations.batch_stream && !adaptations.stream_options && !adaptations.stream
}

/** Old versions of llama.cpp say so with a 500. */
function refusesStream({ kind, serverMessage }: Failure): boolean {
  return /\bstream(ing)?\b/i.test(serverMessage) && (kind === 'request' || /cannot use/i.test(serverMessage))
}

/** The ledger remembers what an isolate that has just started cannot. */
async function hasEverAnswered(id: string, { meter, host }: CallContext): Promise<boolean> {
  return meter.calls.some(({ model }) => model === id) || hasCalls(host.store, id).catch(() => true)
}

/** Attempts a request until it is answered: adapted where the server refuses its form, and repeated where it fails. */
export async function callWithRetries(
  record: LeafRecord,
  transport: Transport,
  prepared: PreparedRequest,
  context: CallContext,
): Promise<ParsedReply> {
  const { spec } = record
  const { request, cap, onDelta } = prepared
  const options = { ...bodyOptionsOf(record, context), cap, capName: transport.capName ?? capNameFor(record, prepared) }
  const policy = context.interactive ? INTERACTIVE_RETRIES : BATCH_RETRIES
  const startedAt = Date.now()
  const learner = createLearner(record)
  let failures = 0
  let gatewayTimeouts = 0
  let failedAt = startedAt
  let streamed = false
  let answeredBefore: boolean | undefined
  function forward(delta: Delta): void {
    streamed = true
    onDelta?.(delta)
  }

  for (;;) {
    const adaptations = learner.current()
    const name = protocolOf(spec, adaptations, request)
    const protocol = prepared.protocol ?? WIRE_PROTOCOLS[name]
    const { route } = protocol
    const address = transport.address(route, adaptations)
    const stream = shouldStream(prepared, adaptations, context)
    requireTranslatable(request, name, spec.id)
    const { body, headers = {}, repairs } = protocol.buildBody(request, { ...options, stream, adaptations })
    if (adaptations.baseUrl) repairs.add('added_v1')
    if (route === 'responses' && adaptations.protocol === route && !spec.protocol) repairs.add('moved_to_responses')
    const upstream = { route, body: JSON.stringify(body), headers }
    const exchange: Exchange = async (signal, listeners) => {
      const response = await transport.send(upstream, adaptations, context, signal).catch(unreachable)
      return response instanceof Response
        ? protocol.readReply(response, request, { ...listeners, owner: options.owner })
        : response
    }
    const parsed = await attempt(exchange, { ...prepared, onDelta: onDelta && forward }, repairs, context)
    const { failure } = parsed
    const isOwnStream = stream && !onDelta
    if (!failure || isAnswered(parsed)) {
      answered.add(`${spec.id} ${address}`)
      if (isOwnStream && !failure && !parsed.usage) learner.learn([NO_OWN_STREAM])
      await learner.remember(context.host.store)
      return parsed
    }
    context.signal.throwIfAborted()
    const giveUp = (): ModelError => modelErrorOf(failure, record, { route, address, cap })
    // No retry once the client has received part of a stream.
    if (streamed) throw giveUp()

    const isAddressKnown = answered.has(`${spec.id} ${address}`)
    const changes = [
      isAddressKnown ? undefined : transport.reroute?.(failure),
      name === route && !(isAddressKnown && failure.kind === 'address')
        ? protocolChange(spec, failure, name)
        : undefined,
      isOwnStream && refusesStream(failure) ? NO_OWN_STREAM : undefined,
      protocol.adaptationFor(failure, body, request),
    ]
    if (learner.learn(changes, failure)) continue
    if (!isWaiting(failure)) {
      failures++
      failedAt = Date.now()
    }
    if (failure.kind === 'gateway_timeout') gatewayTimeouts++
    if (failure.kind === 'unreachable' && !isAddressKnown) answeredBefore ??= await hasEverAnswered(spec.id, context)
    const known = isAddressKnown || answeredBefore === true
    const times = { elapsedMs: Date.now() - startedAt, waitedMs: Date.now() - failedAt }
    const wait = waitBeforeRetry(failure, { failures, gatewayTimeouts, known, ...times }, policy)
    if (wait === undefined) throw giveUp()
    await sleep(wait, context.signal)
  }
}
