import { messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import { sleep } from '../core/retry.ts'
import { saveAdaptations } from '../store/models.ts'
import { attempt, type PreparedRequest, type Send } from './attempt.ts'
import { modelErrorOf } from './error-messages.ts'
import type { CallContext, Delta } from './model.ts'
import type { CapName } from './params.ts'
import { BATCH_RETRIES, INTERACTIVE_RETRIES, isWaiting, waitBeforeRetry } from './retry-policy.ts'
import type { LeafRecord } from './spec.ts'
import type { Failure } from './wire/failure.ts'
import type { Adaptations, ParsedReply, WireProtocol } from './wire/protocol.ts'

/** Callers can invent parameter names, so the number of stored adaptations needs a limit. */
const MAX_ADAPTATIONS = 64

/** How requests reach a model's server. */
export interface Transport {
  protocol: WireProtocol
  /** Where requests go, fit for an error message. */
  address(adaptations: Adaptations): string
  send(body: string, adaptations: Adaptations, context: CallContext, signal: AbortSignal): Promise<Response>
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

async function rememberAdaptations(record: LeafRecord, learned: Adaptations, { host }: CallContext): Promise<void> {
  const adaptations = { ...record.adaptations, ...learned }
  const isNew = Object.entries(learned).some(([name, change]) => record.adaptations[name] !== change)
  if (!isNew || Object.keys(adaptations).length > MAX_ADAPTATIONS) return
  record.adaptations = adaptations
  // A failed save must not lose the paid reply. The adaptation can be learned again.
  await saveAdaptations(host.store, record.spec.id, adaptations).catch((error: unknown) => {
    log('warn', 'adaptations_unsaved', { model: record.spec.id, error: messageOf(error) })
  })
}

/** Attempts a request until it is answered: adapted where the server refuses its form, and repeated where it fails. */
export async function callWithRetries(
  record: LeafRecord,
  transport: Transport,
  prepared: PreparedRequest,
  context: CallContext,
): Promise<ParsedReply> {
  const { id, model = id } = record.spec
  const { protocol, request, cap, onDelta } = prepared
  const capName = transport.capName ?? capNameFor(record, prepared)
  const stream = onDelta !== undefined
  const policy = context.interactive ? INTERACTIVE_RETRIES : BATCH_RETRIES
  const startedAt = Date.now()
  const learned: Adaptations = {}
  const stored = record.adaptations
  let failures = 0
  let gatewayTimeouts = 0
  let failedAt = startedAt
  let streamed = false
  function forward(delta: Delta): void {
    streamed = true
    onDelta?.(delta)
  }

  for (;;) {
    const adaptations = { ...stored, ...learned }
    const address = transport.address(adaptations)
    const { body, repairs } = protocol.buildBody(request, { model, stream, cap, capName, adaptations })
    if (adaptations.baseUrl) repairs.add('added_v1')
    const text = JSON.stringify(body)
    const send: Send = (signal) => transport.send(text, adaptations, context, signal)
    const parsed = await attempt(send, { ...prepared, onDelta: onDelta && forward }, repairs, context)
    const { failure } = parsed
    if (!failure || parsed.choices.length > 0) {
      answered.add(`${id} ${address}`)
      await rememberAdaptations(record, learned, context)
      return parsed
    }
    context.signal.throwIfAborted()
    // No retry once the client has received part of a stream.
    if (streamed) throw modelErrorOf(failure, record, address, cap)

    const known = answered.has(`${id} ${address}`)
    const change = (known ? undefined : transport.reroute?.(failure)) ?? protocol.adaptationFor(failure, body, request)
    if (change && Object.keys(change).some((name) => !Object.hasOwn(adaptations, name))) {
      Object.assign(learned, change)
      continue
    }
    if (!isWaiting(failure)) {
      failures++
      failedAt = Date.now()
    }
    if (failure.kind === 'gateway_timeout') gatewayTimeouts++
    const times = { elapsedMs: Date.now() - startedAt, waitedMs: Date.now() - failedAt }
    const wait = waitBeforeRetry(failure, { failures, gatewayTimeouts, known, ...times }, policy)
    if (wait === undefined) throw modelErrorOf(failure, record, address, cap)
    await sleep(wait, context.signal)
  }
}
