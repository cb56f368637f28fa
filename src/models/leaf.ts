// A model that is a real server: what endpoints and devices share, which is all but the way there.
import { messageOf } from '../errors.ts'
import { log } from '../log.ts'
import { saveAdaptations } from '../store/models.ts'
import { errorOf } from './advice.ts'
import { attempt, type Order } from './attempt.ts'
import {
  type CallContext,
  type ChatRequest,
  ConstraintError,
  DEFAULT_OUTPUT_CAP,
  type Model,
  type Reply,
} from './model.ts'
import { ceilingOf, tariffOf } from './prices.ts'
import { BRISK, isWaiting, PATIENT, sleep, waitBeforeRetry } from './retry.ts'
import type { DeviceSpec, EndpointSpec, ModelRecord } from './spec.ts'
import { measurePrompt } from './tokens.ts'
import { warningsOf } from './warnings.ts'
import { adaptationFor } from './wire/adapt.ts'
import type { Failure } from './wire/failure.ts'
import type { Reading } from './wire/read.ts'
import { type Adaptations, buildBody, type CapName, outputCapOf } from './wire/request.ts'

const TIMEOUT_SECONDS = 600
const LOCAL_TIMEOUT_SECONDS = 3600

/** Callers choose the names of unknown parameters, so what is remembered of them needs an end. */
const MOST_ADAPTATIONS = 64

type LeafRecord = ModelRecord<EndpointSpec | DeviceSpec>

/** The way to a model's server. */
export interface Transport {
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

async function prepare({ spec }: LeafRecord, asked: ChatRequest, context: CallContext): Promise<Order> {
  const request = { ...spec.params, ...asked }
  const capped = context.meter.capped || context.constraints.maxCostUsd !== undefined
  const cap = outputCapOf(asked) ?? outputCapOf(spec.params) ?? (capped ? DEFAULT_OUTPUT_CAP : undefined)
  const prompt = measurePrompt(request)
  const tariff = await tariffOf(spec)
  const worstCase = tariff && ceilingOf(tariff, request, prompt.most, cap)
  const timeoutMs = 1000 * (spec.timeoutSeconds ?? (spec.local ? LOCAL_TIMEOUT_SECONDS : TIMEOUT_SECONDS))
  const onDelta: Order['onDelta'] = context.onDelta && ((delta) => context.onDelta?.(delta, spec.id))
  return { model: spec.id, request, prompt, cap, tariff, worstCase, timeoutMs, onDelta }
}

/** Ollama ignores `max_completion_tokens` without a word, so a cap that has to hold goes by the older name. */
function capNameFor({ spec }: LeafRecord, { request }: Order, { meter, constraints }: CallContext): CapName {
  const mustHold = spec.local || meter.capped || constraints.maxCostUsd !== undefined
  return request.max_completion_tokens && !mustHold ? 'max_completion_tokens' : 'max_tokens'
}

async function remember(record: LeafRecord, learnt: Adaptations, { host }: CallContext): Promise<void> {
  const adaptations = { ...record.adaptations, ...learnt }
  const isNew = Object.entries(learnt).some(([name, change]) => record.adaptations[name] !== change)
  if (!isNew || Object.keys(adaptations).length > MOST_ADAPTATIONS) return
  record.adaptations = adaptations
  // The reply is paid for, and must not be lost over what can be learnt again.
  await saveAdaptations(host.store, record.spec.id, adaptations).catch((error: unknown) => {
    log('warn', 'adaptations_unsaved', { model: record.spec.id, error: messageOf(error) })
  })
}

/** Attempts a request until it is answered: adapted where the server refuses its form, and repeated where it fails. */
async function persist(record: LeafRecord, transport: Transport, order: Order, context: CallContext): Promise<Reading> {
  const { id, model = id } = record.spec
  const { cap, onDelta } = order
  const capName = transport.capName ?? capNameFor(record, order, context)
  const patience = context.interactive ? BRISK : PATIENT
  const startedAt = Date.now()
  const learnt: Adaptations = {}
  const taught = record.adaptations
  let failures = 0
  let streamed = false
  const watched: Order = {
    ...order,
    onDelta:
      onDelta &&
      ((delta) => {
        streamed = true
        onDelta(delta)
      }),
  }

  for (;;) {
    const adaptations = { ...taught, ...learnt }
    const address = transport.address(adaptations)
    const { body, repairs } = buildBody(order.request, { model, stream: Boolean(onDelta), cap, capName, adaptations })
    if (adaptations.baseUrl) repairs.add('added_v1')
    const text = JSON.stringify(body)
    const reading = await attempt(
      (signal) => transport.send(text, adaptations, context, signal),
      watched,
      repairs,
      context,
    )
    const { failure } = reading
    if (!failure || reading.choices.length > 0) {
      answered.add(`${id} ${address}`)
      await remember(record, learnt, context)
      return reading
    }
    context.signal.throwIfAborted()
    // What a client has been sent cannot be taken back.
    if (streamed) throw errorOf(failure, record, address)

    const change = transport.reroute?.(failure) ?? adaptationFor(failure, body)
    if (change && Object.keys(change).some((name) => !Object.hasOwn(adaptations, name))) {
      Object.assign(learnt, change)
      continue
    }
    if (!isWaiting(failure)) failures++
    const progress = { failures, elapsedMs: Date.now() - startedAt, known: answered.has(`${id} ${address}`) }
    const wait = waitBeforeRetry(failure, progress, patience)
    if (wait === undefined) throw errorOf(failure, record, address)
    await sleep(wait, context.signal)
  }
}

async function answer(
  record: LeafRecord,
  transport: Transport,
  request: ChatRequest,
  context: CallContext,
): Promise<Reply> {
  const { id, local, maxConcurrency } = record.spec
  if (context.constraints.localOnly && !local) {
    throw new ConstraintError('localOnly', `"${id}" is not marked local. Name a local model, or drop localOnly.`)
  }
  using _place = maxConcurrency ? await context.host.admit(id, maxConcurrency, context.signal) : undefined
  const order = await prepare(record, request, context)
  const previous = context.meter.calls.findLast(
    (call) => call.model === id && call.role === 'agent' && context.role === 'agent' && call.status === 'ok',
  )
  const reading = await persist(record, transport, order, context)
  const [first, ...others] = reading.choices
  if (!first) throw new Error('A reading without a failure has a choice.')

  const { rest, ...reply } = first
  const warnings = warningsOf(id, reading, { textBytes: order.prompt.textBytes, cap: order.cap, previous })
  return {
    model: id,
    ...reply,
    ...(order.cap !== undefined && { maxOutputTokens: order.cap }),
    ...(warnings.length > 0 && { warnings }),
    ...(context.interactive && { extra: { body: { ...reading.rest, choices: others }, choice: rest } }),
  }
}

export function leafModel(record: LeafRecord, transport: Transport): Model {
  return {
    record,
    complete: (request, context) =>
      context.journal.once(context.path, () => answer(record, transport, request, context)),
  }
}
