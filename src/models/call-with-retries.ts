import { messageOf } from '../core/errors.ts'
import { log } from '../core/log.ts'
import { sleep } from '../core/retry.ts'
import { saveAdaptations } from '../store/models.ts'
import { attempt, type PreparedRequest, type Send } from './attempt.ts'
import { type LeafRecord, modelErrorOf } from './error-messages.ts'
import type { CallContext, Delta } from './model.ts'
import type { CapName } from './params.ts'
import { BATCH_RETRIES, INTERACTIVE_RETRIES, isWaiting, waitBeforeRetry } from './retry-policy.ts'
import type { Failure } from './wire/failure.ts'
import type { Adaptations, ParsedReply, WireProtocol } from './wire/protocol.ts'

/** Callers choose the names of unknown parameters, so what is remembered of them needs an end. */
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

/** Ollama ignores `max_completion_tokens` without a word, so a cap that has to hold goes by the older name. */
function capNameFor({ spec }: LeafRecord, { request, limited }: PreparedRequest): CapName {
  const mustHold = spec.local || limited
  return request.max_completion_tokens && !mustHold ? 'max_completion_tokens' : 'max_tokens'
}

async function remember(record: LeafRecord, learnt: Adaptations, { host }: CallContext): Promise<void> {
  const adaptations = { ...record.adaptations, ...learnt }
  const isNew = Object.entries(learnt).some(([name, change]) => record.adaptations[name] !== change)
  if (!isNew || Object.keys(adaptations).length > MAX_ADAPTATIONS) return
  record.adaptations = adaptations
  // The reply is paid for, and must not be lost over what can be learnt again.
  await saveAdaptations(host.store, record.spec.id, adaptations).catch((error: unknown) => {
    log('warn', 'adaptations_unsaved', { model: record.spec.id, error: messageOf(error) })
  })
}

/** Attempts a request until it is answered: adapted where the server refuses its form, and repeated where it fails. */
export async function callWithRetries(
  record: LeafRecord,
  transport: Transport,
  order: PreparedRequest,
  context: CallContext,
): Promise<ParsedReply> {
  const { id, model = id } = record.spec
  const { cap, onDelta } = order
  const capName = transport.capName ?? capNameFor(record, order)
  const patience = context.interactive ? INTERACTIVE_RETRIES : BATCH_RETRIES
  const startedAt = Date.now()
  const learnt: Adaptations = {}
  const taught = record.adaptations
  let failures = 0
  let gatewayTimeouts = 0
  let failedAt = startedAt
  let streamed = false
  function forward(delta: Delta): void {
    streamed = true
    onDelta?.(delta)
  }

  for (;;) {
    const adaptations = { ...taught, ...learnt }
    const address = transport.address(adaptations)
    const { body, repairs } = order.protocol.buildBody(order.request, {
      model,
      stream: Boolean(onDelta),
      cap,
      capName,
      adaptations,
    })
    if (adaptations.baseUrl) repairs.add('added_v1')
    const text = JSON.stringify(body)
    const send: Send = (signal) => transport.send(text, adaptations, context, signal)
    const reading = await attempt(send, { ...order, onDelta: onDelta && forward }, repairs, context)
    const { failure } = reading
    if (!failure || reading.choices.length > 0) {
      answered.add(`${id} ${address}`)
      await remember(record, learnt, context)
      return reading
    }
    context.signal.throwIfAborted()
    // What a client has been sent cannot be taken back.
    if (streamed) throw modelErrorOf(failure, record, { address, cap })

    const known = answered.has(`${id} ${address}`)
    const change =
      (known ? undefined : transport.reroute?.(failure)) ?? order.protocol.adaptationFor(failure, body, order.request)
    if (change && Object.keys(change).some((name) => !Object.hasOwn(adaptations, name))) {
      Object.assign(learnt, change)
      continue
    }
    if (!isWaiting(failure)) {
      failures++
      failedAt = Date.now()
    }
    if (failure.kind === 'gateway_timeout') gatewayTimeouts++
    const progress = {
      failures,
      gatewayTimeouts,
      elapsedMs: Date.now() - startedAt,
      waitedMs: Date.now() - failedAt,
      known,
    }
    const wait = waitBeforeRetry(failure, progress, patience)
    if (wait === undefined) throw modelErrorOf(failure, record, { address, cap })
    await sleep(wait, context.signal)
  }
}
